package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/terminal"
)

// Encoder lays out block YAML for people, with keys sorted. A fleet repeats few
// strings many times, so the YAML library is asked how to spell each only once,
// which makes it several times faster than [Object.YAML]. It is safe for concurrent use.
type Encoder struct {
	spellings memo.Recent[string, string]
	layout    Layout
}

// Layout says where the items of a list stand below its key.
type Layout int

const (
	// FlushLists is how kubectl and flux build print.
	FlushLists Layout = iota
	// IndentedLists is how most people write.
	IndentedLists
)

// NewEncoder returns an encoder.
func NewEncoder(layout Layout) *Encoder {
	const remembered = 1 << 15
	return &Encoder{memo.Recent[string, string]{Limit: remembered}, layout}
}

// Append appends a mapping or a list that is not empty, as one document.
func (e *Encoder) Append(buf []byte, value any) []byte { return e.block(buf, value, 0) }

// block appends the lines of a mapping or list. The first line is already indented.
func (e *Encoder) block(buf []byte, value any, indent int) []byte {
	if list, ok := value.([]any); ok {
		for i, item := range list {
			buf = append(pad(buf, min(i, 1)*indent), '-')
			if isBlock(item) {
				buf = e.block(append(buf, ' '), item, indent+2)
			} else {
				buf = e.scalar(buf, item, indent)
			}
		}
		return buf
	}
	fields, _ := value.(map[string]any)
	keys := make([]string, 0, 16)
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for i, key := range keys {
		buf = e.key(pad(buf, min(i, 1)*indent), key, indent)
		if item := fields[key]; isBlock(item) {
			below := indent + 2
			if _, isList := item.([]any); isList && e.layout == FlushLists {
				below = indent
			}
			buf = e.block(pad(append(buf, '\n'), below), item, below)
		} else {
			buf = e.scalar(buf, item, indent)
		}
	}
	return buf
}

func isBlock(value any) bool {
	list, _ := value.([]any)
	fields, _ := value.(map[string]any)
	return len(list)+len(fields) > 0
}

func pad(buf []byte, n int) []byte {
	for range n {
		buf = append(buf, ' ')
	}
	return buf
}

// maxImplicitKey is how far YAML lets a colon stand from the start of its key.
const maxImplicitKey = 1024

// key appends a key and its colon. A long one takes the explicit form, "? key", with the colon on the next line.
func (e *Encoder) key(buf []byte, key string, indent int) []byte {
	spelling := e.spell(key)
	if key == "<<" || strings.Contains(spelling, "\n") {
		spelling = quote(key)
	}
	if len(spelling) < maxImplicitKey {
		return append(append(buf, spelling...), ':')
	}
	buf = append(append(append(buf, "? "...), spelling...), '\n')
	return append(pad(buf, indent), ':')
}

// scalar appends a space, a value that is no block, and the end of the line.
func (e *Encoder) scalar(buf []byte, value any, indent int) []byte {
	var text string
	switch value := value.(type) {
	case string:
		text = e.spell(value)
	case bool:
		text = strconv.FormatBool(value)
	case nil:
		text = "null"
	case []any:
		text = "[]"
	case map[string]any:
		text = "{}"
	default:
		text = fmt.Sprint(value)
	}
	buf = append(buf, ' ')
	first := true
	for line := range strings.Lines(text) {
		if !first && line != "\n" {
			buf = pad(buf, indent)
		}
		buf, first = append(buf, line...), false
	}
	return append(buf, '\n')
}

// spell gives a string as the value of a key at the left margin, without the last line break.
func (e *Encoder) spell(text string) string {
	if isWord(text) {
		return text
	}
	return e.spellings.Get(text, func() string {
		// A block that ends in blank lines or has Unicode's line breaks would not survive being indented.
		encoded, err := Object{"k": text}.YAML()
		if err != nil || text == "\n" || strings.HasSuffix(text, "\n\n") || strings.ContainsAny(text, "\u0085\u2028\u2029") {
			return terminal.Escape(strconv.QuoteToASCII(text))
		}
		spelling := string(encoded[len("k: ") : len(encoded)-1])
		if !terminal.IsText(spelling) {
			return quote(text)
		}
		return spelling
	})
}

// quote gives one line that a terminal or a CI log takes for text. YAML reads the escapes of both functions.
func quote(text string) string { return terminal.Escape(strconv.Quote(text)) }

// isWord reports whether text is a name that no version of YAML reads as anything but a string.
func isWord(text string) bool {
	for i := range len(text) {
		c := text[i]
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && (i == 0 || (c < '-' || c > '9') && c != '_') {
			return false
		}
	}
	const longestKeyword = len("false")
	return len(text) > longestKeyword || text != "" && Kubectl.Plain(text) == text
}
