package batch

import (
	"path"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Kinds selects objects. Each entry is a kind (Secret), a group (apps, or core
// for the one without a name), a group and kind (apps/Deployment), or an
// apiVersion and kind (apps/v1/Deployment). A * stands for any text without a
// slash, as in *.fluxcd.io. Case counts.
type Kinds []string

// Match reports whether any entry selects the object.
func (k Kinds) Match(object manifest.Ref) bool {
	if len(k) == 0 || object.Kind == "" {
		return false
	}
	group := object.ID().Group
	if group == "" {
		group = "core"
	}
	names := []string{object.Kind, group, group + "/" + object.Kind, object.APIVersion + "/" + object.Kind}
	return slices.ContainsFunc(k, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			matches, _ := path.Match(pattern, name) // a bad pattern matches nothing
			return matches
		})
	})
}
