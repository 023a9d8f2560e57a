package validate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// locate turns a path of the server's into one of the manifest. The server
// names fields of its internal types, skips levels, writes keys that hold dots
// without quotes, and often names the mapping or list that holds a bad value.
func locate(serverPath string, bad any, object manifest.Object, shape *schema.Shape) manifest.Path {
	at := place{value: map[string]any(object), shape: shape}
	for rest := renamed(serverPath, object); rest != ""; {
		at, rest = at.step(strings.TrimPrefix(rest, "."))
	}
	if v := reflect.ValueOf(bad); v.Kind() == reflect.String && v.Len() > 0 {
		if path, ok := search(at.path, at.value, v.String(), 2); ok {
			return path
		}
	}
	return at.path
}

// renamed undoes the moves that conversion to the internal types makes.
func renamed(path string, object manifest.Object) string {
	var from, to string
	switch kind := object.Kind(); {
	case path == "<nil>":
		return ""
	case schema.IsCRD(object) && strings.HasPrefix(path, "spec.validation"):
		from, to = "spec.validation", "spec.versions[0].schema"
	case schema.IsCRD(object) && (strings.HasPrefix(path, "spec.subresources") || strings.HasPrefix(path, "spec.additionalPrinterColumns") || strings.HasPrefix(path, "spec.selectableFields")):
		from, to = "spec.", "spec.versions[0]."
	case kind == "Service" && object.Get("spec", "clusterIPs") == nil:
		from, to = "spec.clusterIPs[0]", "spec.clusterIP"
	case kind == "Secret" && strings.HasPrefix(path, "data[") && object.Get("stringData", strings.TrimSuffix(path[len("data["):], "]")) != nil:
		from, to = "data", "stringData"
	}
	return strings.Replace(path, from, to, 1)
}

// place is a field of an object. Its value is nil where the object lacks it, and its shape where the schema does.
type place struct {
	path  manifest.Path
	value any
	shape *schema.Shape
}

func (p place) key(key string) place {
	fields, _ := p.value.(map[string]any)
	next := place{path: p.path.Key(key), value: fields[key]}
	if p.shape != nil {
		next.shape = p.shape.Field(key)
	}
	return next
}

func (p place) index(i int) place {
	next := place{path: p.path.Index(i)}
	if items, _ := p.value.([]any); i >= 0 && i < len(items) {
		next.value = items[i]
	}
	if p.shape != nil {
		next.shape = p.shape.Elem
	}
	return next
}

// step follows the first name or index of rest. It passes over a name that has no counterpart.
func (p place) step(rest string) (place, string) {
	fields, _ := p.value.(map[string]any)
	name, after := cutName(rest, fields)
	isList := typeOf(p.value) == schema.List || p.shape != nil && p.shape.Type == schema.List
	if i, err := strconv.Atoi(name); err == nil && isList {
		return p.index(i), after
	}
	if _, written := fields[name]; written || !isList && p.shape != nil && (p.shape.Type == schema.Any || p.shape.Field(name) != nil) {
		return p.key(name), after
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if strings.EqualFold(key, name) {
			return p.key(key), after
		}
		if child := p.key(key); manifest.Object(fields).Get(key, name) != nil || child.shape != nil && child.shape.Fields[name] != nil {
			return child.key(name), after
		}
	}
	return p, after
}

// cutName splits off a name in brackets, else the longest key of fields that rest starts with, else one word.
func cutName(rest string, fields map[string]any) (name, after string) {
	if inner, ok := strings.CutPrefix(rest, "["); ok {
		name, after, _ = strings.Cut(inner, "]")
		return name, after
	}
	end := len(rest)
	for i := len(rest); i > 0; i = strings.LastIndexAny(rest[:i], ".[") {
		if _, ok := fields[rest[:i]]; ok {
			return rest[:i], rest[i:]
		}
		end = i
	}
	return rest[:end], rest[end:]
}

// search finds a key or a value that is text, at most depth levels below path.
func search(path manifest.Path, value any, text string, depth int) (manifest.Path, bool) {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	if fields == nil && items == nil {
		return path, fmt.Sprint(value) == text
	}
	if depth == 0 {
		return nil, false
	}
	if _, ok := fields[text]; ok {
		return path.Key(text), true
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if found, ok := search(path.Key(key), fields[key], text, depth-1); ok {
			return found, true
		}
	}
	for i, item := range items {
		if found, ok := search(path.Index(i), item, text, depth-1); ok {
			return found, true
		}
	}
	return nil, false
}
