package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/keelson/keelson/pkg/manifest"
)

// step is a [manifest.Step] that also knows how the server merges it, so that
// it finds the same field in the live object, the source and managedFields.
type step struct {
	manifest.Step
	// id is the step's name in managedFields. An entry of an atomic list has none.
	id string
	// keys identify the entry of a keyed list, and member that of a set.
	keys   map[string]any
	member any
	// inAtomic is set for a key of a mapping that server-side apply replaces whole.
	inAtomic bool
}

func keyStep(key string) step { return step{Step: manifest.Step{Key: key}, id: "f:" + key} }

type path []step

func (p path) with(s step) path { return append(slices.Clip(p), s) }

// under reports whether the path starts with the given keys.
func (p path) under(keys ...string) bool {
	return len(p) >= len(keys) && slices.EqualFunc(p[:len(keys)], keys, func(s step, key string) bool { return s.Key == key })
}

// isLabelOrAnnotation reports whether the path leads to the object's own labels or annotations.
func (p path) isLabelOrAnnotation() bool {
	return p.under("metadata", "labels") || p.under("metadata", "annotations")
}

// key returns the key that stands n steps from the end, or "".
func (p path) key(n int) string {
	if n >= len(p) {
		return ""
	}
	return p[len(p)-1-n].Key
}

// find returns the index of the step's entry in a list, or -1.
func (s step) find(list []any) int {
	if s.id == "" {
		if s.Index < len(list) {
			return s.Index
		}
		return -1
	}
	// The entry has seldom moved, and looking there first keeps long lists linear.
	if s.Index < len(list) && s.is(list[s.Index]) {
		return s.Index
	}
	return slices.IndexFunc(list, s.is)
}

// is reports whether an entry has the step's identity. A manifest may leave a key to its default.
func (s step) is(item any) bool {
	if s.keys == nil {
		return equal(item, s.member)
	}
	fields, _ := item.(map[string]any)
	matched := false
	for key, want := range s.keys {
		if got := keyValue(fields, key); got != nil {
			if !equal(got, want) {
				return false
			}
			matched = true
		}
	}
	return matched
}

func keyValue(fields map[string]any, key string) any {
	if fields[key] == nil && key == "protocol" {
		return "TCP"
	}
	return fields[key]
}

// in returns the path's value in an object. A null counts as absent.
func (p path) in(object manifest.Object) (any, bool) {
	value, _ := p.at(object).In(object)
	return value, value != nil
}

// at gives the path with the indices that it has in an object; an entry that is not there has -1.
func (p path) at(object manifest.Object) manifest.Path {
	out := make(manifest.Path, len(p))
	var data any = map[string]any(object)
	for i, s := range p {
		out[i] = s.Step
		if s.InList {
			list, _ := data.([]any)
			out[i].Index = s.find(list)
		}
		data, _ = out[i : i+1].In(data)
	}
	return out
}

// put returns a copy of an object with a value, or for nil without any, at the path.
func (p path) put(object manifest.Object, value any) manifest.Object {
	out, _ := p.putIn(map[string]any(object), value).(map[string]any)
	return out
}

func (p path) putIn(data, value any) any {
	if len(p) == 0 {
		return value
	}
	if !p[0].InList {
		fields, _ := data.(map[string]any)
		if child := p[1:].putIn(fields[p[0].Key], value); child != nil {
			return map[string]any(manifest.Object(fields).With(child, p[0].Key))
		} else if fields == nil {
			return data
		}
		return map[string]any(manifest.Object(fields).Without(p[0].Key))
	}
	list, _ := data.([]any)
	i := p[0].find(list)
	if i < 0 {
		return data
	}
	list = slices.Clone(list)
	if list[i] = p[1:].putIn(list[i], value); list[i] == nil {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// String gives the form of [manifest.ParsePattern], which has room for one key of an entry.
func (p path) String() string {
	pattern := make(manifest.Pattern, len(p))
	for i, s := range p {
		switch {
		case !s.InList:
			pattern[i] = manifest.Selector{Key: s.Key}
		case s.keys == nil:
			pattern[i] = manifest.Selector{Kind: manifest.ByIndex, Index: s.Index}
		default:
			key := slices.Min(slices.Collect(maps.Keys(s.keys)))
			pattern[i] = manifest.Selector{Kind: manifest.ByValue, Key: key, Value: fmt.Sprint(s.keys[key])}
		}
	}
	return pattern.String()
}

// field is one written leaf.
type field struct {
	path path
	// shown is how much of the path to show: a list entry that comes or goes is named whole.
	shown int
	value any
	// had and has say whether the field exists before and after the write.
	had, has bool
	// described is set if the new value is not known.
	described bool
	// earlier is set if an earlier write gave the field its value.
	earlier bool
}

// isScalar reports whether a walk ends at a value, and so can spare the cost of its shape.
func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

// equal compares JSON data, several times as fast as reflection does.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		fields, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, fields, equal)
	case []any:
		items, ok := b.([]any)
		return ok && slices.EqualFunc(a, items, equal)
	}
	return a == b
}

// sameValue compares a declared value with a stored one, in which the server has normalised quantities.
func sameValue(p path, declared, stored any) bool {
	if equal(declared, stored) {
		return true
	}
	if !slices.Contains([]string{"requests", "limits", "hard", "capacity"}, p.key(1)) {
		return false
	}
	a, errA := resource.ParseQuantity(strings.TrimSpace(fmt.Sprint(declared)))
	b, errB := resource.ParseQuantity(fmt.Sprint(stored))
	return errA == nil && errB == nil && a.Cmp(b) == 0
}
