package kustomize

import (
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

// Both patches write the same value, so only their targets tell which of them did.
func TestTheLastPatchThatAppliesIsBlamed(t *testing.T) {
	const (
		service = "{apiVersion: v1, kind: Service, metadata: {name: s, namespace: a, labels: {old: x}}, spec: {type: ClusterIP}}"
		write   = "patch: '- {op: replace, path: /spec/type, value: Bogus}'}\n"
		relabel = "- {target: {name: s}, patch: '{kind: A, metadata: {name: a, labels: {old: null, new: x}}}'}\n"
	)
	for _, c := range []struct {
		second string
		line   int
	}{
		{"- {target: {kind: Service, namespace: b}, " + write, 3},
		{"- {target: {kind: Service, namespace: 'a|b'}, " + write, 4},
		{"- {target: {version: v2}, " + write, 3},
		{"- {target: {group: apps}, " + write, 3},
		{"- {target: {name: p-s}, " + write + "namePrefix: p-", 3},
		{"- {target: {namespace: b}, " + write + "namespace: b", 3},
		{"patchesJson6902:\n- {target: {name: p-s}, " + write + "namePrefix: p-", 5},
		{"- {target: {labelSelector: late}, " + write + "labels: [{pairs: {late: x}}]", 3},
		{"- {target: {labelSelector: old}, " + write + relabel, 4},
		{"- {target: {labelSelector: new}, " + write + relabel, 3},
		{relabel + "- {target: {labelSelector: new}, " + write, 5},
		{"- {target: {annotationSelector: absent}, " + write, 3},
		{"- patch: '{apiVersion: v1, kind: Service, metadata: {name: s, namespace: b}, spec: {type: Bogus}}'", 3},
		{"- patch: '{apiVersion: v1, kind: Service, metadata: {name: s, namespace: a}, spec: {type: Bogus}}'", 4},
		{"- {target: {name: s}, patch: '- {op: replace, path: /metadata/name, value: t}'}\n- {target: {name: t}, " + write, 5},
	} {
		files := map[string]string{
			"a.yaml": service, "b.yaml": "{apiVersion: v1, kind: Service, metadata: {name: s, namespace: b}, spec: {type: ClusterIP}}",
			"kustomization.yaml": "resources: [a.yaml]\npatches:\n- {target: {kind: Service, namespace: a}, " + write + c.second,
		}
		if c.second[:8] == "- patch:" {
			files["a.yaml"] += "\n---\n" + files["b.yaml"]
		}
		build := buildTop(files)
		if !build.Whole() {
			t.Fatalf("%s: %q", c.second, findingsOf(build, files))
		}
		if got := build.Locate(tracerOf(files), build.Objects[0], manifest.Keys("spec", "type")); got.File != "kustomization.yaml" || got.Line != c.line {
			t.Errorf("%s: got %s, want line %d", c.second, got.Position, c.line)
		}
	}
}
