package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/pkg/manifest"
)

const (
	evidencePath = "/api/gitops/write-evidence"
	containers   = "spec.template.spec.containers"
)

func (n namespace) evidence(t *testing.T, paths ...string) manifest.Object {
	t.Helper()
	return n.call(t, 200, evidencePath, n.about(t, "").With(paths, "paths"))
}

// expect compares the facts about a path, less those that say nothing.
func (n namespace) expect(t *testing.T, path, want string) {
	t.Helper()
	got := n.evidence(t, path).Maps("paths")[0].Without("path")
	for key, value := range got {
		if text := asJSON(value); text == "no-annotation" || text == "false" || text == "[]" {
			delete(got, key)
		}
	}
	equal(t, got, want)
}

func (n namespace) ignored(t *testing.T, path, want string) {
	t.Helper()
	got := n.evidence(t, path).Maps("paths")[0]
	equal(t, strings.TrimSpace(got.Text("ignored")+" "+got.Text("ignoredBy")), fmt.Sprintf("%q", want))
}

func (n namespace) addSidecar(t *testing.T) {
	t.Helper()
	n.put(t, "mesh", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}}")
}

func TestEvidenceUnderAKustomization(t *testing.T) {
	n := serveNamespace(t)
	n.put(t, "kustomize-controller", deployment(byKustomization))
	contains(t, n.evidence(t)["policyError"], "not found")
	n.kustomization(t, "")
	n.addSidecar(t)
	stored := n.cluster.Get(t, manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: n.name, Name: "web"})
	equal(t, n.evidence(t, "spec.paused", "spec.paused"), fmt.Sprintf(`{uid: %q, resourceVersion: %q,
  owner: {kind: Kustomization, group: kustomize.toolkit.fluxcd.io, namespace: %s, name: apps},
  policy: {tool: fluxcd, auto: true, selfHeal: true, prune: true, suspended: false, interval: 10m},
  paths: [{path: spec.paused, lastApplied: no-annotation, ownedBy: [], ownedByGitOps: false}]}`,
		stored.Text("metadata", "uid"), stored.Text("metadata", "resourceVersion"), n.name))

	const flux = "manager: kustomize-controller, operation: Apply, tool: fluxcd"
	exact, loose := "{ownedByGitOps: true, ownedBy: [{"+flux+"}]}", "{ownedByGitOps: true, approximate: true, ownedBy: [{"+flux+", approximate: true}]}"
	for path, want := range map[string]string{
		".spec.replicas": exact,
		`metadata.labels["kustomize.toolkit.fluxcd.io/name"]`: exact,
		containers + "[name=app].image":                       exact,
		containers + "[name=app].args[0]":                     loose,
		"spec.selector.matchLabels.app":                       loose,
		"spec.template.metadata":                              loose,
		containers + "[0].image":                              "{}",
		containers + "[name=app].tty":                         "{}",
		containers + "[name=proxy].image":                     "{ownedBy: [{manager: mesh, operation: Apply}]}",
		"spec.template.spec.initContainers[*].image":          "{empty: true}",
		containers + "[*].image": "{ownedByGitOps: true, approximate: true, partial: true, ownedBy: [{" + flux +
			", approximate: true}, {manager: mesh, operation: Apply, approximate: true}]}",
	} {
		t.Run(path, func(t *testing.T) { n.expect(t, path, want) })
	}
	n.cluster.Patch(t, stored.Ref(), n.object(t, "spec: {replicas: 3}"), "scale")
	n.expect(t, "spec.replicas", "{ownedBy: [{manager: testenv, operation: Update, subresource: scale}]}")

	n.kustomization(t, "suspend: true, ignore: [{paths: [/spec/replicas]}]")
	equal(t, n.evidence(t)["policy"], "{tool: fluxcd, auto: false, selfHeal: false, prune: true, suspended: true, interval: 10m}")
	n.ignored(t, "spec.replicas", "unevaluated spec.ignore")
	for annotation, want := range map[string]string{"reconcile: Disabled": "ignore", "ssa: ignore": "ignore", "ssa: IfNotPresent": "if-not-present"} {
		n.put(t, "kustomize-controller", deployment(byKustomization+", annotations: {kustomize.toolkit.fluxcd.io/"+annotation+"}"))
		got := n.evidence(t, "spec.paused")
		equal(t, []any{got.Get("policy", "objectReconcile"), got.Maps("paths")[0]["ignored"]}, "["+want+", effective]")
	}
}

