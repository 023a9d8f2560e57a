package kustomize

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/source"
)

func artifactOf(files map[string]string) *source.Artifact {
	artifact := source.NewArtifact()
	for name, text := range files {
		artifact.AddData(name, name, []byte(text))
	}
	return artifact
}

// compareBatches fails unless batches give what the library gives at once, and reports whether they were used.
func compareBatches(t interface{ Fatalf(string, ...any) }, files map[string]string, size int) (batched, failed bool) {
	b := collect(artifactOf(files), Spec{Fields: map[string]any{"path": "top"}})
	if !b.Whole() {
		t.Fatalf("%+v", b.problems)
	}
	got, batched := b.runBatches(newMemoryFS(b.contents()), size)
	want, err := run(b.contents(), "top", false)
	if batched && ((got.err == nil) != (err == nil) || len(want)+len(got.objects) > 0 && !reflect.DeepEqual(got.objects, want)) {
		t.Fatalf("files %q\ngot  %v, %v\nwant %v, %v", files, got.objects, got.err, want, err)
	}
	return batched, err != nil
}

func account(name string) string {
	return "{apiVersion: v1, kind: ServiceAccount, metadata: {name: " + name + "}}"
}

func binding(subject string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, subjects: [{kind: ServiceAccount, name: " + subject + "}]}"
}

func TestBatchesGiveWhatOneBuildGives(t *testing.T) {
	const rename = "patches: [{target: {name: a0}, patch: '[{\"op\": \"replace\", \"path\": \"/metadata/name\", \"value\": \"z\"}]'}]"
	for _, c := range []struct {
		kustomization, last string
		whole, fails        bool
	}{
		{last: binding("a0")},
		{kustomization: "labels: [{pairs: {a: b}}]\nimages: [{name: a, newTag: b}]", last: binding("a0")},
		{kustomization: "namePrefix: x-", last: binding("a0")},
		{kustomization: "namespace: x", last: binding("a0")},
		{kustomization: "namespace: x\nnamePrefix: x-", last: binding("a0, namespace: x")},
		// An unrelated object that starts in the subject's namespace keeps the library from updating it.
		{kustomization: "namespace: x\nnamePrefix: x-", last: account("c, namespace: x") + "\n---\n" + account("d") + "\n---\n" + binding("a0, namespace: x")},
		{kustomization: "patches: [{patch: '" + account("a7, labels: {a: b}") + "'}]"},
		{kustomization: "patches: [{patch: '" + account("absent") + "'}]", fails: true},
		{kustomization: "patches: [{target: {name: '('}, patch: '" + account("a") + "'}]", fails: true},
		{kustomization: "replicas: [{name: absent, count: 1}]", fails: true},
		{kustomization: "sortOptions: {order: fifo}", last: binding("a0")},
		{kustomization: "sortOptions: {order: legacy}", last: binding("a0"), whole: true},
		{kustomization: rename, last: binding("a0"), whole: true},
		{last: account("a0"), fails: true},
		{last: account("a0, namespace: default"), fails: true},
		{kustomization: "namespace: x", last: account("a0, namespace: other"), fails: true},
		{last: account("a0, annotations: {config.kubernetes.io/local-config: 'true'}"), fails: true},
		{last: account(`a0, annotations: {"config\x2Ekubernetes.io/local-config": 'true'}`), fails: true},
		{last: account(`c, annotations: {"config\x2Ekubernetes.io/local-config": 'true'}`)},
		{last: account(`c, annotations: {"internal\x2Econfig.kubernetes.io/needsHashSuffix": enabled}`), whole: true},
		{last: `{kind: "L\x69st", items: [` + account("c") + "]}\n---\n" + account("d")},
		{kustomization: "namePrefix: x-", last: "kind: List\nitems:\n- " + binding("c") + "\n- " + account("c, annotations: {on: 2024-05-01}")},
		{last: account("c") + "\n...\n" + account("a0")},
		{last: "kind: [", fails: true},
	} {
		files, list := map[string]string{"top/last.yaml": c.last}, ""
		for i := range 12 {
			list += fmt.Sprintf("%d.yaml, ", i)
			files[fmt.Sprintf("top/%d.yaml", i)] = account(fmt.Sprint("a", i))
		}
		files["top/kustomization.yaml"] = "resources: [" + list + "last.yaml]\n" + c.kustomization
		if batched, failed := compareBatches(t, files, 2); batched == c.whole || failed != c.fails {
			t.Errorf("%+v: batched is %v and failed is %v", c, batched, failed)
		}
	}
}

// randomBuild draws layers whose objects and edits often name each other.
type randomBuild struct {
	*rapid.T
	files map[string]string
	// objects has the head of each object so far, for patches.
	objects []string
}

func (r *randomBuild) oneOf(texts ...string) string {
	return rapid.SampledFrom(texts).Draw(r.T, "text")
}

func (r *randomBuild) upTo(n int) int { return rapid.IntRange(0, n).Draw(r.T, "count") }

func (r *randomBuild) name() string {
	return r.oneOf("a", "b", "c", "d", "e", "f", "p-a", "p-b", "a-s", "one", "default")
}

func (r *randomBuild) namespace() string {
	return r.oneOf("", "", ", namespace: one", ", namespace: two", ", namespace: default")
}

