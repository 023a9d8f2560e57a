package manifest

import "slices"

// Replace returns an object with another value in a field that o has, and
// shares all else with o. If o lacks the field, the result is o.
func (o Object) Replace(field Path, value any) Object {
	if _, ok := field.In(o); !ok || len(field) == 0 {
		return o
	}
	return o.With(replaced(o[field[0].Key], field[1:], value), field[0].Key)
}

func replaced(data any, field Path, value any) any {
	if len(field) == 0 {
		return value
	}
	if list, ok := data.([]any); ok {
		list = slices.Clone(list)
		list[field[0].Index] = replaced(list[field[0].Index], field[1:], value)
		return list
	}
	fields, _ := data.(map[string]any)
	return map[string]any(Object(fields).Replace(field, value))
}
