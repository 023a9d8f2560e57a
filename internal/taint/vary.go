// Package taint finds what a secret has shaped.
//
// A template can encode, hash or cut its input, so searching the output for a
// secret is not enough. Whatever reads a secret is therefore run twice, the second
// time with a varied value in its place. What the two results share is public, and
// the rest is secret. It builds on package manifest.
package taint

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keelson/keelson/pkg/manifest"
)

// Hidden stands for a secret in what is shown.
const Hidden = "***"

// Text gives a string or a number as text, and nothing for any other value.
func Text(leaf any) string {
	switch leaf := leaf.(type) {
	case string:
		return leaf
	case int64:
		return strconv.FormatInt(leaf, 10)
	case float64:
		return strconv.FormatFloat(leaf, 'f', -1, 64)
	}
	return ""
}

// VaryText changes every letter and digit of a text. It keeps the text's form, so
// that what could be read as a number, as YAML, JSON or base64 still can.
func VaryText(text string) string {
	if text == "true" || text == "false" {
		return strconv.FormatBool(text == "false")
	}
	if plain, ok := Decode(text); ok {
		return base64.StdEncoding.EncodeToString([]byte(VaryText(plain)))
	}
	var varied strings.Builder
	end := 0
	for start, word := range spans(text) {
		varied.WriteString(text[end:start])
		end = start + len(word)
		if !slices.Contains([]string{"true", "false", "null"}, word) {
			word = strings.Map(nextInAlphabet, word)
		}
		varied.WriteString(word)
	}
	if end == 0 {
		return strings.Repeat("x", len(text))
	}
	return varied.String() + text[end:]
}

func nextInAlphabet(c rune) rune {
	switch {
	case 'a' <= c && c <= 'z':
		return 'a' + (c-'a'+1)%26
	case 'A' <= c && c <= 'Z':
		return 'A' + (c-'A'+1)%26
	case '0' <= c && c <= '9':
		return '1' + (c-'0')%9 // never 0, which a number would drop from its front
	}
	return 'x'
}

// Decode reads a text as base64, and reports whether that gives printable text.
func Decode(text string) (string, bool) {
	data, err := base64.StdEncoding.DecodeString(text)
	unprintable := func(c rune) bool { return !unicode.IsPrint(c) && !unicode.IsSpace(c) }
	return string(data), err == nil && len(data) > 0 && utf8.Valid(data) && !strings.ContainsFunc(string(data), unprintable)
}

// Vary copies a value with other strings and numbers, and with other keys in place of those that are not public.
func Vary(value any, isPublic func(key string) bool) any {
	switch value := value.(type) {
	case map[string]any:
		varied := make(map[string]any, len(value))
		for key, item := range value {
			if !isPublic(key) {
				key = VaryText(key)
			}
			varied[key] = Vary(item, isPublic)
		}
		return varied
	case []any:
		varied := make([]any, len(value))
		for i, item := range value {
			varied[i] = Vary(item, isPublic)
		}
		return varied
	case string:
		return VaryText(value)
	case int64:
		varied, _ := strconv.ParseInt(strings.Map(nextDigit, Text(value)), 10, 64) // the largest number will do as well
		return varied
	case float64:
		varied, _ := strconv.ParseFloat(strings.Map(nextDigit, Text(value)), 64)
		return varied
	}
	return value
}

func nextDigit(c rune) rune {
	if unicode.IsDigit(c) {
		return nextInAlphabet(c)
	}
	return c
}

// Scramble stands in for the varied form of an object where there is none, and so makes all its values secret.
// It keeps the keys and the kind if they are known from elsewhere, and the names if they have no secret word either.
func Scramble(data manifest.Object, isKnown func(text string) bool, secrets Words) manifest.Object {
	scrambled, _ := Vary(map[string]any(data), func(key string) bool {
		return slices.Contains([]string{"apiVersion", "kind", "metadata", "namespace", "name"}, key) || isKnown(key)
	}).(map[string]any)
	for _, field := range Identity() {
		if value, _ := field.In(data); isKnown(Text(value)) && (len(field) == 1 || !secrets.In(Text(value))) {
			scrambled = manifest.Object(scrambled).Replace(field, value)
		}
	}
	return scrambled
}

// Identity lists the fields of a [manifest.Ref], in its order.
func Identity() [4]manifest.Path {
	return [4]manifest.Path{manifest.Keys("apiVersion"), manifest.Keys("kind"), manifest.Keys("metadata", "namespace"), manifest.Keys("metadata", "name")}
}
