package manifest

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on what is read, far above what an API server stores (about 1.5 MiB for an object).
const (
	// MaxDocumentBytes is the size of one document.
	MaxDocumentBytes = 32 << 20
	// MaxEntries is the number of keys and list items in one document, estimated from its punctuation.
	MaxEntries = 600_000
	// MaxDepth is how deeply mappings and lists may nest.
	MaxDepth = 500
	// MaxAliasBytes is how much data aliases may add to a document, or to a file that is read whole.
	MaxAliasBytes = 32 << 20
	// MaxValues is the number of keys and values in a file that is read whole, with its aliases expanded.
	MaxValues = 1_000_000
)

// nodeBytes is what one more value costs in memory, roughly.
const nodeBytes = 32

// CheckLimits returns an [*Error] if YAML or JSON text is past a limit of this
// package. Call it before another library parses the text: their trees take
// hundreds of times its size, and they expand aliases without a bound.
// Syntax errors are left to that library, except in a text that is too large to
// hand on unmeasured. Ordinary text is not parsed, so the call is cheap.
func CheckLimits(file string, data []byte) error {
	_, err := AliasBytes(file, data)
	return err
}

// AliasBytes is like [CheckLimits], and also says how much data the text's aliases add to it.
func AliasBytes(file string, data []byte) (int, error) {
	data = fromUTF16(data)
	size := estimate(data)
	large := size.entries > MaxValues/3 || size.depth > MaxDepth || len(data) > MaxDocumentBytes
	if !large && !size.aliases {
		return 0, nil
	}
	if err := checkDocuments(file, data); err != nil {
		return 0, err
	}
	m := meter{file: file}
	for root, err := range roots(file, data) {
		if err == nil {
			err = m.add(root, 0)
		} else if !large {
			break
		}
		if err != nil {
			return 0, err
		}
	}
	return m.added, nil
}

// checkDocuments applies the limits that need no parser to each document of a file.
func checkDocuments(file string, data []byte) error {
	if len(data) <= MaxEntries {
		return nil
	}
	for chunk := range cutDocuments(file, bytes.NewReader(data)) { // reading memory does not fail
		if err := chunk.checkLimits(); err != nil {
			return err
		}
	}
	return nil
}

// checkLimits runs before the parser, whose tree takes up to a hundred times the text's size.
func (c Chunk) checkLimits() error {
	const advice = "; if it is a List, give its items as separate documents"
	at := Position{c.File, c.Line + 1, 1}
	switch {
	case len(c.Data) > MaxDocumentBytes:
		return &Error{at, fmt.Sprintf("the document is larger than %d MiB%s", MaxDocumentBytes>>20, advice)}
	case len(c.Data) > MaxEntries && estimate(c.Data).entries > MaxEntries:
		return &Error{at, fmt.Sprintf("the document has more than %d keys and items%s", MaxEntries, advice)}
	}
	return nil
}

// roughSize is what punctuation tells of a text. Punctuation in strings and comments counts too.
type roughSize struct {
	entries, depth int
	// aliases is set if the text may have an anchor and an alias.
	aliases bool
}

var isPunctuation = [256]bool{',': true, '[': true, '{': true, ']': true, '}': true, ':': true, '-': true, '?': true, '\n': true}

func estimate(data []byte) roughSize {
	size := roughSize{aliases: mayHaveAlias(data)}
	brackets, onLine := 0, 0 // "- - - a" nests as "[[[a]]]" does
	for i, c := range data {
		if !isPunctuation[c] {
			continue
		}
		switch c {
		case '\n':
			onLine = 0
		case ']', '}':
			brackets = max(brackets-1, 0)
		case '[', '{':
			brackets++
			size.entries++
		case ',':
			size.entries++
		default:
			if i+1 == len(data) || isSeparator(data[i+1]) {
				size.entries++
				if c != ':' {
					onLine++
				}
			}
		}
		size.depth = max(size.depth, brackets+onLine)
	}
	return size
}

// isSeparator reports whether c can start white space or a line break, those of Unicode included.
func isSeparator(c byte) bool { return c <= ' ' || c == 0xC2 || c == 0xE2 }

func mayHaveAlias(data []byte) bool { return startsToken(data, '&') && startsToken(data, '*') }

// startsToken reports whether an indicator stands where it could start an anchor or an alias.
func startsToken(data []byte, indicator byte) bool {
	for at := 0; ; at++ {
		next := bytes.IndexByte(data[at:], indicator)
		if at += next; next < 0 || at+1 == len(data) {
			return false
		}
		before, after := data[max(at-1, 0)], data[at+1]
		if (at == 0 || before <= ' ' || before >= 0x80 || strings.IndexByte("[{,:?", before) >= 0) &&
			after > ' ' && after != indicator {
			return true
		}
	}
}

// meter adds up the documents of one file, as they would be with their aliases expanded.
type meter struct {
	file          string
	values, added int
	alias         *yaml.Node // the outermost alias being expanded
}

func (m *meter) add(node *yaml.Node, depth int) error {
	if node.Kind == yaml.AliasNode {
		if m.alias == nil {
			m.alias = node
			defer func() { m.alias = nil }()
		}
		node = node.Alias
	}
	m.values++
	at := node
	if m.alias != nil {
		m.added, at = m.added+nodeBytes+len(node.Value), m.alias
	}
	switch {
	case depth > MaxDepth:
		return errorAt(m.file, node, "nested more than %d levels deep, or an anchor contains itself", MaxDepth)
	case m.added > MaxAliasBytes:
		return errorAt(m.file, at, "aliases expand to more than %d MiB", MaxAliasBytes>>20)
	case m.values > MaxValues && m.alias != nil:
		return errorAt(m.file, at, "aliases expand the file to more than %d keys and values", MaxValues)
	case m.values > MaxValues:
		return errorAt(m.file, at, "the file has more than %d keys and values; split it", MaxValues)
	}
	for _, child := range node.Content {
		if err := m.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func errorAt(file string, node *yaml.Node, format string, args ...any) error {
	return &Error{Position{file, node.Line, node.Column}, fmt.Sprintf(format, args...)}
}
