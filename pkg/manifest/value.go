package manifest

import (
	"fmt"
	"math"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// maxRepeats is how many repeated keys of one document are reported.
const maxRepeats = 100

const notAnObject = "expected an object with keys such as apiVersion and kind"

// Value reads the document as JSON data. A whole float becomes an integer, as
// it does on its way through JSON. The error is an [*Error].
func (d Document) Value(reading Reading) (any, error) {
	if d.Root == nil {
		return nil, nil
	}
	return (&reader{file: d.File, reading: reading}).value(d.Root, 0)
}

// Object is like [Document.Value], for a document that must be a mapping.
func (d Document) Object(reading Reading) (Object, error) {
	object, _, err := d.ObjectAndRepeats(reading)
	return object, err
}

// Repeat is a key that one mapping has twice. The later value counts.
type Repeat struct {
	Key            string
	Earlier, Later Position
}

// ObjectAndRepeats is like [Document.Object], and also reports repeated keys.
func (d Document) ObjectAndRepeats(reading Reading) (Object, []Repeat, error) {
	if !d.IsMap() {
		return nil, nil, &Error{d.Position(), notAnObject}
	}
	r := reader{file: d.File, reading: reading}
	fields, err := r.mapping(d.Root, 0)
	return fields, r.repeats, err
}

type reader struct {
	file    string
	reading Reading
	alias   *yaml.Node // the outermost alias being expanded
	added   int        // bytes that aliases have added
	repeats []Repeat
}

func (r *reader) fail(node *yaml.Node, format string, args ...any) error {
	return errorAt(r.file, node, format, args...)
}

func (r *reader) value(node *yaml.Node, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, r.fail(node, "nested more than %d levels deep, or an anchor contains itself", MaxDepth)
	}
	if r.alias != nil {
		if r.added += nodeBytes + len(node.Value); r.added > MaxAliasBytes {
			return nil, r.fail(r.alias, "aliases expand to more than %d MiB", MaxAliasBytes>>20)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		if r.alias == nil {
			r.alias = node
			defer func() { r.alias = nil }()
		}
		return r.value(node.Alias, depth)
	case yaml.MappingNode:
		return r.mapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = r.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		return r.scalar(node)
	}
}

func (r *reader) scalar(node *yaml.Node) (any, error) {
	value, err := r.reading.scalar(node)
	if err != nil {
		return nil, r.fail(node, "%v", err)
	}
	if f, ok := value.(float64); ok {
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return nil, r.fail(node, "%s is a number that JSON cannot hold; put it in quotes", node.Value)
		}
		return throughJSON(f), nil
	}
	return value, nil
}

func (r *reader) mapping(node *yaml.Node, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	merges := false
	for i := 0; i+1 < len(node.Content); i += 2 {
		value, err := r.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if isMergeKey(node.Content[i]) {
			if !r.merge(fields, value) {
				return nil, r.fail(node.Content[i], "<< needs a mapping or a list of mappings")
			}
			merges = true
			continue
		}
		key, err := r.key(node.Content[i])
		if err != nil {
			return nil, err
		}
		fields[key] = value
	}
	if (merges || len(fields) < len(node.Content)/2) && r.alias == nil {
		r.findRepeats(node)
	}
	return fields, nil
}

func (r *reader) findRepeats(mapping *yaml.Node) {
	seen := map[string]Position{}
	for i := 0; i < len(mapping.Content) && len(r.repeats) < maxRepeats; i += 2 {
		node := mapping.Content[i]
		key, _ := r.key(node) // it has been read once
		at := Position{r.file, node.Line, node.Column}
		if earlier, ok := seen[key]; ok && !isMergeKey(node) {
			r.repeats = append(r.repeats, Repeat{key, earlier, at})
		}
		seen[key] = at
	}
}

// merge applies a merge key. kubectl lets it replace keys written above it; the others do not.
func (r *reader) merge(fields map[string]any, value any) bool {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	merged := map[string]bool{}
	for _, source := range sources {
		entries, ok := source.(map[string]any)
		if !ok {
			return false
		}
		for key, value := range entries {
			if _, written := fields[key]; !written || r.reading == Kubectl && !merged[key] {
				fields[key], merged[key] = value, true
			}
		}
	}
	return true
}

// key gives a mapping key as JSON has it. To kubectl the key on is "true".
func (r *reader) key(node *yaml.Node) (string, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind != yaml.ScalarNode {
		return "", r.fail(node, "a key must be a plain value; is this an unrendered {{ template }}?")
	}
	if r.reading != Kubectl || node.Style != 0 {
		return node.Value, nil
	}
	switch key := r.reading.Plain(node.Value).(type) {
	case nil:
		return "", r.fail(node, "a key cannot be null; put it in quotes")
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	case string:
		return node.Value, nil
	default:
		return fmt.Sprint(key), nil
	}
}
