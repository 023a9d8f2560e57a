package manifest

import (
	"iter"
)

// In yields each field of o that the pattern names, and its value.
func (p Pattern) In(o Object) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { p.yieldFields(nil, map[string]any(o), yield) }
}

func (p Pattern) yieldFields(at Path, data any, yield func(Path, any) bool) bool {
	if len(p) == 0 {
		return yield(at, data)
	}
	if p[0].Kind == ByKey {
		fields, _ := data.(map[string]any)
		child, found := fields[p[0].Key]
		return !found || p[1:].yieldFields(at.Key(p[0].Key), child, yield)
	}
	list, _ := data.([]any)
	for i, entry := range list {
		if p[0].Picks(i, entry) && !p[1:].yieldFields(at.Index(i), entry, yield) {
			return false
		}
	}
	return true
}
