package server

import (
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

const verdictPath, writePath = "/api/gitops/verdict", "/api/gitops/write"

func confirmed(proposal, review manifest.Object) manifest.Object {
	return proposal.With(review.Get("verdict", "resourceVersion"), "resourceVersion").With(review["acknowledgment"], "acknowledgment")
}

func TestOnlyTheAcknowledgedWriteIsMade(t *testing.T) {
	n := serveNamespace(t)
	n.kustomization(t, "")
	web := n.put(t, "kustomize-controller", deployment(byKustomization)).Ref()
	scale := n.about(t, "replicas: 5")
	review := n.call(t, 200, verdictPath, scale)
	equal(t, review.Get("verdict", "outcome"), "undone")
	contains(t, review["after"], "replicas: 5")

	contains(t, serveCluster(t, n.cluster.Config, false).call(t, 403, writePath, confirmed(scale, review)), "--allow-writes")
	n.call(t, 400, writePath, confirmed(scale, review).Without("resourceVersion"))
	n.call(t, 428, writePath, confirmed(scale, review).Without("acknowledgment"))
	n.call(t, 409, writePath, confirmed(n.about(t, "replicas: 0"), review))
	n.call(t, 409, writePath, confirmed(n.about(t, "delete: true"), review))

	// The owner changes the verdict, and the object stays as it is.
	n.kustomization(t, "suspend: true")
	review = n.call(t, 409, writePath, confirmed(scale, review)).Map("review")
	equal(t, review.Get("verdict", "outcome"), "undone-later")

	// The object changes, and the verdict stays as it is.
	n.cluster.Patch(t, web, n.object(t, "status: {replicas: 1}"), "status")
	fresh := n.call(t, 409, writePath, confirmed(scale, review)).Map("review")
	n.call(t, 409, writePath, confirmed(scale, fresh).With(review["acknowledgment"], "acknowledgment"))
	equal(t, n.cluster.Get(t, web).Get("spec", "replicas"), "2")

	n.call(t, 200, writePath, confirmed(scale, fresh))
	equal(t, n.cluster.Get(t, web).Get("spec", "replicas"), "5")
	n.call(t, 409, writePath, confirmed(scale, fresh))

	remove := n.about(t, "delete: true")
	review = n.call(t, 200, verdictPath, remove)
	equal(t, n.cluster.Get(t, web).Name(), "web")
	n.call(t, 200, writePath, confirmed(remove, review))
	equal(t, n.cluster.Get(t, web), "null")
}

func TestRefusalsAreExplained(t *testing.T) {
	n := serveNamespace(t)
	n.kustomization(t, "")
	n.put(t, "kustomize-controller", deployment(byKustomization))
	contains(t, n.call(t, 422, verdictPath, n.about(t, "replicas: -1")).Map("advice"), "invalid-value", "spec.replicas")
	contains(t, n.call(t, 422, verdictPath, n.about(t, "patch: {spec: {colour: red}}")), "unknown-field")
	for _, fields := range []string{"", "replicas: 1, delete: true", "manifest: x"} {
		n.call(t, 400, verdictPath, n.about(t, fields))
	}
	n.call(t, 400, verdictPath, manifest.Object{"kind": "Namespace", "name": n.name, "replicas": 1})

	// Someone who may only read still gets the verdict.
	n.cluster.Grant(t, n.name, n.name, "- {apiGroups: ['*'], resources: [deployments, kustomizations], verbs: [get]}")
	reader, patch := serveCluster(t, n.cluster.User(t, n.name).Config, true), n.about(t, "patch: {spec: {replicas: 3}}")
	review := reader.call(t, 200, verdictPath, patch)
	equal(t, []any{review.Get("verdict", "outcome"), review.Get("forbidden", "grant", "verb")}, "[undone, patch]")
	reader.call(t, 403, writePath, confirmed(patch, review))
}

// edit opens an object as the page does, and proposes it with some text replaced.
func (n namespace) edit(t *testing.T, kind, group string, replacements ...string) manifest.Object {
	t.Helper()
	shown := n.get(t, "/api/live/object?name=web&kind="+kind+"&group="+group+"&namespace="+n.name)
	contains(t, shown["yaml"], replacements[0])
	return manifest.Object{
		"kind": kind, "group": group, "namespace": n.name, "name": "web",
		"basis": shown["basis"], "manifest": strings.NewReplacer(replacements...).Replace(shown.Text("yaml")),
	}
}

func (n namespace) write(t *testing.T, proposal manifest.Object) {
	t.Helper()
	n.call(t, 200, writePath, confirmed(proposal, n.call(t, 200, verdictPath, proposal)))
}

func TestEditingASecretShowsAndLosesNoValue(t *testing.T) {
	n := serveNamespace(t)
	secret := n.put(t, "", `{apiVersion: v1, kind: Secret, stringData: {a: hunter2, b: x, c: z},
  metadata: {name: web, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, copy: '{"b": "x"}'}}}`).Ref()
	n.write(t, n.edit(t, "Secret", "", "b: '***'", "b: aHVudGVyMiE=", "  c: '***'\n", "", "copy: '***'", ""))
	stored := n.cluster.Get(t, secret)
	equal(t, stored["data"], "{a: aHVudGVyMg==, b: aHVudGVyMiE=}")
	equal(t, stored.Get("metadata", "annotations"), "{kubectl.kubernetes.io/last-applied-configuration: hunter2}")

	contains(t, n.call(t, 400, verdictPath, n.edit(t, "Secret", "", "b: '***'", "moved: '***'")), "data.moved has ***")
	// The server's answers to these quote the object.
	n.call(t, 422, verdictPath, n.edit(t, "Secret", "", "b: '***'", "b: hunter2-in-clear"))
	n.call(t, 422, verdictPath, n.edit(t, "Secret", "", "type: Opaque", "colour: red"))
}

func TestEditKeepsSubstitutedSecretsAndOthersChanges(t *testing.T) {
	n := serveNamespace(t)
	n.put(t, "", "{apiVersion: v1, kind: Secret, metadata: {name: vars}, stringData: {word: hunter2}}")
	n.kustomization(t, "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}")
	web := n.put(t, "kustomize-controller", strings.Replace(deployment(byKustomization), "args: [a]", "env: [{name: URL, value: 'db://hunter2@db'}]", 1)).Ref()
	contains(t, n.get(t, "/api/live/kinds"), `"kind":"Deployment","namespaced":true,"resource":"deployments","scalable":true`)
	equal(t, n.get(t, "/api/live/objects?kind=Deployment&group=apps&name=E&namespace="+n.name), "{more: false, items: [{name: web, namespace: "+n.name+", tool: Flux}]}")

	edit := func(replacements ...string) manifest.Object { return n.edit(t, "Deployment", "apps", replacements...) }
	proposal := edit("web:1", "web:2", "- env:\n", "- env:\n        - {name: FIRST, value: a}\n")
	n.cluster.Patch(t, web, n.object(t, "status: {replicas: 1}"), "status")
	n.write(t, proposal)
	container := n.cluster.Get(t, web).Maps("spec", "template", "spec", "containers")[0]
	equal(t, []any{container["image"], container["env"]}, "['web:2', [{name: FIRST, value: a}, {name: URL, value: 'db://hunter2@db'}]]")

	contains(t, n.call(t, 409, verdictPath, proposal), "Someone else has changed")
	n.call(t, 400, verdictPath, edit("db://***@db", "db://***@other"))
	n.call(t, 400, verdictPath, edit("name: web", "name: other"))
	contains(t, n.call(t, 400, verdictPath, edit("spec:", "spec: [")), "manifest:")
	n.call(t, 422, verdictPath, edit("replicas: 2", "replicas: many"))
}