func TestEvidenceUnderAHelmRelease(t *testing.T) {
	n := serveNamespace(t)
	release := func(spec string) {
		n.put(t, "", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: apps}, spec: {interval: 5m, "+spec+"}}")
	}
	n.put(t, "helm-controller", deployment(byHelmRelease+", annotations: {meta.helm.sh/release-name: apps}"))
	n.addSidecar(t)
	release("")
	equal(t, n.evidence(t)["policy"], "{tool: fluxcd, auto: true, selfHeal: false, prune: null, suspended: false, interval: 5m, driftDetection: disabled}")
	n.expect(t, "spec.replicas", "{ownedByGitOps: true, ownedBy: [{manager: helm-controller, operation: Apply, tool: fluxcd}]}")

	release(`driftDetection: {mode: enabled, ignore: [
  {paths: [/spec/replicas, /spec/template/spec/containers/0, /metadata/annotations/a~1b], target: {kind: Deploy.*}},
  {paths: [/spec/paused], target: {kind: Deploy}}, {paths: [/spec/paused], target: {labelSelector: "!x"}}, {paths: [""]}]}`)
	equal(t, n.evidence(t).Get("policy", "selfHeal"), "true")
	for _, path := range []string{"spec.replicas", containers + "[name=app].image", `metadata.annotations["a/b"]`} {
		n.ignored(t, path, "effective spec.driftDetection.ignore")
	}
	n.ignored(t, containers+"[*].image", "unevaluated spec.driftDetection.ignore")
	n.ignored(t, containers+"[name=absent].image", "")
	n.ignored(t, "spec.paused", "")
	n.put(t, "helm-controller", deployment(byHelmRelease+", annotations: {helm.toolkit.fluxcd.io/driftDetection: disabled}"))
	equal(t, n.evidence(t).Get("policy", "objectReconcile"), "ignore")
}

func TestEvidenceUnderArgoCD(t *testing.T) {
	n := serveNamespace(t)
	application := func(destination, spec string) {
		n.put(t, "", `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: NS}, spec: {destination: {`+destination+`}, `+spec+`},
  status: {resources: [{group: apps, kind: Deployment, namespace: NS, name: web}]}}`)
	}
	const local = "server: 'https://kubernetes.default.svc'"
	stored := n.put(t, "argocd-controller", deployment(`annotations: {argocd.argoproj.io/tracking-id: "NS_NS:apps/Deployment:NS/web",
  argocd.argoproj.io/sync-options: "Prune=false, Replace=true",
  kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":2,"template":{"spec":{"containers":[{"name":"app","image":"hunter2"}]}}}}'}`))
	application(local, "syncPolicy: {automated: {selfHeal: true}}, ignoreDifferences: [{group: apps, kind: '*', jsonPointers: [/spec/replicas]}]")
	got := n.evidence(t)
	equal(t, got["owner"], fmt.Sprintf("{kind: Application, group: argoproj.io, namespace: %s, name: %[1]s}", n.name))
	equal(t, got["policy"], "{tool: argocd, auto: true, selfHeal: true, prune: false, suspended: null, replace: true}")
	equal(t, got["ownerTracksTarget"], "true")
	n.expect(t, "spec.replicas", `{lastApplied: present, ownedByGitOps: true, ownedBy: [{manager: argocd-controller, operation: Update, tool: argocd}],
  ignored: comparison-only, ignoredBy: spec.ignoreDifferences}`)
	n.expect(t, "spec.paused", "{lastApplied: absent}")
	equal(t, n.evidence(t, containers+"[*].image").Maps("paths")[0]["lastApplied"], "present")

	const options = "syncPolicy: {automated: {enabled: false, prune: true}, syncOptions: [RespectIgnoreDifferences=true, ServerSideApply=true]}"
	for rule, want := range map[string]string{
		"group: apps, jsonPointers: [/spec]":              "effective spec.ignoreDifferences",
		"group: apps, jqPathExpressions: [.x]":            "unevaluated spec.ignoreDifferences",
		"group: apps, managedFieldsManagers: [keelson]":   "unevaluated spec.ignoreDifferences",
		"group: apps, managedFieldsManagers: [other]":     "",
		"group: apps, name: other, jsonPointers: [/spec]": "",
		"jsonPointers: [/spec]":                           "",
	} {
		application(local, options+", ignoreDifferences: [{kind: Deployment, "+rule+"}]")
		n.ignored(t, "spec.replicas", want)
	}
	application("server: 'https://other.example'", options)
	got = n.evidence(t)
	equal(t, got["policy"], "{tool: argocd, auto: false, selfHeal: false, prune: false, suspended: null, replace: true, respectIgnoreDifferences: true, serverSideApply: true}")
	equal(t, got["ownerTracksTarget"], "null")

	// The label names no namespace, so the Application must track the object to be found.
	n.cluster.Patch(t, stored.Ref(), n.object(t, "metadata: {annotations: null, labels: {argocd.argoproj.io/instance: NS}}"))
	got = n.evidence(t)
	equal(t, []any{got["policy"], got.Get("owner", "namespace")}, `[null, ""]`)
	contains(t, got["policyError"], "namespace is not known")
	application("name: in-cluster", "")
	got = n.evidence(t)
	equal(t, []any{got["ownerTracksTarget"], got.Get("owner", "namespace")}, "[true, "+n.name+"]")
}

