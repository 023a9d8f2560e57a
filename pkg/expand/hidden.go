package expand

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// hidden is what a template's input holds that is unknown, or must not be shown.
//
// A template can encode, hash or cut its input, so searching the output for such
// a value is not enough. It is also rendered with the value changed: the fields
// that then differ are those that the value shapes.
type hidden struct {
	// unknown says that the input has stand-ins for values that are not in Git.
	unknown bool
	secrets []string
}

// variable matches what stands in for an unknown value.
var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^{}]+\}|` + regexp.QuoteMeta(render.Masked))
})

// inherit takes over what is hidden in a field of an object.
func (h *hidden) inherit(object *render.Object, field manifest.Path) {
	h.unknown = h.unknown || object.IsUnknown(field)
	if object.IsSensitive(field) && object.Owner != nil {
		h.secrets = append(h.secrets, object.Owner.Secrets...)
	}
}

func (h *hidden) addSecrets(data manifest.Object) {
	for _, leaf := range data.Leaves() {
		if text := leafText(leaf); text != "" {
			h.secrets = append(h.secrets, text)
		}
	}
}

// leafText gives a string or a number as text, and nothing for any other value.
func leafText(leaf any) string {
	switch leaf := leaf.(type) {
	case string:
		return leaf
	case int64:
		return strconv.FormatInt(leaf, 10)
	case float64:
		return strconv.FormatFloat(leaf, 'f', -1, 64)
	}
	return ""
}

func (h *hidden) isUnknown(leaf any) bool { return h.unknown && variable().MatchString(leafText(leaf)) }

// isSecret looks for a short secret only as a whole value, since it is a part of so many.
func (h *hidden) isSecret(leaf any) bool {
	const short = 3
	text := leafText(leaf)
	return slices.ContainsFunc(h.secrets, func(secret string) bool {
		return text == secret || len(secret) > short && strings.Contains(text, secret)
	})
}

// varyUnknown gives a stand-in another value, which passes as a number too.
func (h *hidden) varyUnknown(leaf any) any {
	if h.isUnknown(leaf) {
		return variable().ReplaceAllString(leafText(leaf), "1")
	}
	return leaf
}

// varySecret changes every letter and digit of a secret, and keeps its form.
func (h *hidden) varySecret(leaf any) any {
	if !h.isSecret(leaf) {
		return leaf
	}
	switch leaf := leaf.(type) {
	case int64:
		return leaf + 1
	case float64:
		return leaf + 1
	}
	return strings.Map(func(c rune) rune {
		for _, set := range []string{"az", "AZ", "09"} {
			if first, last := rune(set[0]), rune(set[1]); first <= c && c <= last {
				return first + (c-first+1)%(last-first+1)
			}
		}
		return c
	}, leafText(leaf))
}

// shaped lists the fields of data that hold a hidden value, or that differ in
// varied, its counterpart from the other render, if there is one.
func shaped(data, varied manifest.Object, isHidden func(any) bool) []manifest.Path {
	var fields []manifest.Path
	for path, leaf := range data.Leaves() {
		other, _ := path.In(varied)
		if varied != nil && !reflect.DeepEqual(leaf, other) || isHidden(leaf) {
			fields = append(fields, slices.Clone(path))
		}
	}
	slices.SortFunc(fields, func(a, b manifest.Path) int { return strings.Compare(a.String(), b.String()) })
	return fields
}

// holds reports whether a field of data is, or has below it, a hidden value.
func holds(data manifest.Object, field manifest.Path, isHidden func(any) bool) bool {
	return slices.ContainsFunc(shaped(data, nil, isHidden), func(p manifest.Path) bool { return p.HasPrefix(field) })
}
