package render

import (
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// supplied gives the values that stand in for an owner's hidden variables.
// A value that was also given for the earlier revision is left out where it cannot be right for both:
// its ciphertext changes, or the owner reads other objects that Git does not show.
func (v *View) supplied(sources []variableSource) map[string]string {
	given, earlier := v.pass.renderer.opts.Variables, v.pass.root.Earlier
	if earlier == nil || len(given) == 0 {
		return given
	}
	was := earlier.owners[objectKey{v.home, sources[len(sources)-1].object.Ref.ID()}]
	if was == nil {
		return given
	}
	before := variableSources(was, func(id manifest.ID) *Object { return earlier.Get(v.home, id) })
	kept := maps.Clone(given)
	maps.DeleteFunc(kept, func(name, value string) bool {
		from, to := hiddenOrigins(before, name), hiddenOrigins(sources, name)
		return value == earlier.supplied[name] && len(from) > 0 && !slices.Equal(from, to)
	})
	return kept
}

// hiddenOrigins lists where a variable may get a value that Git does not show: ciphertexts, and the objects that Git lacks.
func hiddenOrigins(sources []variableSource, name string) (origins []string) {
	for _, s := range sources {
		if s.object == nil {
			origins = append(origins, s.id.String())
		} else if field, _, found := s.find(name); found && s.object.IsUnknown(field) {
			value, _ := field.In(s.object.Sealed)
			ciphertext, _ := value.(string)
			origins = append(origins, ciphertext)
		}
	}
	return origins
}
