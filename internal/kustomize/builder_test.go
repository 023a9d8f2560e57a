package kustomize

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: b}\n"

func newTestBuilder() *Builder[manifest.Object] {
	return NewBuilder(func(object manifest.Object) manifest.Object { return object })
}

func specOf(t testing.TB, text string) Spec {
	t.Helper()
	objects, err := readObjects([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Fields: objects[0]}
}

func buildTop(files map[string]string) *Build[manifest.Object] {
	return newTestBuilder().Build(artifactOf(files), Spec{})
}

func tracerOf(files map[string]string) Tracer {
	return Tracer{
		Spec: func(manifest.Path) Site { return Site{Position: manifest.Position{File: "spec"}} },
		File: func(name string) []byte { return []byte(files[name]) },
	}
}

// findingsOf gives each finding as "file:line message".
func findingsOf(build *Build[manifest.Object], files map[string]string) (lines []string) {
	for _, f := range build.Findings(tracerOf(files)) {
		lines = append(lines, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Message))
	}
	return lines
}

func TestEqualFoldersShareABuildUnlessItReadsTheirName(t *testing.T) {
	const plugin = "{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: v}, targets: [{fieldPath: metadata/namespace}]}"
	for transformer, want := range map[string][]string{
		"":                          {"", ""},
		"'" + plugin + "'":          {"blue", "green"},
		"../common/plugin.yaml":     {"blue", "green"},
		"../common":                 {"blue", "green"},
		"../common/with-value.yaml": {"red", "red"},
	} {
		files := map[string]string{
			"common/kustomization.yaml": "resources: [plugin.yaml]", "common/plugin.yaml": plugin,
			"common/with-value.yaml": strings.Replace(plugin, "targets", "value: red, targets", 1),
		}
		for _, dir := range []string{"blue", "green"} {
			files[dir+"/a.yaml"], files[dir+"/kustomization.yaml"] = configMap, "resources: [a.yaml]\ntransformers: ["+transformer+"]"
		}
		builder, artifact := newTestBuilder(), artifactOf(files)
		blue, green := builder.Build(artifact, specOf(t, "path: blue")), builder.Build(artifact, specOf(t, "path: green"))
		got := []string{blue.Objects[0].Namespace(), green.Objects[0].Namespace()}
		if shared := blue.Digest() == green.Digest(); !slices.Equal(got, want) || shared != (want[0] == want[1]) {
			t.Errorf("%s: got %v, shared is %v", transformer, got, shared)
		}
	}
}

func TestFaultsAreLocated(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: hunter2}\n"
	for _, c := range []struct{ top, inner, want string }{
		{top: "resources: [a.yaml]\nkind: KUSTOMIZATION", want: `kustomization.yaml:2 kind should be Kustomization or Component, not "KUSTOMIZATION"`},
		{inner: "resources: []\nkind: KUSTOMIZATION", want: `inner/kustomization.yaml:2 kind should be Kustomization or Component, not "KUSTOMIZATION"`},
		{inner: "resources: []\napiVersion: v1", want: "inner/kustomization.yaml:2 apiVersion for Kustomization should be kustomize.config.k8s.io/v1beta1"},
		{inner: "kind: Component\nresources: []", want: "kustomization.yaml:3 inner is a Component"},
		{inner: "kind: Kustomization", want: "inner/kustomization.yaml:1 the kustomization file is empty, which kustomize refuses"},
		{top: "resources: [a.yaml]\ncomponents: [inner]", inner: "resources: []", want: "kustomization.yaml:2 inner is listed under components, but is a Kustomization"},
		{top: "resources: [a.yaml]\nsortOptions: {order: any}", want: "kustomization.yaml:1 kustomize build fails: the field 'sortOptions.order' must be one of [fifo, legacy]"},
		{top: "resources: [a.yaml]\nconfigurations:\n- a.yaml", want: "kustomization.yaml:3 kustomize build fails: error unmarshaling JSON"},
		{top: "resources: [a.yaml]\nreplicas:\n- {name: absent, count: 1}", want: "kustomization.yaml:3 kustomize build fails: resource with name absent does not match"},
		{top: "configMapGenerator:\n- {name: a, files: [logo@2x.svg]}", want: "kustomization.yaml:2 logo@2x.svg does not exist"},
		{
			top:  "transformers:\n- '{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: v}, targets: [{fieldPath: a}]}'",
			want: "kustomization.yaml:2 the ValueAddTransformer takes its folder's name",
		},
		{
			top:  "resources: [s.yaml]\nreplacements:\n- {source: {name: s, fieldPath: stringData.a, options: {delimiter: x, index: 3}}, targets: [{select: {}}]}",
			want: "kustomization.yaml:3 kustomize build fails: options.index 3 is out of bounds",
		},
		{
			top:  "generators:\n- '{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, literals: [hunter2]}'",
			want: "kustomization.yaml:2 kustomize build fails: loading KV pairs",
		},
	} {
		files := map[string]string{"a.yaml": configMap, "s.yaml": secret, "kustomization.yaml": c.top, "inner/kustomization.yaml": c.inner}
		if c.top == "" {
			files["kustomization.yaml"] = "resources:\n- a.yaml\n- inner"
		}
		if got := findingsOf(buildTop(files), files); len(got) != 1 || !strings.HasPrefix(got[0], c.want) || strings.Contains(got[0], "hunter2") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAFaultOfALargeBuildIsLocated(t *testing.T) {
	files := largeBuild(2*fewestBatched, "namespace: x\npatches:\n- {target: {name: d100}, patch: '- {op: remove, path: /spec/absent}'}\n")
	if got := findingsOf(buildTop(files), files); len(got) != 1 || !strings.HasPrefix(got[0], "kustomization.yaml:3 kustomize build fails: error in remove") {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatLooksRemoteIsRead(t *testing.T) {
	files := map[string]string{
		"kustomization.yaml": "resources: [app@v2.yaml]\nconfigMapGenerator: [{name: b, files: [logo@2x.svg]}]",
		"app@v2.yaml":        configMap, "logo@2x.svg": "<svg/>",
	}
	if build := buildTop(files); !build.Whole() || len(build.Objects) != 2 || build.Objects[1].Text("data", "logo@2x.svg") != "<svg/>" {
		t.Errorf("got %v, %q", build.Objects, findingsOf(build, files))
	}
}

func TestARemoteBaseReadsNoFileOutsideItsFolder(t *testing.T) {
	for entry, whole := range map[string]bool{"../base": true, "../base/a.yaml": false, "../../a": false} {
		remote := artifactOf(map[string]string{
			"app/kustomization.yaml": "resources: [" + entry + "]", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap,
		})
		files := map[string]string{"top/kustomization.yaml": "resources: ['https://git.invalid/r.git//app']", "a/kustomization.yaml": "resources: []"}
		spec := specOf(t, "path: top")
		spec.Remotes = func(string) (*source.Artifact, string, source.Unavailable) {
			return remote, "app", source.Unavailable{}
		}
		if build := newTestBuilder().Build(artifactOf(files), spec); build.Whole() != whole {
			t.Errorf("%s: got %q", entry, findingsOf(build, files))
		}
	}
}

func TestWhatFluxMakesOfASpecAndOfTheOutput(t *testing.T) {
	artifact := artifactOf(map[string]string{
		"a.yaml": configMap + "---\n{apiVersion: example.com/v1, kind: Basket, metadata: {name: b}, items: [" + account("c") + "]}",
	})
	build := newTestBuilder().Build(artifact, specOf(t, "patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: c}}]"))
	if len(build.Objects) != 2 || build.Objects[0].Text("data", "a") != "b" || build.Objects[1].Kind() != "ServiceAccount" {
		t.Errorf("got %v", build.Objects)
	}
}

func TestPatchDoesNotMergeImages(t *testing.T) {
	pod := specOf(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: 'nginx:1'}]}}").Fields
	patched, err := Patch([]manifest.Object{pod}, specOf(t, "images: [{name: nginx, newName: mirror}, {name: nginx, newTag: '2'}]"))
	if err != nil || patched[0].Maps("spec", "containers")[0].Text("image") != "mirror:1" {
		t.Errorf("got %v, %v", patched, err)
	}
}

