package expand

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// hidden is what a template's input holds that Git does not show.
//
// A template can encode, hash or cut its input, so searching the output for such
// a value is not enough. It is also rendered with the value changed: the fields
// that then differ are those that the value shapes.
type hidden struct {
	// unknown says that the input has stand-ins for values that are not in Git.
	unknown bool
}

// variable matches what stands in for an unknown value.
var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^{}]+\}|` + regexp.QuoteMeta(render.Masked))
})

// inherit takes over what is hidden in a field of an object.
func (h *hidden) inherit(object *render.Object, field manifest.Path) {
	h.unknown = h.unknown || object.IsUnknown(field)
}

func (h *hidden) isUnknown(leaf any) bool {
	return h.unknown && variable().MatchString(taint.Text(leaf))
}

// varyUnknown gives a stand-in another value, which passes as a number too.
func (h *hidden) varyUnknown(leaf any) any {
	if h.isUnknown(leaf) {
		return variable().ReplaceAllString(taint.Text(leaf), "1")
	}
	return leaf
}

// unknownIn lists the fields of data that hold a stand-in, or that differ in
// varied, its counterpart from the other render, if there is one.
func (h *hidden) unknownIn(data, varied manifest.Object) []manifest.Path {
	var fields []manifest.Path
	for path, leaf := range data.Leaves() {
		if other, _ := path.In(varied); varied != nil && leaf != other || h.isUnknown(leaf) {
			fields = append(fields, slices.Clone(path))
		}
	}
	slices.SortFunc(fields, comparePaths)
	return fields
}

func comparePaths(a, b manifest.Path) int {
	return slices.CompareFunc(a, b, func(a, b manifest.Step) int { return cmp.Or(cmp.Compare(a.Key, b.Key), a.Index-b.Index) })
}
