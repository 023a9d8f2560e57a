package terminal_test

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/terminal"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"a\n\x1b[31m":              `a\n\x1b[31m`,
		"\u009b \u202e \u2028":     `\u009b \u202e \u2028`,
		"caf\xe9 \x9b \ufffd":      `caf\xe9 \x9b ` + "\ufffd",
		"a ##[error]b":             `a \x23#[error]b`,
		"###[group] ##vso[task]":   `#\x23#[group] \x23#vso[task]`,
		"::error::x.yaml":          `\x3a:error::x.yaml`,
		" \u00a0::add-mask a::":    " \u00a0" + `\x3a:add-mask a::`,
		"::1 ## [a] std::vector":   "::1 ## [a] std::vector",
		"::ffff:10.0.0.1, é and 😀": "::ffff:10.0.0.1, é and 😀",
	} {
		if got := terminal.Escape(text); got != want || terminal.Escape(got) != got {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestEscapedDataReadsBackTheSame(t *testing.T) {
	const text = "é ##[error] ###teamcity[a] \u009b \u202e \x7f"
	var asJSON, asXML strings.Builder
	var fromJSON, fromXML string
	for _, err := range []error{
		json.NewEncoder(terminal.JSON(&asJSON)).Encode(text), json.Unmarshal([]byte(asJSON.String()), &fromJSON),
		xml.NewEncoder(terminal.XML(&asXML)).Encode(text), xml.Unmarshal([]byte(asXML.String()), &fromXML),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if fromJSON != text || fromXML != text || !terminal.IsText(asJSON.String()) || !terminal.IsText(asXML.String()) {
		t.Errorf("%q reads as %q, and %q as %q", &asJSON, fromJSON, &asXML, fromXML)
	}
}
