package validate_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

func validObjects() (objects []manifest.Object) {
	for _, doc := range must(manifest.Parse("valid.yaml", must(os.ReadFile("testdata/valid.yaml")))) {
		objects = append(objects, must(doc.Object(manifest.Kubectl)))
	}
	return objects
}

func shapeOf(object manifest.Object, minor schema.Minor, crds *schema.CRDs) *schema.Shape {
	if builtin := minor.Builtin(object.APIVersion(), object.Kind()); builtin != nil {
		return builtin.Shape()
	}
	group, version := manifest.SplitAPIVersion(object.APIVersion())
	return crds.Find(group, object.Kind()).Shape(version, minor)
}

// mutator makes the small mistakes that people make, and some that they do not.
type mutator struct{ *rand.Rand }

func pick[T any](m mutator, choices ...T) T { return choices[m.IntN(len(choices))] }

// site is a place in an object that can be given another value.
type site struct {
	path  manifest.Path
	value any
	shape *schema.Shape
	set   func(any)
	drop  func()
}

// sites leaves out what decides where the request goes.
func sites(path manifest.Path, value any, shape *schema.Shape, set func(any), drop func()) []site {
	if slices.Contains([]string{"apiVersion", "kind", "metadata.namespace"}, path.String()) {
		return nil
	}
	if shape == nil {
		shape = &schema.Shape{}
	}
	all := []site{{path, value, shape, set, drop}}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(all, sites(path.Key(key), value[key], shape.Field(key), func(v any) { value[key] = v }, func() { delete(value, key) })...)
		}
	case []any:
		for i := range value {
			all = append(all, sites(path.Index(i), value[i], shape.Elem, func(v any) { value[i] = v }, func() { set(slices.Delete(value, i, i+1)) })...)
		}
	}
	return all
}

// mutate returns a changed copy, and says what it changed.
func (m mutator) mutate(object manifest.Object, shape *schema.Shape) (manifest.Object, string) {
	object = object.Clone()
	all := sites(nil, map[string]any(object), shape, nil, nil)
	s := pick(m, all...)
	fields, isMap := s.value.(map[string]any)
	items, isList := s.value.([]any)
	choice := m.IntN(10)
	switch {
	case isMap && (choice < 6 || len(s.path) == 0):
		key := pick(m, "extra", "Bad Key", "example.com/x")
		if names := slices.Sorted(maps.Keys(s.shape.Fields)); len(names) > 0 && choice > 0 {
			key = pick(m, names...)
		}
		if len(s.path) == 0 && (key == "kind" || key == "apiVersion") || s.path.String() == "metadata" && key == "namespace" {
			return m.mutate(object, shape)
		}
		fields[key] = m.value(s.shape.Field(key), 2)
		return object, fmt.Sprintf("%s = %#v", s.path.Key(key), fields[key])
	case isList && len(items) > 0 && choice < 5:
		s.set(append(items, items[0]))
		return object, s.path.String() + " repeats its first item"
	case choice == 9:
		s.drop()
		return object, s.path.String() + " removed"
	}
	value := m.value(s.shape, 2)
	if choice == 8 {
		value = pick[any](m, nil, "text", int64(7), 1.5, true, []any{}, []any{nil}, map[string]any{})
	}
	s.set(value)
	return object, fmt.Sprintf("%s = %#v", s.path, value)
}

func (m mutator) value(shape *schema.Shape, depth int) any {
	text := pick(m, "", "web", "other", "Web", "a_b", "a.b", "a b", "-a", "1", "10Gi", "20Gi", "5%", "/data", "../x", "*", "None", "Always",
		"Never", "TCP", "Exists", "NodePort", "Recreate", "10.96.0.9", "10.0.0.0/8", "example.com/x", "aGk=", "5m", strings.Repeat("a", 64))
	number := pick[int64](m, -1, 0, 1, 2, 5, 100, 3600, 30080, 70000, 1<<32+1)
	if shape == nil {
		return text
	}
	switch shape.Type {
	case schema.Integer, schema.Number:
		return number
	case schema.Boolean:
		return m.IntN(2) == 0
	case schema.Scalar:
		return pick[any](m, text, number)
	case schema.List:
		return []any{m.value(shape.Elem, depth)}
	case schema.Map:
		fields := map[string]any{}
		if shape.Elem != nil {
			fields["key"] = m.value(shape.Elem, depth-1)
		}
		for _, name := range slices.Sorted(maps.Keys(shape.Fields)) {
			if depth > 0 && m.IntN(len(shape.Fields)) < 2 {
				fields[name] = m.value(shape.Fields[name], depth-1)
			}
		}
		return fields
	default:
		return text
	}
}
