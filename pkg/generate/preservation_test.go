package generate_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
)

const (
	pruneKey    = "kustomize.toolkit.fluxcd.io/prune"
	keepsStores = "preservation: {mode: custom, keep_resources: [Store]}"
	keepsNone   = "preservation: {mode: none}"
)

var (
	claim     = object("v1", "PersistentVolumeClaim", "data", "")
	namespace = object("v1", "Namespace", "shop", "")
	store     = object("db.example/v1", "Store", "main", "")
	storeCRD  = crd("Store")
)

func crd(kind string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", strings.ToLower(kind)+"s.db.example", "spec: {group: db.example, names: {kind: "+kind+"}}")
}

func release(name, spec string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "spec: {"+spec+"}")
}

func TestMarks(t *testing.T) {
	manifests := list(claim, namespace, store, storeCRD, crd("Other"), object("v1", "Secret", "login", ""), object("db.example/v1", "VaultSecret", "a", ""))
	more := files{"templates/t/app/kustomization.yaml": `
resources: [m.yaml]
configMapGenerator: [{name: hashed}, {name: plain, options: {disableNameSuffixHash: true}}]
secretGenerator: [{name: hashed}]`}
	for policy, want := range map[string]string{
		"":          "ConfigMap/plain Namespace/shop PersistentVolumeClaim/data Secret/login",
		keepsStores: "CustomResourceDefinition/stores.db.example Namespace/shop Store/main",
		keepsNone:   "",
	} {
		built := sketch{app: policy, manifests: manifests, more: more}.built(t)
		maps.DeleteFunc(built, func(_ string, o manifest.Object) bool {
			return o.Annotation(pruneKey) != "disabled" || o.Label(generate.PreserveLabel) != "true"
		})
		if got := strings.Join(slices.Sorted(maps.Keys(built)), " "); got != want {
			t.Errorf("%q marks %s, want %s", policy, got, want)
		}
	}
}

func TestKeepComesAfterTheAuthorsPostRenderers(t *testing.T) {
	built := sketch{
		app:       keepsStores + ", substitutions: [{name: a, default: a}]",
		manifests: list(release("'${a}.b'", ""), release("own", "postRenderers: [{kustomize: {images: []}}]"), release("empty", "postRenderers: []")),
		more:      files{"templates/t/app/kustomization.yaml": "{resources: [m.yaml], namePrefix: x-, nameSuffix: -y}"},
	}.built(t)
	for name, want := range map[string]int{"x-${a}.b-y": 1, "x-own-y": 2, "x-empty-y": 1} {
		renderers := built["HelmRelease/"+name].Maps("spec", "postRenderers")
		if len(renderers) != want {
			t.Fatalf("%s has the post-renderers %v", name, renderers)
		}
		keep := renderers[want-1].Maps("kustomize", "patches")[0]
		equal(t, keep.Get("target", "kind"), "Store|Namespace|CustomResourceDefinition")
		equal(t, objectsIn(t, keep.Text("patch"))[0].Get("metadata", "annotations"), "{helm.sh/resource-policy: keep}")
	}
}

func TestKeepReachesReleasesThatCannotBeSeen(t *testing.T) {
	s := sketch{more: files{"templates/t/app/kustomization.yaml": "resources: [https://bases.example/db.yaml]"}}
	patches := named(t, s.result(t), "t-app").Maps("spec", "patches")
	equal(t, patches[len(patches)-1]["target"], "{group: helm.toolkit.fluxcd.io, kind: HelmRelease}")
}

