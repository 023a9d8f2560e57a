package taint

import (
	"maps"
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Differences lists the fields of data that its varied form has otherwise. Those that it lacks are among keys too.
func Differences(data, varied manifest.Object) (fields, keys []manifest.Path) {
	var d differences
	d.compare(make(manifest.Path, 0, 16), map[string]any(data), map[string]any(varied))
	return d.fields, d.keys
}

type differences struct{ fields, keys []manifest.Path }

// compare reuses the memory of at, since few paths are kept.
func (d *differences) compare(at manifest.Path, value, varied any) {
	fields, isMap := value.(map[string]any)
	otherFields, otherIsMap := varied.(map[string]any)
	items, isList := value.([]any)
	otherItems, otherIsList := varied.([]any)
	switch {
	case isMap && otherIsMap:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if other, found := otherFields[key]; found {
				d.compare(append(at, manifest.Step{Key: key}), fields[key], other)
			} else {
				d.fields, d.keys = append(d.fields, at.Key(key)), append(d.keys, at.Key(key))
			}
		}
	case isList && otherIsList:
		for i, item := range items {
			if i < len(otherItems) {
				d.compare(append(at, manifest.Step{Index: i, InList: true}), item, otherItems[i])
			} else {
				d.fields = append(d.fields, at.Index(i))
			}
		}
	case !reflect.DeepEqual(value, varied):
		d.fields = append(d.fields, slices.Clone(at))
	}
}

// Counterparts gives the index that each object has in a varied render, or -1. An object that is not there under
// its name is found by its place among those of one kind and origin. Describe gives an object's data and origin.
func Counterparts[T any](objects, varied []T, describe func(T) (manifest.Object, string)) []int {
	type place struct {
		origin string
		ref    manifest.Ref
	}
	found, taken := slices.Repeat([]int{-1}, len(objects)), make([]bool, len(varied))
	for _, named := range []bool{true, false} {
		placeOf := func(object T) place {
			data, origin := describe(object)
			if named {
				return place{origin, data.Ref()}
			}
			return place{origin, manifest.Ref{Kind: data.Kind()}}
		}
		free := map[place][]int{}
		for j, object := range varied {
			if p := placeOf(object); !taken[j] {
				free[p] = append(free[p], j)
			}
		}
		for i, object := range objects {
			if p := placeOf(object); found[i] < 0 && len(free[p]) > 0 {
				found[i], free[p] = free[p][0], free[p][1:]
				taken[found[i]] = true
			}
		}
	}
	return found
}