func (r *randomBuild) object() string {
	const rbac = "rbac.authorization.k8s.io/v1"
	subjects := func() string {
		return fmt.Sprintf("roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}, subjects: [{kind: ServiceAccount, name: %s%s}]",
			r.oneOf("Role", "ClusterRole"), r.name(), r.name(), r.namespace())
	}
	apiVersion, kind, rest := "v1", r.oneOf("Deployment", "Deployment", "ConfigMap", "Secret", "Service", "ServiceAccount", "ServiceAccount",
		"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "Namespace", "Ingress", "ValidatingWebhookConfiguration"), "data: {}"
	switch kind {
	case "Deployment":
		apiVersion, rest = "apps/v1", fmt.Sprintf("spec: {template: {spec: {serviceAccountName: %s, containers: [{name: main, image: web, envFrom: [{configMapRef: {name: %s}}]}]}}}", r.name(), r.name())
	case "Role", "ClusterRole":
		apiVersion, rest = rbac, "rules: [{resourceNames: ["+r.name()+"]}]"
	case "RoleBinding", "ClusterRoleBinding":
		apiVersion, rest = rbac, subjects()
	case "Ingress":
		apiVersion, rest = "networking.k8s.io/v1", "spec: {tls: [{secretName: "+r.name()+"}]}"
	case "ValidatingWebhookConfiguration":
		apiVersion, rest = "admissionregistration.k8s.io/v1", "webhooks: [{name: w, clientConfig: {service: {name: "+r.name()+r.namespace()+"}}}]"
	}
	head := fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {name: %s%s", apiVersion, kind, r.name(), r.namespace())
	r.objects = append(r.objects, head)
	return "{" + head + "}, " + rest + "}\n"
}

func (r *randomBuild) patch() string {
	target := "target: {" + r.oneOf("kind: Deployment", "kind: Deployment, name: "+r.name(), "kind: Deployment, name: 'p-.*'", "kind: Deployment, namespace: one", "kind: Deployment, labelSelector: l") + "}, "
	switch r.upTo(3) {
	case 0:
		return "{" + target + "patch: '- {op: add, path: /spec/template/spec/serviceAccountName, value: " + r.name() + "}'}"
	case 1:
		return "{" + target + "patch: '{kind: Any, metadata: {name: any}, spec: {template: {spec: {volumes: [{name: v, secret: {secretName: " + r.name() + "}}]}}}}'}"
	case 2:
		return "{target: {name: " + r.name() + "}, patch: '{$patch: delete, kind: Any, metadata: {name: any}}'}"
	}
	return "{patch: '{" + r.objects[len(r.objects)-1-r.upTo(min(2, len(r.objects)-1))] + ", labels: {l: v}}}'}"
}

func (r *randomBuild) layer(dir, kind string, children ...string) {
	r.files[dir+"/a.yaml"] = r.object()
	for range r.upTo(5) {
		r.files[dir+"/a.yaml"] += r.oneOf("---\n", "--- # next\r\n", "---\n---\n") + r.object()
	}
	text := "kind: " + kind + "\n" + strings.Join(children, "") + r.oneOf("", "namespace: one\n", "namespace: "+dir+"\n") +
		r.oneOf("", "namePrefix: p-\n", "namePrefix: "+dir+"-\n") + r.oneOf("", "", "nameSuffix: -s\n")
	if len(children) == 0 {
		text += "resources: [a.yaml]\n"
	}
	text += r.oneOf("", "", "configMapGenerator: [{name: "+r.name()+", literals: [a="+dir+"]}]\n", "secretGenerator: [{name: g}]\nconfigMapGenerator: [{name: g}, {name: g, behavior: merge, literals: [b=c]}]\n")
	text += r.oneOf("", "", "images: [{name: web, newTag: "+dir+"}]\n", "commonAnnotations: {nginx.ingress.kubernetes.io/auth-secret: "+r.name()+"}\n", "labels: [{pairs: {l: v}}]\n")
	r.files[dir+"/kustomization.yaml"] = text + r.oneOf("", "patches: ["+r.patch()+"]\n", "patches: ["+r.patch()+", "+r.patch()+"]\n")
}

func TestBatchesOfRandomBuilds(t *testing.T) {
	built, failures := 0, 0
	property.Check(t, func(t *rapid.T) {
		r := &randomBuild{T: t, files: map[string]string{}}
		r.layer("base", "Kustomization")
		r.layer("part", "Component")
		r.layer("left", "Kustomization", "resources: [a.yaml, ../base]\n")
		r.layer("right", "Kustomization", r.oneOf("resources: [a.yaml]\n", "resources: [../base]\n"), r.oneOf("", "components: [../part]\n"))
		r.layer("top", "Kustomization", r.oneOf("resources: [../left, a.yaml, ../right]\n", "resources: [../left]\n", "resources: [a.yaml, ../right]\n"))
		if batched, failed := compareBatches(t, r.files, 1); batched && failed {
			failures++
		} else if batched {
			built++
		}
	})
	t.Logf("in batches, %d builds passed and %d failed", built, failures)
	if built == 0 || failures == 0 {
		t.Error("the builds must be of both kinds")
	}
}