func TestPoliciesThatCannotHold(t *testing.T) {
	claimer := func(policy string) string {
		return object("apps/v1", "StatefulSet", "db", "spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: "+policy+"}}")
	}
	const broken = "error broken-preservation: "
	run(t, map[string]row{
		"a prunable Namespace":    {sketch{manifests: list(claim), base: keepsNone, baseManifests: list(namespace)}, "base/m.yaml:1 " + broken + "t/base can prune this Namespace"},
		"with a chart in it":      {sketch{manifests: list(release("a", "")), base: keepsNone, baseManifests: list(namespace)}, broken},
		"with a StatefulSet":      {sketch{manifests: list(claimer("Retain")), base: keepsNone, baseManifests: list(namespace)}, broken},
		"with nothing to keep":    {sketch{manifests: list(store), base: keepsNone, baseManifests: list(namespace)}, ""},
		"marked by its policy":    {sketch{manifests: list(claim), baseManifests: list(namespace)}, ""},
		"marked by its author":    {sketch{manifests: list(claim), base: keepsNone, baseManifests: list(object("v1", "Namespace", "shop, labels: {"+pruneKey+": disabled}", ""))}, ""},
		"never updated":           {sketch{manifests: list(object("v1", "Secret", "a, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}", ""))}, "warning unproven-preservation: Flux does not update"},
		"never pruned":            {sketch{manifests: list(claim), base: keepsNone + ", prune: false", baseManifests: list(namespace)}, ""},
		"a prunable CRD":          {sketch{app: keepsStores, manifests: list(store), baseManifests: list(storeCRD)}, broken + "t/base can prune this CustomResourceDefinition"},
		"a kept CRD":              {sketch{app: keepsStores, manifests: list(store), base: keepsStores, baseManifests: list(storeCRD)}, ""},
		"a CRD from elsewhere":    {sketch{app: keepsStores, manifests: list(store)}, "info unproven-preservation"},
		"claims that are deleted": {sketch{manifests: list(claimer("Delete"))}, "m.yaml:1 " + broken + "Kubernetes deletes"},
		"through a value":         {sketch{app: "substitutions: [{name: p, default: Delete}]", manifests: list(claimer("'${p}'"))}, broken},
		"claims that may go":      {sketch{app: keepsNone, manifests: list(claimer("Delete"))}, ""},
		"force":                   {sketch{entry: "force: true"}, "cluster.yaml:6 " + broken + "force"},
		"force on one object":     {sketch{manifests: list(object("v1", "Secret", "a, annotations: {kustomize.toolkit.fluxcd.io/force: enabled}", ""))}, broken + "force"},
		"a misspelt kind":         {sketch{app: "preservation: {mode: custom, keep_resources: [Secrets]}"}, broken + ".*did you mean Secret"},
		"a nested Kustomization":  {sketch{manifests: list(object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "a", "spec: {prune: true}"))}, "warning unproven-preservation"},
		"a mark that is replaced": {sketch{
			manifests: list(claim), more: files{"templates/t/app/kustomization.yaml": "{resources: [m.yaml], commonAnnotations: {" + pruneKey + ": enabled}}"},
		}, "kustomization.yaml:1 " + broken + "this replaces the mark"},
		"named by a variable": {sketch{
			manifests: list(object("v1", "Secret", "a, namespace: shop", "")), base: keepsNone, baseManifests: list(object("v1", "Namespace", "'${namespace}'", "")),
			more: files{"kustodian.yaml": "spec: {dialect: opt-in}"},
		}, broken},
	})
}

func TestRemoval(t *testing.T) {
	const off = "enabled: false"
	unlisted := files{"clusters/c/cluster.yaml": "{apiVersion: kustodian.io/v1, kind: Cluster, metadata: {name: c}, spec: {git: {}}}"}
	renamed := files{"clusters/c/cluster.yaml": strings.Replace(unlisted["clusters/c/cluster.yaml"], "git: {}", "git: {}, templates: [{name: new, template: t}]", 1)}
	for name, tc := range map[string]struct {
		before, after sketch
		want          string
	}{
		"marked":             {sketch{}, sketch{app: off}, "info removed-object: Kustomization t-app is no longer generated; Flux deletes its objects but for these kinds: PersistentVolumeClaim, Secret"},
		"marked too late":    {sketch{app: keepsNone}, sketch{app: off}, "error unmarked-removal"},
		"another kind":       {sketch{}, sketch{app: off + ", " + keepsStores}, "does not mark Store"},
		"meant to go":        {sketch{app: keepsNone}, sketch{app: off + ", " + keepsNone}, "warning removed-object"},
		"not pruned":         {sketch{app: keepsNone + ", prune: false"}, sketch{app: off}, "its objects stay"},
		"unlisted":           {sketch{app: keepsNone}, sketch{more: unlisted}, "error unmarked-removal"},
		"renamed":            {sketch{}, sketch{more: renamed}, "new-app takes its path: Flux deletes the one and creates the other"},
		"renamed unmarked":   {sketch{app: keepsNone}, sketch{more: renamed}, "error unmarked-removal"},
		"a kept chart":       {sketch{manifests: list(release("a", ""))}, sketch{app: off, manifests: list(release("a", ""))}, "info removed-object"},
		"a chart came later": {sketch{}, sketch{app: off, manifests: list(release("a", ""))}, "does not mark HelmRelease a"},
	} {
		earlier := objectsIn(t, string(tc.before.result(t).AppendYAML(nil)))[0]
		if got := describe(tc.after.generator(t).Removal(earlier, tc.after.result(t))); !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
