package apiserver

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson/keelson/pkg/manifest"
)

// specOf gives the zero Value for a custom resource, and for a kind that has no spec.
func specOf(object runtime.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Spec")
}

// lostAny reports whether a field that is set in before is unset in after. It is the quick test for [appendLost].
func lostAny(before, after reflect.Value) bool {
	switch before.Kind() {
	case reflect.Pointer:
		return !before.IsNil() && (after.IsNil() || lostAny(before.Elem(), after.Elem()))
	case reflect.Struct:
		for i := range before.NumField() {
			if lostAny(before.Field(i), after.Field(i)) {
				return true
			}
		}
	case reflect.Slice:
		for i := range before.Len() {
			if i >= after.Len() || lostAny(before.Index(i), after.Index(i)) {
				return true
			}
		}
	case reflect.Map, reflect.String:
		return before.Len() > 0 && after.Len() == 0
	default:
		return after.IsZero() && !before.IsZero()
	}
	return false
}

// appendLost lists the fields of before that after lacks.
func appendLost(lost []manifest.Path, path manifest.Path, before, after any) []manifest.Path {
	if after == nil && before != nil {
		return append(lost, path)
	}
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		for key, value := range before {
			lost = appendLost(lost, path.Key(key), value, fields[key])
		}
	case []any:
		// Once an item is gone, the indices of the others no longer match.
		if items, _ := after.([]any); len(items) == len(before) {
			for i, item := range before {
				lost = appendLost(lost, path.Index(i), item, items[i])
			}
		}
	}
	return lost
}
