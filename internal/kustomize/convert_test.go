package kustomize

import (
	"reflect"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Reading a node directly must give what the library's way through text gives.
func FuzzDirectReading(f *testing.F) {
	for _, text := range []string{
		"a: [1, true, yes, '1', 0x10, 010, b c]", "a: 2024-05-01", "a: 1.10", "a: |\n  b\n   c\n", "a: >\n  b\n   c\n",
		"a: |2\n    b\n", "a: 1\na: 2", "80: a", "a: !!str 1", "a: {b: , c: ~}", "a: \"\\n b\" # c", "a: 9007199254740993",
		"2001-01-01: a", "a:\nb: [1.5, 1e3, .inf, null]", "a: >\n  b\n  c\n", "a: >+\n  b\n\n",
	} {
		f.Add(text, "2024-05-01")
		f.Add(text, "no")
	}
	f.Fuzz(func(t *testing.T, text, written string) {
		node, err := yaml.Parse(text)
		if err != nil || node.YNode() == nil || node.YNode().Kind != yaml.MappingNode {
			return
		}
		node.YNode().Content = append(node.YNode().Content, yaml.NewScalarRNode("written").YNode(), yaml.NewScalarRNode(written).YNode())
		if got, ok := PlainValue(node.YNode()); ok {
			if want, err := throughText(node); err != nil || !reflect.DeepEqual(got, map[string]any(want)) {
				t.Errorf("got %#v, want %#v, %v", got, want, err)
			}
		}
	})
}
