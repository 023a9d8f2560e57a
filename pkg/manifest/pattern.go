package manifest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxPatternSteps is the length of the longest pattern that [ParsePattern] reads.
const MaxPatternSteps = 32

// Pattern names fields as a person does. Unlike a [Path], it can pick list
// entries by a key, or all of them.
type Pattern []Selector

// SelectorKind says how a [Selector] picks.
type SelectorKind int

// The ways to pick, with their spelling.
const (
	ByKey   SelectorKind = iota // a.b, ["a.b/c"]
	ByIndex                     // [3]
	ByValue                     // [name=app]
	Every                       // [*]
)

// Selector is one step of a [Pattern].
type Selector struct {
	Kind SelectorKind
	// Key is a mapping's key or, with [ByValue], the field of the entry to compare.
	Key   string
	Value string
	Index int
}

// ParsePattern reads text such as spec.containers[name=app].env[*].value or
// metadata.labels["app.kubernetes.io/name"]. Quotes of either kind protect
// dots, brackets and equals signs; there is no escape character.
func ParsePattern(text string) (Pattern, error) {
	pattern, rest, err := readPattern(text, ".[")
	if err == nil && rest != "" {
		err = fmt.Errorf("unexpected %q", rest)
	}
	if err != nil {
		return nil, fmt.Errorf("bad field path %q: %w", text, err)
	}
	return pattern, nil
}

// CutPattern reads PATTERN=VALUE. Its errors never repeat the value.
func CutPattern(text string) (pattern Pattern, value string, err error) {
	pattern, rest, err := readPattern(text, ".[=")
	if err == nil && rest == "" {
		err = errors.New("expected PATH=VALUE")
	}
	if err != nil {
		start, _, _ := strings.Cut(text, "=")
		return nil, "", fmt.Errorf("bad field path %q: %w", start, err)
	}
	return pattern, rest[1:], nil
}

// readPattern reads up to the end, or to an equals sign if that is among the stops of a bare key.
func readPattern(text, stops string) (pattern Pattern, rest string, err error) {
	for text != "" {
		var selector Selector
		switch end := strings.IndexAny(text, stops); {
		case end < 0:
			selector.Key, text = text, ""
		case end > 0:
			selector.Key, text = text[:end], text[end:]
		case text[0] == '.':
			text = text[1:]
			continue
		case text[0] == '=':
			rest, text = text, ""
			continue
		default:
			if selector, text, err = readBracket(text[1:]); err != nil {
				return nil, "", err
			}
		}
		if pattern = append(pattern, selector); len(pattern) > MaxPatternSteps {
			return nil, "", fmt.Errorf("it has more than %d steps", MaxPatternSteps)
		}
	}
	if len(pattern) == 0 {
		return nil, "", errors.New("it is empty")
	}
	return pattern, rest, nil
}

func readBracket(text string) (selector Selector, rest string, err error) {
	key, quoted, rest := readWord(text, "=]")
	selector.Key = key
	if value, ok := strings.CutPrefix(rest, "="); ok {
		selector.Kind = ByValue
		selector.Value, _, rest = readWord(value, "]")
	} else if !quoted && key == "*" {
		selector = Selector{Kind: Every}
	} else if index, err := strconv.ParseUint(key, 10, 31); !quoted && err == nil {
		selector = Selector{Kind: ByIndex, Index: int(index)}
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed {
		return selector, "", errors.New("a bracket or quote is not closed")
	}
	if key == "" && !quoted {
		return selector, "", errors.New("a bracket names no key")
	}
	return selector, rest, nil
}

// readWord reads a quoted word, or a bare one up to a stop. Where it finds no end, nothing is left.
func readWord(text, stops string) (word string, quoted bool, rest string) {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		word, rest, _ = strings.Cut(text[1:], text[:1])
		return word, true, rest
	}
	if end := strings.IndexAny(text, stops); end >= 0 {
		return text[:end], false, text[end:]
	}
	return text, false, ""
}

