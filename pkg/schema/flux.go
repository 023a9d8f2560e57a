package schema

import (
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
)

// FluxCRDs returns the embedded definitions of Flux's kinds. Each is decoded on first use.
func FluxCRDs() *CRDs { return fluxCRDs() }

var fluxCRDs = sync.OnceValue(func() *CRDs {
	var crds []*CRD
	for _, row := range rows("flux/crds.tsv") {
		crds = append(crds, &CRD{
			Group: row[0], Kind: row[1], Namespaced: true, Origin: row[2], Digest: manifest.Sum("embedded", row[0], row[1]),
			object: sync.OnceValue(func() manifest.Object {
				var object map[string]any
				mustDecode(row[3], &object)
				for _, version := range manifest.Object(object).Maps("spec", "versions") {
					amend(row[1], version.Map("schema", "openAPIV3Schema", "properties", "spec"))
				}
				return object
			}),
		})
	}
	return (*CRDs)(nil).With(crds...)
})

// amend adds to the schema of a kind's spec what clusters have beyond the embedded
// release: the kinds that Flux Operator adds when it installs Flux, and the fields of Flux 2.9.
func amend(kind string, spec manifest.Object) {
	type schema = map[string]any
	addOperatorKinds := func(list string) {
		kinds := spec.Map("properties", list, "items", "properties", "kind")
		kinds["enum"] = append(kinds.List("enum"), "FluxInstance", "ResourceSet", "ResourceSetInputProvider")
	}
	switch kind {
	case "Alert":
		addOperatorKinds("eventSources")
	case "Receiver":
		addOperatorKinds("resources")
	case "ImageUpdateAutomation":
		signingKey := spec.Map("properties", "git", "properties", "commit", "properties", "signingKey", "properties")
		signingKey["type"] = schema{"type": "string", "enum": []any{"gpg", "ssh"}}
	case "ArtifactGenerator":
		fields, texts := spec.Map("properties"), schema{"type": "object", "additionalProperties": schema{"type": "string"}}
		fields["commonMetadata"] = schema{"type": "object", "properties": schema{"annotations": texts, "labels": texts}}
		fields["pathPattern"] = schema{"type": "string", "maxLength": int64(1024), "pattern": `^@[a-z0-9]([a-z0-9_-]*[a-z0-9])?/`}
		// With a pathPattern, a name may hold the pattern's {captures}.
		name := fields.Map("artifacts", "items", "properties", "name")
		name["pattern"] = name.Text("pattern") + `|\{`
	}
}
