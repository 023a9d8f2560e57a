package kustomize

import (
	"reflect"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/source"
)

const definitionHead = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: a
spec:
  versions:
  - schema:
      openAPIV3Schema:
`

const definition = definitionHead + `        description: |+
          one

           two

        properties:
          containers: {items: [{image: web}], default: {}, maximum: 3, enum: ["on", y, '1']}
    name: v1
`

func bundleOf(resource, kustomization string) *Bundle {
	artifact := source.NewArtifact()
	artifact.AddData("a.yaml", "", []byte(resource))
	artifact.AddData("kustomization.yaml", "", []byte("resources: [a.yaml]\n"+kustomization))
	return collect(artifact, Spec{})
}

func TestSchemasAreTakenOut(t *testing.T) {
	for _, text := range []string{definition, strings.ReplaceAll(definition, "\n", "\r\n")} {
		files, schemas, _ := bundleOf(text, "namePrefix: a").withhold()
		objects, err := run(files, ".", false)
		if err != nil || strings.Contains(string(files["a.yaml"]), "description") || !schemas.restore(objects) {
			t.Errorf("got %s, %v", files["a.yaml"], err)
		}
	}
}

// A build without the schemas must give what the library gives with them.
func FuzzHollowBuild(f *testing.F) {
	patch := func(operation string) string {
		return "patches: [{target: {name: a}, patch: '- {" + operation + "}'}]"
	}
	for _, resource := range []string{
		definition,
		definitionHead + "        default: null\n        maximum: 9007199254740993\n",
		definitionHead + "        maximum: 9007199254740993\n",
		definitionHead + "        a: 1\n# comment\n        b: 2024-05-01\n",
		definitionHead + "        a: 1\n        a: 2\n",
		definitionHead + "        a: \"b\n    c\"\n",
		strings.Replace(definitionHead, "name: a", "name: &x a", 1) + "        a: &x b\n    name: *x\n",
		"kind: ConfigMap\nmetadata:\n  name: a\ndata:\n  a: |\n    schema:\n      openAPIV3Schema:\n        a: b\n",
		"{kind: CustomResourceDefinition, metadata: {name: a}, spec: {versions: [{\n schema:\n  openAPIV3Schema:\n   a: b\n}]}}",
	} {
		for _, kustomization := range []string{
			"namespace: b\nimages: [{name: web, newTag: '2'}]\nlabels: [{pairs: {a: b}, includeSelectors: true}]",
			"secretGenerator: [{name: a, files: [a.yaml]}]",
			"patches: [{target: {name: a}, patch: '{kind: A, metadata: {name: a}, spec: {scope: Cluster}}'}]",
			patch("op: add, path: /spec/scope, value: Cluster"),
			patch("op: add, path: /spec/versions/0/schema/openAPIV3Schema/type, value: object"),
			patch(`op: add, path: "/spec/versions/0/schema/\x6fpenAPIV3Schema/type", value: object`),
			patch("op: copy, from: /spec/versions/0, path: /spec/versions/1"),
			patch("op: copy, from: /spec/versions/0, path: /spec/other"),
			patch("op: replace, path: /kind, value: Other") + "\nimages: [{name: web, newTag: '2'}]",
			"replacements: [{source: {name: a}, targets: [{select: {name: a}, fieldPaths: [spec.versions.*.schema.*.description]}]}]",
		} {
			f.Add(resource, kustomization)
		}
	}
	f.Fuzz(func(t *testing.T, resource, kustomization string) {
		b := bundleOf(resource, kustomization)
		if !b.Whole() {
			return
		}
		got, err := b.build()
		if want, wantErr := run(b.contents(), ".", b.ownSchema); !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("got %v, %v\nwant %v, %v", got, err, want, wantErr)
		}
	})
}
