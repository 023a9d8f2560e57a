package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Document is one parsed YAML or JSON document, or a part of one, with its positions.
type Document struct {
	File string
	Root *yaml.Node
}

// Parse reads every document of a file and leaves out the empty ones. On an
// error, which is an [*Error], it also returns the documents that came before.
// It refuses a file that is past a limit, as [CheckLimits] does.
func Parse(file string, data []byte) ([]Document, error) {
	data = fromUTF16(data)
	if err := checkDocuments(file, data); err != nil {
		return nil, err
	}
	return parse(file, data, &meter{file: file})
}

// parse measures the documents if it is given a meter.
func parse(file string, data []byte, m *meter) (docs []Document, _ error) {
	for root, err := range roots(file, data) {
		if err == nil && m != nil {
			err = m.add(root, 0)
		}
		if err != nil {
			return docs, err
		}
		if doc := (Document{File: file, Root: root}); !doc.IsNull() {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

// roots parses one document at a time, and ends after an error.
func roots(file string, data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		loader, err := yaml.NewLoader(bytes.NewReader(jsonAsYAML(data)))
		for err == nil {
			root := new(yaml.Node)
			if err = loader.Load(root); err != nil {
				break
			}
			if root.Kind == yaml.DocumentNode && len(root.Content) > 0 {
				root = root.Content[0]
			}
			if !yield(root, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, syntaxError(file, data, err))
		}
	}
}

// fromUTF16 converts a text that starts with the byte order mark of UTF-16, so that its punctuation can be counted.
func fromUTF16(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte("\xff\xfe")) && !bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return text
}

func syntaxError(file string, data []byte, err error) *Error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Position{File: file}, err.Error()}
	}
	message := withoutText(load.Message)
	if load.ContextMsg != "" {
		message += " " + load.ContextMsg
	}
	if lines := bytes.SplitN(data, []byte("\n"), load.Mark.Line+1); load.Mark.Line > 0 && len(lines) >= load.Mark.Line {
		message = cmp.Or(hiddenCause(lines[max(load.Mark.Line-2, 0):load.Mark.Line]), message)
	}
	return &Error{Position{file, load.Mark.Line, load.Mark.Column}, message}
}

// withoutText rewords the messages of the YAML libraries that quote the file.
// A password without quotes may be read as an alias or a tag.
func withoutText(message string) string {
	switch {
	case strings.HasPrefix(message, "unknown anchor"), strings.HasPrefix(message, "anchor '"):
		return "an alias has no anchor; if the value starts with *, put it in quotes"
	case strings.HasSuffix(message, "YAML tag"), strings.HasPrefix(message, "cannot construct"):
		return "the tag is not valid; if the value starts with !, put it in quotes"
	}
	return message
}

// hiddenCause names what an editor does not show, in the line of a syntax error or the one before.
func hiddenCause(lines [][]byte) string {
	switch last := bytes.TrimLeft(lines[len(lines)-1], " "); {
	case bytes.HasPrefix(last, []byte("\t")):
		return "a tab indents this line; YAML allows only spaces"
	case bytes.HasPrefix(last, []byte("```")):
		return "a Markdown fence is not YAML; remove this line"
	case bytes.Contains(bytes.Join(lines, nil), []byte(":\u00a0")):
		return "a no-break space follows a colon, here or in the line before; YAML needs a plain space"
	}
	return ""
}

// Position says where the document, or this part of it, starts.
func (d Document) Position() Position {
	if d.Root == nil {
		return Position{File: d.File}
	}
	return Position{d.File, d.Root.Line, d.Root.Column}
}

func (d Document) at(node *yaml.Node) Document {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Document{File: d.File, Root: node}
}

func (d Document) is(kind yaml.Kind) bool { return d.Root != nil && d.Root.Kind == kind }

// IsMap reports whether the document is a mapping.
func (d Document) IsMap() bool { return d.is(yaml.MappingNode) }

// IsList reports whether the document is a list.
func (d Document) IsList() bool { return d.is(yaml.SequenceNode) }

// IsNull reports whether the document is absent, empty or null.
func (d Document) IsNull() bool {
	return d.Root == nil || d.is(yaml.ScalarNode) && d.Root.Style == 0 && isNullWord(d.Root.Value)
}

// Text returns a scalar as it is written, less its quotes: 010 gives "010".
func (d Document) Text() string {
	if !d.is(yaml.ScalarNode) {
		return ""
	}
	return d.Root.Value
}

// Items returns the items of a list.
func (d Document) Items() []Document {
	if !d.IsList() {
		return nil
	}
	items := make([]Document, len(d.Root.Content))
	for i, node := range d.Root.Content {
		items[i] = d.at(node)
	}
	return items
}

// Entry is one key of a mapping and its value.
type Entry struct {
	Key, Value Document
}

// Entries returns a mapping's entries with merge keys (<<) expanded. A key may
// come more than once, and then the last one counts.
func (d Document) Entries() []Entry {
	budget := maxMerges
	return d.appendEntries(nil, &budget)
}

// maxMerges ends the expansion of merge keys that multiply or refer to themselves.
// Reading such a document as a value reports it.
const maxMerges = 1000

func (d Document) appendEntries(entries []Entry, budget *int) []Entry {
	if !d.IsMap() {
		return entries
	}
	content := d.Root.Content
	for i := 0; i+1 < len(content); i += 2 {
		if isMergeKey(content[i]) {
			for _, merged := range d.at(content[i+1]).mergeSources() {
				if *budget--; *budget > 0 {
					entries = merged.appendEntries(entries, budget)
				}
			}
		}
	}
	for i := 0; i+1 < len(content); i += 2 {
		if !isMergeKey(content[i]) {
			entries = append(entries, Entry{d.at(content[i]), d.at(content[i+1])})
		}
	}
	return entries
}

func isMergeKey(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "<<" && (node.Style == 0 || node.Tag == "!!merge")
}

// mergeSources lists what the value of a merge key brings in, weakest first.
func (d Document) mergeSources() []Document {
	if !d.IsList() {
		return []Document{d}
	}
	sources := d.Items()
	slices.Reverse(sources)
	return sources
}