func TestEvidenceUnderHelmOrNobody(t *testing.T) {
	n := serveNamespace(t)
	stored := n.put(t, "helm", deployment(`annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: NS},
  ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: one, uid: "1", controller: true}]`))
	equal(t, n.evidence(t).Without("uid").Without("resourceVersion"), `{owner: {kind: HelmRelease, namespace: `+n.name+`, name: shop},
  policy: null, paths: [], controllerOwner: {apiVersion: example.com/v1, kind: Shop, name: one}}`)
	n.expect(t, "spec.replicas", "{ownedByGitOps: true, ownedBy: [{manager: helm, operation: Update, tool: helm}]}")

	n.cluster.Patch(t, stored.Ref(), n.object(t, "metadata: {annotations: null, ownerReferences: null}"))
	equal(t, n.evidence(t).Without("uid").Without("resourceVersion"), "{owner: null, policy: null, paths: []}")
	n.expect(t, "spec.replicas", "{ownedBy: [{manager: helm, operation: Update, tool: helm}]}")

	n.kustomization(t, "")
	given := n.call(t, 200, evidencePath, n.about(t, "owner: {kind: Kustomization, group: kustomize.toolkit.fluxcd.io, namespace: NS, name: apps}"))
	equal(t, given.Get("policy", "interval"), "10m")
	contains(t, n.call(t, 200, evidencePath, n.about(t, "owner: {kind: Secret, namespace: NS, name: apps}"))["policyError"], "can be an owner")
}

func TestEvidenceStatusCodesAndLimits(t *testing.T) {
	n := serveNamespace(t)
	n.kustomization(t, "")
	n.put(t, "kustomize-controller", strings.Replace(deployment(byKustomization), "[a]", "[a"+strings.Repeat(",a", 126)+"]", 1))
	request := n.about(t, "")
	n.call(t, 200, evidencePath, request.With("deployments", "kind"))
	n.call(t, 200, evidencePath, manifest.Object{"kind": "Namespace", "name": n.name})
	n.call(t, 200, evidencePath, request.With(slices.Repeat([]string{"a"}, 64), "paths"))
	n.call(t, 400, evidencePath, request.With(slices.Repeat([]string{"a"}, 65), "paths"))
	for _, bad := range []manifest.Object{request.Without("kind"), request.Without("name"), request.Without("group"), request.With("../x", "name")} {
		n.call(t, 400, evidencePath, bad)
	}
	n.call(t, 404, evidencePath, request.With("absent", "name"))

	// Each of the two wildcard paths has one container and its 127 arguments.
	var failed []bool
	for _, path := range n.evidence(t, "", "a[b", strings.Repeat("a.", 33), strings.Repeat("a.", 32),
		containers+"[*].args[*]", "."+containers+"[*].args[*]", containers+"[*]", "spec.replicas").Maps("paths") {
		failed = append(failed, path.Text("error") != "")
	}
	equal(t, failed, "[true, true, true, false, false, false, true, false]")

	reader := serveCluster(t, n.cluster.User(t, n.name).Config, false)
	contains(t, reader.call(t, 403, evidencePath, request), "get deployments")
	n.cluster.Grant(t, n.name, n.name, "- {apiGroups: [apps], resources: [deployments], verbs: [get]}")
	got := reader.call(t, 200, evidencePath, request)
	equal(t, got["policy"], "null")
	contains(t, got["policyError"], "get kustomizations")

	serveCluster(t, failingReads(t, n.cluster.Config), false).call(t, 500, evidencePath, request)
	noCluster := httptest.NewServer(http.NotFoundHandler())
	defer noCluster.Close()
	serveCluster(t, &rest.Config{Host: noCluster.URL}, false).call(t, 503, evidencePath, request)
}
