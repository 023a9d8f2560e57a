package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/keelson/keelson/pkg/manifest"
)

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEveryReaderHasTheSameLimits(t *testing.T) {
	aliases := "a: &a " + strings.Repeat("x", 1<<10) + "\nb: [" + strings.Repeat("*a,", 1<<10) + "]\n---\n"
	for name, c := range map[string]struct{ text, want string }{
		"flow list":      {"a: 1\n---\nb: [" + strings.Repeat("1,", 1<<20) + "]", "f:2:1: the document has more than 600000 keys"},
		"long string":    {"a: " + strings.Repeat("x", 33<<20), "f:1:1: the document is larger than 32 MiB"},
		"UTF-16":         {utf16(strings.Repeat("- a\n", 700_000)), "f:1:1: the document has more than 600000 keys"},
		"Unicode breaks": {strings.Repeat("-\u0085", 700_000), "f:1:1: the document has more than 600000 keys"},
		"many documents": {strings.Repeat("["+strings.Repeat("1,", 999)+"]\n---\n", 1001), "f:2001:1: the file has more than 1000000 keys and values"},
		"many aliases":   {strings.Repeat(aliases, 40), "aliases expand to more than 32 MiB"},
		"own anchor":     {"a: &a [*a]", "f:1:4: nested more than 500 levels"},
		"brackets":       {strings.Repeat("[", 600) + strings.Repeat("]", 600), "f:1:502: nested more than 500 levels"},
		"dashes":         {strings.Repeat("- ", 600) + "a", "nested more than 500 levels"},
	} {
		_, parsed := manifest.Parse("f", []byte(c.text))
		for _, err := range []error{manifest.CheckLimits("f", []byte(c.text)), parsed} {
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%s: got %v, want %s", name, err, c.want)
			}
		}
	}
}

func TestCheckLimitsPassesWhatOnlyLooksLarge(t *testing.T) {
	for name, text := range map[string]string{
		"commas in strings":   strings.Repeat("a: '"+strings.Repeat(",", 400_000)+"'\n---\n", 4),
		"brackets in strings": "a: '" + strings.Repeat("[", 600) + "'",
		"a few aliases":       "a: &a {b: c}\nd: *a",
		"a syntax error":      "a: &a b: *a",
	} {
		if err := manifest.CheckLimits("f", []byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func ExampleAliasBytes() {
	fmt.Println(manifest.AliasBytes("f", []byte("a: &a word\nb: [*a, *a]")))
	// Output: 72 <nil>
}
