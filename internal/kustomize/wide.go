package kustomize

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/keelson/keelson/pkg/manifest"
)

// The library compares each key of a mapping with all others. So a wide mapping
// among a release's values, or a ConfigMap's or Secret's data, loses the entries
// that no edit can reach. One marker entry stands for them until they are put back.
const (
	wideKeys     = 256
	wideDocument = 2000 // entries, from which a document is searched for wide mappings
	entriesMark  = "keelson-entries-"
)

// narrowed maps each marker to the entries that it stands for.
type narrowed map[string]map[string]any

// narrower takes entries out of the files of one bundle.
type narrower struct {
	taken narrowed
	// reached has the keys that an edit may touch, and searched those that one looks for at any depth.
	reached  map[string]bool
	searched []string
}

// cutEntries narrows the files, unless an edit could read or move entries without naming their keys.
func (b *Bundle) cutEntries(files map[string][]byte, isResource map[string]bool) narrowed {
	var large []string
	for name, data := range files {
		if isResource[name] && countEntries(data) >= wideDocument {
			large = append(large, name)
		}
	}
	if len(large) == 0 {
		return nil
	}
	n := &narrower{taken: narrowed{}, reached: map[string]bool{}}
	for _, edits := range b.edits() {
		if slices.ContainsFunc(edits, func(e *edit) bool { return !n.note(e) }) {
			return nil
		}
	}
	for _, name := range large {
		files[name] = n.cutFile(files[name])
	}
	return n.taken
}

// note adds what an edit can reach, and reports whether that is known.
func (n *narrower) note(e *edit) bool {
	if args, _ := e.generator(); e.malformed || args != nil && merges(args) || e.list == settings && e.layer.hasLabelFields() {
		return false
	}
	if e.list == images {
		n.searched = []string{"containers", "initContainers"}
	}
	for _, doc := range e.patch {
		words, plain := wordsOf(doc.Root, nil)
		if !plain || slices.ContainsFunc(doc.Items(), func(operation manifest.Document) bool { return !operation.Field("from").IsNull() }) {
			return false
		}
		for _, word := range words {
			for _, key := range append(pointerKeys(word), word) {
				n.reached[key] = true
			}
		}
	}
	return true
}

// cutFile narrows each large document of a file.
func (n *narrower) cutFile(data []byte) (out []byte) {
	for body, separator := range pieces(data) {
		if countEntries(body) >= wideDocument {
			body = n.cutDocument(body)
		}
		out = append(append(out, body...), separator...)
	}
	return out
}

// cutDocument returns the text itself unless the rest of it can be written again exactly as it reads.
func (n *narrower) cutDocument(text []byte) []byte {
	var doc yaml.Node
	if yaml.Unmarshal(text, &doc) != nil || len(doc.Content) == 0 || hasAnchor(&doc) || bytes.IndexByte(text, 0) >= 0 {
		return text
	}
	root, before := yaml.NewRNode(&doc), len(n.taken)
	for _, keys := range dataFields(root.GetKind()) {
		if node, _ := root.Pipe(yaml.Lookup(keys...)); node != nil {
			n.cutBelow(node.YNode(), sha256.Sum256(text))
		}
	}
	// The library adds a hash of the data to the name of an object that asks for one in an annotation.
	if len(n.taken) == before || strings.Contains(asJSON(root.GetAnnotations()), konfig.ConfigAnnoDomain) {
		return text
	}
	if rest, exact := encodeExactly(doc.Content[0]); exact {
		return rest
	}
	return text
}

// dataFields gives the fields of a kind that the library has no rules for.
func dataFields(kind string) [][]string {
	switch kind {
	case "HelmRelease":
		return [][]string{{"spec", "values"}}
	case "ConfigMap", "Secret":
		return [][]string{{"data"}, {"stringData"}}
	}
	return nil
}

func (n *narrower) cutBelow(node *yaml.Node, document manifest.Digest) {
	if node.Kind == yaml.MappingNode && len(node.Content) >= 2*wideKeys {
		n.cutMapping(node, fmt.Sprintf("%s%.8x-%d", entriesMark, document, len(n.taken)))
	}
	for _, child := range node.Content {
		n.cutBelow(child, document)
	}
}

func (n *narrower) cutMapping(node *yaml.Node, marker string) {
	kept := []*yaml.Node{yaml.NewStringRNode(marker).YNode(), yaml.NewStringRNode("withheld").YNode()}
	taken, seen := map[string]any{}, map[string]bool{}
	for entry := range slices.Chunk(node.Content, 2) {
		key := entry[0].Value
		if entry[0].Tag != yaml.NodeTagString || seen[key] {
			return
		}
		seen[key] = true
		pair := &yaml.Node{Kind: yaml.MappingNode, Content: entry}
		value, plain := PlainValue(pair)
		if fields, _ := value.(map[string]any); plain && !n.reached[key] && !n.isSearched(pair) && survivesPatches(fields) {
			taken[key] = fields[key]
		} else {
			kept = append(kept, entry...)
		}
	}
	node.Content, n.taken[marker] = kept, taken
}

func (n *narrower) isSearched(node *yaml.Node) bool {
	return slices.Contains(n.searched, node.Value) || node.Value == directive || slices.ContainsFunc(node.Content, n.isSearched)
}

// restore puts the entries back in place of their markers.
func (n narrowed) restore(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n.restore(item)
		}
	case map[string]any:
		var markers []string
		for key, item := range value {
			n.restore(item)
			if n[key] != nil {
				markers = append(markers, key)
			}
		}
		for _, marker := range markers {
			delete(value, marker)
			maps.Copy(value, n[marker])
		}
	}
}
