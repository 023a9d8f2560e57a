package guard

import (
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// AppliesAs reports whether the kind's controller applies objects under a field manager.
func (k Kind) AppliesAs(manager string) bool { return slices.Contains(k.managers(), manager) }

// FluxIgnored lists the JSON pointers of those ignore rules of a Flux owner whose target matches an object.
func FluxIgnored(rules []manifest.Object, object manifest.Object) []string {
	return fluxPointers(rules, object)
}

// PointersCover reports whether one of some JSON pointers leads to a field, or to something above it.
func PointersCover(pointers []string, field manifest.Path) bool {
	return slices.ContainsFunc(parsePointers(pointers), func(p pointer) bool { return p.covers(pointerTo(field)) })
}
