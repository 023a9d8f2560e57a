package manifest

import (
	"bytes"
	"errors"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// Chunk is the text of one document of a stream, not yet parsed.
type Chunk struct {
	File string
	// Line is the number of lines before it.
	Line int
	Data []byte

	// column is the number of characters before it on its first line.
	column int
	// isJSON is set if kubectl reads it as JSON, which depends on what came before it.
	isJSON bool
}

// Item is one object of a stream, as kubectl reads it.
type Item struct {
	Object   Object
	Position Position
	// Repeats are the keys that one of its mappings has twice.
	Repeats []Repeat
	// Document gives the positions of its fields. The first call parses the text again.
	Document func() Document
}

// IgnoredError is text that kubectl passes over without a word, because it
// follows a complete document with no --- line between them.
type IgnoredError struct {
	Position Position
	// HasObject is set if the text names a kind, so that an object is never applied.
	HasObject bool
}

func (e *IgnoredError) Error() string {
	return e.Position.String() + ": kubectl ignores the text from here to the next --- line"
}

// Items reads the chunk with kubectl's decoder. It yields the items of a List,
// or of a kind such as PodList, and any other object as it is.
// An error is an [*Error] or an [*IgnoredError].
func (c Chunk) Items() iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		result, err := c.decode()
		if err != nil {
			yield(Item{}, c.inStream(err))
			return
		}
		document := sync.OnceValue(func() Document {
			if docs, _ := c.Parse(); len(docs) > 0 {
				return docs[0]
			}
			return placeholder(c.start())
		})
		if result.value != nil && !yieldItems(result.value, c.start(), document, result.repeats, yield) {
			return
		}
		if result.trailing {
			yield(Item{}, c.trailingText())
		}
	}
}

func (c Chunk) decode() (decoded, error) {
	if c.isJSON {
		return decodeJSON(c.File, c.Data)
	}
	text := c.text()
	start := 0
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("---")) && !isSeparatorLine(line) {
			return decoded{}, &Error{positionAt(c.File, text, start), "kubectl takes a line that starts with --- for a separator, and allows only a comment after it"}
		}
		start += len(line)
	}
	return decodeYAML(c.File, text)
}

// text gives what kubectl hands to its YAML decoder: no separator, and each line ended by a line feed.
func (c Chunk) text() []byte {
	text := c.Data
	if first, _, _ := bytes.Cut(text, []byte("\n")); c.Line > 0 && isSeparatorLine(first) {
		text = text[len(first):]
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	return text
}

// isSeparatorLine mirrors the YAMLReader of k8s.io/apimachinery.
func isSeparatorLine(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	if !ok {
		return false
	}
	rest = bytes.TrimSpace(rest)
	return len(rest) == 0 || rest[0] == '#'
}

func (c Chunk) start() Position { return c.shifted(firstContent(c.File, c.Data)) }

var kindKey = regexp.MustCompile(`(?m)(^|[{,])\s*"?kind"?:`)

func (c Chunk) trailingText() *IgnoredError {
	docs, err := c.Parse()
	if len(docs) > 1 {
		return &IgnoredError{docs[1].Position(), !docs[1].Field("kind").IsNull()}
	}
	located, ok := errors.AsType[*Error](err)
	if !ok {
		return &IgnoredError{Position: c.start()}
	}
	lines := bytes.SplitN(c.Data, []byte("\n"), located.Position.Line-c.Line)
	return &IgnoredError{located.Position, kindKey.Match(lines[len(lines)-1])}
}

// placeholder stands for a document whose fields have no known positions.
func placeholder(at Position) Document {
	return Document{at.File, &yaml.Node{Kind: yaml.MappingNode, Line: at.Line, Column: at.Column}}
}

func yieldItems(value any, at Position, document func() Document, repeats bool, yield func(Item, error) bool) bool {
	object, ok := value.(map[string]any)
	if !ok {
		return yield(Item{}, &Error{at, notAnObject})
	}
	itemKind, isList := strings.CutSuffix(Object(object).Kind(), "List")
	field, hasItems := object["items"]
	items, isSequence := field.([]any)
	if !isList || !hasItems || !isSequence && field != nil {
		item := Item{Object: object, Position: at, Document: document}
		if repeats {
			_, item.Repeats, _ = document().ObjectAndRepeats(Kubectl) // the decoder has had the say on errors
		}
		return yield(item, nil)
	}
	written := document().Field("items").Items()
	for i, item := range items {
		doc := placeholder(at)
		if i < len(written) {
			doc = written[i]
		}
		if !yieldItems(withType(item, Object(object).APIVersion(), itemKind), doc.Position(), func() Document { return doc }, repeats, yield) {
			return false
		}
	}
	return true
}

// withType gives an item that names no type that of its list, as kubectl does. The API server writes a PodList so.
func withType(item any, apiVersion, kind string) any {
	fields, ok := item.(map[string]any)
	if !ok || kind == "" || Object(fields).Kind() != "" || Object(fields).APIVersion() != "" {
		return item
	}
	fields = maps.Clone(fields)
	fields["apiVersion"], fields["kind"] = apiVersion, kind
	return fields
}

// Parse is like the function [Parse], with positions in the whole stream.
func (c Chunk) Parse() ([]Document, error) {
	docs, err := parse(c.File, c.text(), nil)
	if c.Line > 0 || c.column > 0 {
		for _, doc := range docs {
			c.shift(doc.Root)
		}
	}
	return docs, c.inStream(err)
}

func (c Chunk) shift(node *yaml.Node) {
	at := c.shifted(Position{Line: node.Line, Column: node.Column})
	node.Line, node.Column = at.Line, at.Column
	for _, child := range node.Content {
		c.shift(child)
	}
}

// shifted turns a position in the chunk into one in the stream.
func (c Chunk) shifted(at Position) Position {
	if at.Line == 1 && at.Column > 0 {
		at.Column += c.column
	}
	at.Line = max(at.Line, 1) + c.Line
	return at
}

func (c Chunk) inStream(err error) error {
	if located, ok := errors.AsType[*Error](err); ok {
		located.Position = c.shifted(located.Position)
	}
	return err
}
