package kustomize

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/keelson/keelson/pkg/manifest"
)

// toObject gives what Flux gets from a built node. The library writes the node as
// YAML, reads that, and writes JSON, which has effects of its own on dates, odd
// numbers and some blocks. A node with none of those is read directly.
func toObject(node *yaml.RNode) (manifest.Object, error) {
	if value, ok := PlainValue(node.YNode()); ok {
		object, _ := value.(map[string]any)
		return object, nil
	}
	return throughText(node)
}

func throughText(node *yaml.RNode) (object manifest.Object, err error) {
	data, err := node.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	err = json.Unmarshal(data, &fields)
	return fields, err
}

// encodeExactly writes a node as a document, and reports whether that reads as the same node.
func encodeExactly(node *yaml.Node) ([]byte, bool) {
	var again yaml.Node
	text, err := yaml.Marshal(node)
	return text, err == nil && yaml.Unmarshal(text, &again) == nil && len(again.Content) == 1 && sameNode(node, again.Content[0])
}

func sameNode(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Style == b.Style && a.Tag == b.Tag && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameNode)
}

// PlainValue reads a node directly. It reports false for anything that could come out of text otherwise than it went in.
func PlainValue(node *yaml.Node) (any, bool) { return plainValue(node, false) }

func plainValue(node *yaml.Node, inFlow bool) (any, bool) {
	inFlow = inFlow || node.Style&yaml.FlowStyle != 0
	switch {
	case node.Style&yaml.TaggedStyle != 0:
		return nil, false
	case node.Kind == yaml.ScalarNode && inFlow && node.Value == "" && node.Tag != yaml.NodeTagString:
		return nil, false // it is written as ''
	case node.Kind == yaml.ScalarNode:
		return plainScalar(node)
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var ok bool
			if list[i], ok = plainValue(item, inFlow); !ok {
				return nil, false
			}
		}
		return list, true
	case node.Kind != yaml.MappingNode:
		return nil, false
	}
	fields := make(map[string]any, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, _ := plainValue(node.Content[i], inFlow)
		name, isText := key.(string)
		value, ok := plainValue(node.Content[i+1], inFlow)
		if !isText || !ok || name == "<<" || node.Content[i].Tag == "!!timestamp" {
			return nil, false
		}
		fields[name] = value
	}
	return fields, 2*len(fields) == len(node.Content) // else a key is repeated
}

// foldsBack reports whether the library's folded style keeps a text: one line that starts with no space.
func foldsBack(text string) bool {
	return !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") && strings.TrimLeft(text, " \t") == text
}

func plainScalar(node *yaml.Node) (any, bool) {
	text := node.Value
	if node.Tag == yaml.NodeTagString {
		block := strings.Contains(text, "\n")
		odd := node.Style&yaml.FoldedStyle != 0 && !foldsBack(text) || block && strings.TrimLeft(text, " \t\n") != text ||
			!utf8.ValidString(text) || strings.ContainsAny(text, "\r\u0085\u2028\u2029")
		return text, !odd
	}
	if node.Style != 0 {
		return nil, false
	}
	switch value := manifest.Kustomize.Plain(text).(type) {
	case nil:
		return nil, node.Tag == yaml.NodeTagNull
	case float64: // a whole number comes out of JSON as an integer
		return value, node.Tag == yaml.NodeTagFloat && value != math.Trunc(value) && !math.IsNaN(value)
	case bool:
		return value, node.Tag == yaml.NodeTagBool
	case int64:
		return value, node.Tag == yaml.NodeTagInt
	case string:
		// The library leaves the tag off many strings that it writes itself. Only a date starts with a digit and is no string.
		return value, node.Tag == "" && 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z' && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
	}
	return nil, false
}
