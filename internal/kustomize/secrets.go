package kustomize

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// CopiesSecrets reports whether a replacement or var may copy the data of a
// Secret to another place, or other data into a Secret.
func (b *Bundle) CopiesSecrets() bool {
	return slices.ContainsFunc(b.steps, func(s step) bool { return s.copiesSecret })
}

// mayReadSecret reports whether a field of an object of a kind, which may be left open, can hold a Secret's data.
func mayReadSecret(kind, field string) bool {
	return (kind == "" || kind == "Secret") && isData(field)
}

func isData(field string) bool {
	return strings.Contains(field, "data") && !strings.HasPrefix(field, "metadata") || strings.Contains(field, "stringData")
}

// copiesSecret looks at a replacement, or at those of the file that it names.
func (b *Bundle) copiesSecret(entry types.ReplacementField, file string) bool {
	list := []types.Replacement{entry.Replacement}
	// The library takes a list or a single one, and reports a file that is neither.
	if data := b.files[file].Data; file != "" && !b.failed && yaml.Unmarshal(data, &list) != nil {
		list = make([]types.Replacement, 1)
		_ = yaml.Unmarshal(data, &list[0])
	}
	return slices.ContainsFunc(list, func(r types.Replacement) bool {
		if r.Source == nil {
			return false
		}
		return mayReadSecret(r.Source.Kind, r.Source.FieldPath) || isData(r.Source.FieldPath) &&
			slices.ContainsFunc(r.Targets, func(t *types.TargetSelector) bool { return t != nil && t.Select != nil && t.Select.Kind == "Secret" })
	})
}