func TestRemoteDigestCoversWhatShapesRemoteObjects(t *testing.T) {
	const top = "resources: [a.yaml, inner, 'https://git.invalid/r.git?ref=1']\npatches: [{path: patch.yaml, target: {kind: ConfigMap}}]\n"
	files := map[string]string{
		"kustomization.yaml": top, "a.yaml": configMap, "patch.yaml": configMap, "b.yaml": account("b"), "inner/kustomization.yaml": "resources: []",
	}
	before := buildTop(files).RemoteDigest()
	for _, c := range []struct {
		file, text string
		same       bool
	}{
		{"a.yaml", account("a"), true},
		{"inner/kustomization.yaml", "namespace: x", true},
		{"kustomization.yaml", strings.Replace(top, "a.yaml", "a.yaml, b.yaml", 1) + "configMapGenerator: [{name: c}]", true},
		{"kustomization.yaml", strings.Replace(top, "ref=1", "ref=2", 1), false},
		{"kustomization.yaml", top + "namespace: x", false},
		{"patch.yaml", configMap + "immutable: true", false},
	} {
		changed := maps.Clone(files)
		changed[c.file] = c.text
		if build := buildTop(changed); !build.LacksOnlyRemote() || (build.RemoteDigest() == before) != c.same {
			t.Errorf("%+v: %q", c, findingsOf(build, changed))
		}
	}
}

func TestCopiesOfSecretsCanBeLeftOut(t *testing.T) {
	const replacement = "{source: {kind: Secret, fieldPath: stringData.a}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.a]}]}"
	for entry, copies := range map[string]bool{
		"replacements: [" + replacement + "]": true,
		"replacements: [{path: copy.yaml}]":   true,
		"transformers: ['{apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: r}, replacements: [{path: copy.yaml}]}']": true,
		"replacements: [" + strings.Replace(replacement, "stringData.a", "metadata.name", 1) + "]":                                      false,
	} {
		artifact := artifactOf(map[string]string{
			"kustomization.yaml": "resources: [a.yaml]\n" + entry, "copy.yaml": replacement,
			"a.yaml": configMap + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}",
		})
		builder := newTestBuilder()
		with, without := builder.Build(artifact, Spec{}), builder.Build(artifact, Spec{SkipSecretCopies: true})
		if !without.Whole() || with.CopiesSecrets() != copies || reflect.DeepEqual(with.Objects, without.Objects) == copies {
			t.Errorf("%s: got %v and %v", entry, with.Objects, without.Objects)
		}
	}
}
