package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"
	kyaml "sigs.k8s.io/yaml"
)

// Decode reads the first document of a YAML text with the decoder that kubectl,
// Helm and Flux's substitution share, and gives it as JSON data. That decoder's
// grammar is narrower than [Parse]'s: it refuses "a\/b", for example.
// The error is an [*Error], also for a text past a limit.
func Decode(file string, data []byte) (any, error) {
	data = fromUTF16(data)
	if err := checkDocuments(file, data); err != nil {
		return nil, err
	}
	result, err := decodeYAML(file, data)
	return result.value, err
}

// decoded is a document's value, and what else the decoder noticed.
type decoded struct {
	value any
	// repeats is set if a mapping may have a key twice.
	repeats bool
	// trailing is set if text follows the document.
	trailing bool
}

var errTooLarge = errors.New("the document nests too deeply, or its aliases add too much")

func decodeYAML(file string, data []byte) (decoded, error) {
	result, err := decodeWith(data, true)
	if _, repeats := errors.AsType[*yamlv2.TypeError](err); repeats {
		result, err = decodeWith(data, false)
		result.repeats = true
	}
	if err != nil {
		return decoded{}, locate(file, data, err)
	}
	return result, nil
}

// decodeWith spares the decoder's detour through JSON text, unless that would change something.
func decodeWith(data []byte, strict bool) (result decoded, err error) {
	decoder := yamlv2.NewDecoder(bytes.NewReader(data))
	decoder.SetStrict(strict)
	var raw any
	if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
		return result, nil
	} else if err != nil {
		return result, err
	}
	result.trailing = !errors.Is(decoder.Decode(new(struct{})), io.EOF)
	c := newConverter(data)
	switch result.value = c.convert(raw, 0); {
	case c.budget < 0:
		return result, errTooLarge
	case !c.inexact:
		return result, nil
	}
	text, err := kyaml.YAMLToJSON(data)
	if err != nil {
		return result, err
	}
	result.value, result.repeats = nil, true // 1 and "1" are one key in JSON
	return result, kjson.UnmarshalCaseSensitivePreserveInts(text, &result.value)
}

func decodeJSON(file string, data []byte) (result decoded, err error) {
	repeats, err := kjson.UnmarshalStrict(data, &result.value, kjson.DisallowDuplicateFields)
	if isSyntax, offset := kjson.SyntaxErrorOffset(err); isSyntax {
		return decoded{}, &Error{positionAt(file, data, max(int(offset)-1, 0)), "not valid JSON: " + err.Error()}
	} else if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return decoded{}, &Error{firstContent(file, data), "a number is too large for JSON; put it in quotes"}
	}
	c := newConverter(data)
	if result.value = c.convert(result.value, 0); c.budget < 0 {
		err = errTooLarge
	}
	if err != nil {
		return decoded{}, locate(file, data, err)
	}
	result.repeats = len(repeats) > 0
	return result, nil
}

// converter turns a decoder's values into those of an [Object].
type converter struct {
	// budget is how many more bytes the values may hold. It is negative once they are past a limit.
	budget int
	// inexact is set if JSON would change or refuse a key or a value.
	inexact bool
}

func newConverter(data []byte) *converter {
	const growth = 3 // an escape or a replaced byte is at most this much longer than its text
	return &converter{budget: growth*len(data) + MaxAliasBytes}
}

func (c *converter) convert(value any, depth int) any {
	if depth > MaxDepth {
		c.budget = -1
		return nil
	}
	switch typed := value.(type) {
	case string:
		c.text(typed)
	case int:
		return int64(typed)
	case uint64:
		return float64(typed)
	case float64:
		c.inexact = c.inexact || math.IsNaN(typed) || math.IsInf(typed, 0)
		return throughJSON(typed)
	case []any:
		for i, item := range typed {
			typed[i] = c.convert(item, depth+1)
		}
	case map[string]any:
		for key, item := range typed {
			typed[key] = c.convert(item, depth+1)
		}
	case map[any]any:
		fields := make(map[string]any, len(typed))
		for key, item := range typed {
			name, isText := key.(string)
			c.inexact = c.inexact || !isText
			c.text(name)
			fields[name] = c.convert(item, depth+1)
		}
		return fields
	}
	return value
}

func (c *converter) text(text string) {
	if c.budget -= len(text); c.budget >= 0 && !utf8.ValidString(text) {
		c.inexact = true
	}
}

// throughJSON gives a whole float as an integer, as it comes back from JSON text.
func throughJSON(f float64) any {
	if f == math.Trunc(f) {
		if i, err := strconv.ParseInt(strconv.FormatFloat(f, 'f', -1, 64), 10, 64); err == nil {
			return i
		}
	}
	return f
}

// The decoder's errors are only text. It counts lines from 0 in those of its parser, and from 1 in those of its scanner.
var (
	decoderError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*?)(?: ` + "`" + `|: |\n|$)`) // a value may follow the cause
	parserError  = regexp.MustCompile(`^did not find expected (?:',|'-|key|node|<)`)
)

// locate says where and why the decoder refuses a text. The parser that keeps
// positions has the better message, if it refuses the text too.
func locate(file string, data []byte, refusal error) error {
	docs, err := parse(file, data, &meter{file: file})
	if len(docs) > 0 {
		_, err = docs[0].Value(Kubectl)
	}
	if err != nil {
		return err
	}
	match := decoderError.FindStringSubmatch(refusal.Error())
	number, _ := strconv.Atoi(match[1]) // it leaves out the first line
	if parserError.MatchString(match[2]) {
		number++
	}
	at, lines := firstContent(file, data), bytes.SplitN(data, []byte("\n"), number+1)
	cause := ""
	if number > 0 && number <= len(lines) {
		at, cause = Position{File: file, Line: number}, narrowerGrammar(lines[number-1])
	}
	return &Error{at, "Kubernetes' YAML decoder refuses this: " + cmp.Or(cause, withoutText(match[2]))}
}

var (
	oddAnchor      = regexp.MustCompile(`(^|[\s\[{,])[&*][\w-]*[^\w\s,\]}-]`)
	questionInFlow = regexp.MustCompile(`(^|[\[{,]|: )[^"',]*\?`)
)

// narrowerGrammar names what a line has that YAML 1.2 allows and the decoder does not.
func narrowerGrammar(line []byte) string {
	switch text := string(line); {
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		return "a tab starts this line; remove it"
	case strings.Contains(text, `\/`):
		return `\/ is not an escape; write /`
	case oddAnchor.MatchString(text):
		return "the name of an anchor may have only letters, digits, - and _"
	case questionInFlow.MatchString(text):
		return "between { } or [ ], a value with ? needs quotes"
	}
	return ""
}

// firstContent says where the first line stands that is not blank, a comment or a separator.
func firstContent(file string, data []byte) Position {
	at := Position{File: file}
	for line := range bytes.Lines(data) {
		at.Line++
		content := bytes.TrimLeft(line, " \t\r\n")
		if len(content) > 0 && content[0] != '#' && !isSeparatorLine(line) {
			at.Column = 1 + len(line) - len(content)
			return at
		}
	}
	return Position{file, 1, 1}
}

func positionAt(file string, data []byte, offset int) Position {
	before := data[:min(offset, len(data))]
	return Position{file, 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])}
}
