package kustomize

import (
	"fmt"
	"strings"
	"testing"
)

// repeat formats a text with each number below n.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestRunawayBuildsAreStopped(t *testing.T) {
	const stopped = " kustomize build is stopped: it takes too much time or memory"
	const resource = "resources: [a.yaml]\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"copy operations": {map[string]string{
			"kustomization.yaml": resource + "patches:\n- target: {name: a}\n  patch: |\n" + repeat(32, "    - {op: \"\\x63opy\", from: /data, path: /data/k%d}\n"),
		}, "kustomization.yaml:3" + stopped},
		"replacements": {map[string]string{
			"kustomization.yaml": resource + "replacements:\n- path: twice.yaml",
			"twice.yaml":         strings.Repeat("- {source: {name: a, fieldPath: data.a}, targets: [{select: {name: a}, fieldPaths: [data.a], options: {delimiter: x, index: -1}}]}\n", 40),
		}, "kustomization.yaml:3" + stopped},
		"vars": {map[string]string{
			"kustomization.yaml": "resources: [pod.yaml]\nvars:\n- {name: A, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: spec.hostname}}",
			"pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {hostname: " + strings.Repeat("a", 200_000) +
				", containers: [{args: ['" + strings.Repeat("$(A)", 50_000) + "']}]}}",
		}, "kustomization.yaml:3" + stopped},
		"a definition that refers to itself": {map[string]string{
			"kustomization.yaml": resource + "crds: [a.json]",
			"a.json":             `{"A": {"Schema": {"properties": {"kind": {}, "apiVersion": {}, "metadata": {}, "a": {"$ref": "A"}}}}}`,
		}, "kustomization.yaml:2" + stopped},
		"an exit of the library": {map[string]string{
			"kustomization.yaml": "resources: [odd.yaml]\nconfigMapGenerator: [{name: a, behavior: merge}]",
			"odd.yaml":           strings.Replace(configMap, "a: b", "'': b", 1),
		}, "kustomization.yaml:1 kustomize build is stopped: it crashes"},
		"aliases in a kustomization file": {map[string]string{"kustomization.yaml": resource + "metadata: &a {labels: *a}"}, "kustomization.yaml:2 nested more than"},
		"a huge list": {map[string]string{
			"kustomization.yaml": "resources: [list.yaml]", "list.yaml": configMap + "list: [" + strings.Repeat("1,", 1<<20) + "]",
		}, "list.yaml:1 the document has more than"},
		"nested components": {nestedComponents(30), "/kustomization.yaml:2 the build uses more than 5000 kustomization files"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["a.yaml"] = configMap
			if got := findingsOf(buildTop(c.files), c.files); len(got) != 1 || !strings.Contains(got[0], c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func nestedComponents(depth int) map[string]string {
	files := map[string]string{"kustomization.yaml": "components: [c0]", fmt.Sprintf("c%d/kustomization.yaml", depth): "kind: Component\nnamePrefix: a"}
	for i := range depth {
		files[fmt.Sprintf("c%d/kustomization.yaml", i)] = fmt.Sprintf("kind: Component\ncomponents: [../c%d, ../c%[1]d]", i+1)
	}
	return files
}

func TestOnlyBuildsThatMayBeCostlyNeedAWorker(t *testing.T) {
	withImage := largeBuild(2, "images: [{name: 'a{1000}', newTag: b}]\n")
	for name, c := range map[string]struct {
		files  map[string]string
		worker bool
	}{
		"an application":       {largeBuild(40, "namespace: a\nimages: [{name: web, newTag: b}]\npatches: [{target: {name: d1}, patch: '- {op: add, path: /a, value: \"\\t\"}'}]\n"), false},
		"many objects":         {largeBuild(3000, ""), true},
		"a counted repeat":     {withImage, true},
		"a wide env file":      {map[string]string{"kustomization.yaml": "configMapGenerator: [{name: a, envs: [a]}]", "a": repeat(100_000, "k%d=v\n")}, true},
		"a long text file":     {map[string]string{"kustomization.yaml": "configMapGenerator: [{name: a, files: [a]}]", "a": repeat(100_000, "k%d=v\n")}, false},
		"a large annotation":   {largeBuild(200, "commonAnnotations: {a: "+strings.Repeat("a", 1<<20)+"}\n"), true},
		"thousands of layers":  {nestedComponents(11), true},
		"a schema of your own": {largeBuild(2, "openapi: {version: v1.21.2}\n"), true},
	} {
		b := collect(artifactOf(c.files), Spec{})
		if got := b.needsWorker(b.weigh(b.contents())); got != c.worker || !b.Whole() {
			t.Errorf("%s: got %v, %v", name, got, b.problems)
		}
	}
}
