package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// Path names a field, from the top of an object down.
type Path []Step

// Step is one key of a mapping or, with InList, one index of a list.
type Step struct {
	Key    string
	Index  int
	InList bool
}

// Keys makes a path of mapping keys.
func Keys(keys ...string) Path { return Path(nil).Key(keys...) }

// Key returns a new path that goes on through the given keys.
func (p Path) Key(keys ...string) Path {
	out := slices.Grow(slices.Clip(p), len(keys))
	for _, key := range keys {
		out = append(out, Step{Key: key})
	}
	return out
}

// Index returns a new path that goes on to a list item.
func (p Path) Index(i int) Path { return append(slices.Clip(p), Step{Index: i, InList: true}) }

// PointerIn makes a path of the steps of a JSON pointer. The object tells list indices from keys that look like them.
func PointerIn(object Object, pointer []string) (path Path) {
	for _, step := range pointer {
		parent, _ := path.In(object)
		if _, inList := parent.([]any); inList {
			index, _ := strconv.Atoi(step)
			path = path.Index(index)
		} else {
			path = path.Key(step)
		}
	}
	return path
}

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// String gives the form spec.containers[0].env, with odd keys as ["a.b/c"].
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case step.InList:
			b.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsFunc(step.Key, needsQuotes):
			b.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			b.WriteString("." + step.Key)
		default:
			b.WriteString(step.Key)
		}
	}
	return b.String()
}

func needsQuotes(r rune) bool { return r <= ' ' || strings.ContainsRune(`.[]"'\*`, r) }

// In returns the value that the path names within data, and whether it is there.
func (p Path) In(data any) (any, bool) {
	if object, ok := data.(Object); ok {
		data = map[string]any(object)
	}
	for _, step := range p {
		var ok bool
		if step.InList {
			list, _ := data.([]any)
			if ok = step.Index >= 0 && step.Index < len(list); ok {
				data = list[step.Index]
			}
		} else {
			fields, _ := data.(map[string]any)
			data, ok = fields[step.Key]
		}
		if !ok {
			return nil, false
		}
	}
	return data, true
}
