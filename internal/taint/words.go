package taint

import (
	"iter"
	"maps"
	"strconv"
	"strings"
	"unicode"

	"github.com/keelson/keelson/pkg/manifest"
)

// spans yields each run of letters and digits, with its offset. The letter of an escape such as \n is part of none.
func spans(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, escaped := -1, false
		for i, c := range text {
			inWord := (unicode.IsLetter(c) || unicode.IsDigit(c)) && (!escaped || !strings.ContainsRune("nrt", c))
			escaped = c == '\\'
			if inWord && start < 0 {
				start = i
			} else if !inWord && start >= 0 {
				if !yield(start, text[start:i]) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, text[start:])
		}
	}
}

// Words is a set of words, which are runs of letters and digits. Their case does not count.
type Words map[string]bool

// WordsOf gives the words of some values, and of their keys.
func WordsOf(values ...any) Words {
	w := Words{}
	w.Add(values)
	return w
}

// Add adds the words of a value, and of its keys.
func (w Words) Add(value any) {
	switch value := value.(type) {
	case manifest.Object:
		w.Add(map[string]any(value))
	case map[string]any:
		for key, item := range value {
			w.Add(key)
			w.Add(item)
		}
	case []any:
		for _, item := range value {
			w.Add(item)
		}
	case float64:
		w.Add([]any{Text(value), strconv.FormatFloat(value, 'g', -1, 64)})
	default:
		for _, word := range spans(Text(value)) {
			w[strings.ToLower(word)] = true
		}
	}
}

// Has reports whether a word is in the set.
func (w Words) Has(word string) bool { return w[strings.ToLower(word)] }

// In reports whether a text has any word of the set.
func (w Words) In(text string) bool {
	return !Every(text, func(word string) bool { return !w.Has(word) })
}

// Without takes some words out of the set, and returns it.
func (w Words) Without(others Words) Words {
	maps.DeleteFunc(w, func(word string, _ bool) bool { return others[word] })
	return w
}

// Every reports whether a test holds for each word of a text.
func Every(text string, test func(word string) bool) bool {
	for _, word := range spans(text) {
		if !test(word) {
			return false
		}
	}
	return true
}

// Replace copies a text with something else in place of some passages. At the start of each word, match is
// given that word and its offset. It returns the length of the passage that starts there, or 0, and its replacement.
func Replace(text string, match func(word string, offset int) (length int, replacement string)) string {
	var out strings.Builder
	end := 0
	for start, word := range spans(text) {
		if start < end {
			continue
		}
		if length, replacement := match(word, start); length > 0 {
			out.WriteString(text[end:start] + replacement)
			end = start + length
		}
	}
	return out.String() + text[end:]
}

// Hide copies a text without the words of the set.
func (w Words) Hide(text string) string {
	return Replace(text, func(word string, _ int) (int, string) {
		if w.Has(word) {
			return len(word), Hidden
		}
		return 0, ""
	})
}

// StartsWith reports whether a text starts with a passage, in any letter case, and no word goes on past it.
func StartsWith(text, passage string) bool {
	if passage == "" || len(text) < len(passage) || !strings.EqualFold(text[:len(passage)], passage) {
		return false
	}
	for _, c := range text[len(passage):] {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c)
	}
	return true
}

// FirstWord gives the first word of a text, and the text from there on.
func FirstWord(text string) (word, rest string) {
	for start, word := range spans(text) {
		return word, text[start:]
	}
	return "", ""
}
