package taint

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson/keelson/pkg/finding"
)

// IsSecretKind reports whether a kind is Secret, or a slip of the hand for it: its values are no less secret then.
func IsSecretKind(kind string) bool {
	return kind == "Secret" || len(kind) <= len("Secrets") && finding.OneSlip(kind, "Secret")
}

// IsCredential goes by a value's name. It leaves out those that only name a Secret or a variable.
func IsCredential(name, value string) bool {
	return value != "" && credentialName().MatchString(name) && !onlyVariable().MatchString(value) &&
		(!referenceName().MatchString(name) || len(validation.IsDNS1123Subdomain(value)) > 0)
}

// LooksRandom reports whether a word is long, and has both letters and digits, as a generated password does.
func LooksRandom(word string) bool {
	const shortest = 8
	return len(word) >= shortest && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
}

// RandomWords lists each word of a text that [LooksRandom].
func RandomWords(text string) (words []string) {
	for _, word := range spans(text) {
		if LooksRandom(word) {
			words = append(words, word)
		}
	}
	return words
}

// HasRandom reports whether a text has any such word.
func HasRandom(text string) bool { return len(RandomWords(text)) > 0 }

// SetsCredential reports whether a text of YAML or JSON gives a value to a name for which [IsCredential] holds.
func SetsCredential(text string) bool {
	return slices.ContainsFunc(assignment().FindAllStringSubmatch(text, -1), func(m []string) bool { return IsCredential(m[1], m[2]) })
}

// NameOf gives the name that the value of a key goes by, which in {name: a, value: b} is a.
func NameOf(key string, sibling func(keys ...string) string) string {
	if key == "value" || key == "default" {
		return sibling("name")
	}
	return key
}

var (
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|credentials?|(api|private|access|secret)[-_]?key|key-data)$`)
	})
	referenceName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^existing.*|pull[-_]?)secret$`) })
	assignment    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+)["']?: *["']?(\$\{\w+\}|[^\s"'{]+)`) })
	onlyVariable  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$\{\w+\}$`) })
)
