package manifest

import "iter"

// Leaves yields every value that is not a mapping or a list, in no fixed order.
// The path is valid only until the next one is yielded.
func (o Object) Leaves() iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { yieldLeaves(make(Path, 0, 16), map[string]any(o), yield) }
}

func yieldLeaves(at Path, value any, yield func(Path, any) bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if !yieldLeaves(append(at, Step{Key: key}), field, yield) {
				return false
			}
		}
	case []any:
		for i, item := range value {
			if !yieldLeaves(append(at, Step{Index: i, InList: true}), item, yield) {
				return false
			}
		}
	default:
		return yield(at, value)
	}
	return true
}

// MapLeaves returns a deep copy, with what change makes of each value that is not a mapping or a list.
func (o Object) MapLeaves(change func(leaf any) any) Object {
	mapped, _ := mapLeaves(map[string]any(o), change).(map[string]any)
	return mapped
}

func mapLeaves(value any, change func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		mapped := make(map[string]any, len(value))
		for key, field := range value {
			mapped[key] = mapLeaves(field, change)
		}
		return mapped
	case []any:
		mapped := make([]any, len(value))
		for i, item := range value {
			mapped[i] = mapLeaves(item, change)
		}
		return mapped
	default:
		return change(value)
	}
}