// String gives the form that [ParsePattern] reads.
func (p Pattern) String() string {
	var b strings.Builder
	for i, s := range p {
		switch {
		case s.Kind == Every:
			b.WriteString("[*]")
		case s.Kind == ByIndex:
			b.WriteString("[" + strconv.Itoa(s.Index) + "]")
		case s.Kind == ByValue:
			b.WriteString("[" + quoteWord(s.Key, `]="'`) + "=" + quoteWord(s.Value, `]"'`) + "]")
		case strings.Contains(s.Key, `"`) && strings.Contains(s.Key, `'`) && !strings.ContainsAny(s.Key, ".["):
			b.WriteString("." + s.Key)
		case s.Key == "" || strings.ContainsFunc(s.Key, needsQuotes) || strings.Contains(s.Key, "="):
			b.WriteString("[" + quoteWord(s.Key, s.Key) + "]")
		case i > 0:
			b.WriteString("." + s.Key)
		default:
			b.WriteString(s.Key)
		}
	}
	return b.String()
}

// quoteWord quotes a word that is empty or has special characters. One with both kinds of quote can only stand bare.
func quoteWord(word, special string) string {
	switch {
	case word != "" && !strings.ContainsAny(word, special):
		return word
	case !strings.Contains(word, `"`):
		return `"` + word + `"`
	case !strings.Contains(word, `'`):
		return `'` + word + `'`
	}
	return word
}

// Picks reports whether the selector picks a list's entry.
func (s Selector) Picks(index int, entry any) bool {
	switch s.Kind {
	case ByIndex:
		return index == s.Index
	case ByValue:
		fields, _ := entry.(map[string]any)
		value, ok := fields[s.Key]
		return ok && fmt.Sprint(value) == s.Value
	default:
		return s.Kind == Every
	}
}

// Set returns a copy of o with a new value at each field that the pattern
// names. The function gets the path and the old value, or nil, and returns the
// new one, or nil to remove the field. Mappings on the way are made as needed,
// and so is an entry that is picked by a value.
func (p Pattern) Set(o Object, value func(at Path, old any) any) (Object, error) {
	out, err := p.set(map[string]any(o.Clone()), nil, value)
	fields, _ := out.(map[string]any)
	return fields, err
}

func (p Pattern) set(data any, at Path, value func(Path, any) any) (any, error) {
	if len(p) == 0 {
		return value(at, data), nil
	}
	if p[0].Kind != ByKey {
		return p.setEntries(data, at, value)
	}
	fields, ok := data.(map[string]any)
	if !ok && data != nil {
		return nil, fmt.Errorf("%s is not a mapping, so it has no key %q", at, p[0].Key)
	}
	child, err := p[1:].set(fields[p[0].Key], at.Key(p[0].Key), value)
	switch {
	case child == nil:
		delete(fields, p[0].Key)
	case fields == nil:
		return map[string]any{p[0].Key: child}, err
	default:
		fields[p[0].Key] = child
	}
	return data, err
}

func (p Pattern) setEntries(data any, at Path, value func(Path, any) any) (any, error) {
	list, ok := data.([]any)
	if !ok && data != nil {
		return nil, fmt.Errorf("%s is not a list", at)
	}
	var out []any
	picked := false
	for i, entry := range list {
		if p[0].Picks(i, entry) {
			var err error
			if entry, err = p[1:].set(entry, at.Index(i), value); err != nil {
				return nil, err
			}
			picked = true
		}
		if entry != nil {
			out = append(out, entry)
		}
	}
	if !picked && p[0].Kind != Every {
		if p[0].Kind == ByIndex && p[0].Index > len(list) {
			return nil, fmt.Errorf("%s has only %d entries", at, len(list))
		}
		entry, err := p[1:].set(nil, at.Index(len(list)), value)
		if err != nil {
			return nil, err
		}
		if fields, ok := entry.(map[string]any); ok && p[0].Kind == ByValue {
			fields[p[0].Key] = Project.Plain(p[0].Value)
		}
		if entry != nil {
			out = append(out, entry)
		}
	}
	if out == nil {
		return nil, nil
	}
	return out, nil
}
