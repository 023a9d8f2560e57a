package manifest

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Objects returns the items of a List, or of a kind such as PodList, and any
// other document as it is. Lists within lists are opened too. A List whose
// aliases are past the limits stays closed, so that reading it reports that.
func (d Document) Objects() []Document {
	if d.isObjectList() && hasAlias(d.Root) {
		if _, err := d.Value(Kubectl); err != nil {
			return []Document{d}
		}
	}
	return d.appendObjects(nil)
}

func (d Document) appendObjects(objects []Document) []Document {
	if !d.isObjectList() {
		return append(objects, d)
	}
	for _, item := range d.Field("items").Items() {
		objects = item.appendObjects(objects)
	}
	return objects
}

func (d Document) isObjectList() bool {
	if !strings.HasSuffix(d.Field("kind").Text(), "List") {
		return false
	}
	items := d.Field("items")
	return items.IsList() || items.Root != nil && items.IsNull()
}

// cutItems gives each item of a List in block style as a document, at its own
// line and column. For any other text it gives the chunk itself.
func (c Chunk) cutItems() []Chunk {
	var items []Chunk
	var envelope, dash []byte
	inItems, number := false, c.Line
	for line := range bytes.Lines(c.Data) {
		content := bytes.TrimSpace(line)
		if inItems && dash == nil && (bytes.HasPrefix(content, []byte("- ")) || string(content) == "-") {
			dash = line[:bytes.IndexByte(line, '-')+1]
		}
		switch rest, isItem := bytes.CutPrefix(line, dash); {
		case inItems && dash != nil && isItem && (len(rest) == 0 || rest[0] <= ' '):
			items = append(items, Chunk{File: c.File, Line: number, Data: append(bytes.Repeat([]byte(" "), len(dash)), rest...)})
		case inItems && dash != nil && (line[0] <= ' ' || line[0] == '#'):
			items[len(items)-1].Data = append(items[len(items)-1].Data, line...)
		default:
			if len(content) > 0 && content[0] != '#' {
				inItems = dash == nil && bytes.HasPrefix(line, []byte("items:"))
			}
			envelope = append(envelope, line...)
		}
		number++
	}
	docs, err := Parse(c.File, envelope)
	if err != nil || len(docs) != 1 || !docs[0].isObjectList() || !docs[0].Field("items").IsNull() {
		return []Chunk{c}
	}
	return items
}

func hasAlias(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || slices.ContainsFunc(node.Content, hasAlias)
}
