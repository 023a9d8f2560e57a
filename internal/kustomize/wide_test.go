package kustomize

import (
	"reflect"
	"testing"
)

// A build without the entries of wide mappings must give what the library gives with them.
func TestWideMappingsAreTakenOutAndPutBack(t *testing.T) {
	entries := func(indent string) string { return repeat(wideDocument, indent+"k%[1]d: v%[1]d\n") }
	release := "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\nspec:\n  values:\n" + entries("    ") +
		"    none: null\n    empty: {a: {}, b: []}\n    date: 2024-05-01\n    big: 9007199254740993\n    word: yes\n    text: |\n      a\n" +
		"    pod: {containers: [{image: web}]}\n"
	patch := func(text string) string { return "patches: [{target: {name: a}, patch: '" + text + "'}]" }
	for _, c := range []struct {
		resource, kustomization string
		whole                   bool
	}{
		{release, "namespace: b\nimages: [{name: web, newTag: '2'}]", false},
		{release, patch("{kind: A, metadata: {name: a}, spec: {values: {k1: null, k2: other, added: a}}}"), false},
		{release, patch("{kind: A, metadata: {name: a}, spec: {values: {$patch: replace, k2: other}}}"), false},
		{release, patch("[{\"op\": \"remove\", \"path\": \"/spec/values/k\\u0033\"}]"), false},
		{release, patch("- {op: move, from: /spec/values, path: /metadata/labels}"), true},
		{release + "    k1: twice\n", "", true},
		{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n" + entries("  "), "namePrefix: p-", false},
		{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n" + entries("  "), "configMapGenerator: [{name: a, behavior: merge}]", true},
	} {
		b := bundleOf(c.resource, c.kustomization)
		_, _, taken := b.withhold()
		got, err := b.build()
		want, wantErr := run(b.contents(), ".", false)
		if (len(taken) == 0) != c.whole || (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d mappings are taken out, and the errors are %v and %v", c.kustomization, len(taken), err, wantErr)
		}
	}
}
