package schema

import (
	"path"

	"github.com/keelson/keelson/pkg/manifest"
)

// Type is what sort of value a field holds.
type Type string

// The types. Most have their OpenAPI names.
const (
	Any     Type = ""
	Map     Type = "object"
	List    Type = "array"
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	// Scalar is a string or a number, such as a port or a quantity.
	Scalar Type = "scalar"
)

// Shape describes a value as server-side apply sees it. Shapes are shared, so treat them as read-only.
type Shape struct {
	Type Type `json:"type,omitempty"`
	// Fields are the named fields of a Map.
	Fields map[string]*Shape `json:"fields,omitempty"`
	// Elem describes the items of a List, or a Map's values beyond Fields. A Map without it has no others.
	Elem *Shape `json:"elem,omitempty"`
	// Prunes marks a Map whose unknown fields are accepted and then dropped.
	Prunes bool `json:"prunes,omitempty"`
	// Keys are the fields that tell a List's items apart. In a Set, the whole item does.
	Keys []string `json:"keys,omitempty"`
	Set  bool     `json:"set,omitempty"`
	// Atomic marks a Map that an apply replaces whole.
	Atomic bool `json:"atomic,omitempty"`
	// Default is the value that stands in for an absent list key.
	Default any `json:"default,omitempty"`
	// Ref names another schema of an OpenAPI document. The shapes of kinds have none left.
	Ref string `json:"ref,omitempty"`
}

// Field returns the shape below a key of a Map, or nil if there is no such field.
func (s *Shape) Field(key string) *Shape {
	if field := s.Fields[key]; field != nil {
		return field
	}
	return s.Elem
}

// FromOpenAPI gives the shape of one schema of an OpenAPI v3 document.
func FromOpenAPI(openAPI manifest.Object) *Shape { return converter{}.shape(openAPI, false) }

// converter follows kube-openapi's conversion of schemas for server-side apply.
type converter struct {
	// metadata is set for a CRD, where whole objects get the standard metadata and unknown fields are pruned.
	metadata *Shape
}

// shape converts one schema. preserved says that a schema above it preserves
// unknown fields, which apply, unlike pruning, extends to all below.
func (c converter) shape(s manifest.Object, preserved bool) *Shape {
	shape := &Shape{Type: Type(s.Text("type")), Atomic: s.Text("x-kubernetes-map-type") == "atomic"}
	preserves := s.Bool("x-kubernetes-preserve-unknown-fields")
	switch ref := reference(s); {
	case ref != "":
		shape.Ref = path.Base(ref)
	case s.Bool("x-kubernetes-int-or-string"), s.Text("format") == "int-or-string", shape.Type == Any && s["oneOf"] != nil && !preserves:
		shape.Type = Scalar
	case shape.Type == List:
		shape.Elem = c.shape(s.Map("items"), preserved || preserves)
		shape.Keys, shape.Set = listKeys(s)
	case shape.Type == Map:
		c.addFields(shape, s, preserved, preserves)
	}
	if _, isMap := s["default"].(map[string]any); !isMap {
		shape.Default = s["default"]
	}
	return shape
}

func reference(s manifest.Object) string {
	if all := s.Maps("allOf"); len(all) == 1 {
		return all[0].Text("$ref")
	}
	return s.Text("$ref")
}

func listKeys(s manifest.Object) (keys []string, set bool) {
	switch listType, mergeKey := s.Text("x-kubernetes-list-type"), s.Text("x-kubernetes-patch-merge-key"); {
	case listType == "map":
		return s.Texts("x-kubernetes-list-map-keys"), false
	case listType != "" || s["x-kubernetes-patch-strategy"] == nil:
		return nil, listType == "set"
	case mergeKey != "":
		return []string{mergeKey}, false
	}
	return nil, true
}

func (c converter) addFields(shape *Shape, s manifest.Object, preserved, preserves bool) {
	properties := s.Map("properties")
	shape.Fields = make(map[string]*Shape, len(properties))
	for name := range properties {
		shape.Fields[name] = c.shape(properties.Map(name), preserved || preserves)
	}
	switch others := s.Map("additionalProperties"); {
	case others != nil:
		shape.Elem = c.shape(others, preserved || preserves)
	case preserves, s.Bool("additionalProperties"), len(properties) == 0 && c.metadata == nil:
		shape.Elem = &Shape{}
	default:
		shape.Prunes = preserved || len(properties) == 0
	}
	if s.Bool("x-kubernetes-embedded-resource") {
		shape.Fields["apiVersion"], shape.Fields["kind"] = &Shape{Type: String}, &Shape{Type: String}
		shape.Fields["metadata"] = c.metadata
	}
}
