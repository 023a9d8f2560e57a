package terminal

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out what would not stay text: control and text-direction
// characters, bytes that are not UTF-8, and the start of a command to a CI system.
// So users' text stays on its line, and drives neither the terminal nor the log.
func Escape(text string) string {
	if !mayNeedEscape(text) {
		return text
	}
	var b strings.Builder
	command := workflowCommand(text)
	for i, r := range text {
		switch {
		case i == command, startsLogCommand(text[i:]), r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			fmt.Fprintf(&b, `\x%02x`, text[i])
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// mayNeedEscape is quick, and false for most text.
func mayNeedEscape(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) || strings.Contains(text, "##") || strings.Contains(text, "::")
}

// IsText reports whether each line of a text, tabs apart, can be shown as it is.
func IsText(text string) bool {
	for line := range strings.SplitSeq(text, "\n") {
		if line = strings.ReplaceAll(line, "\t", " "); Escape(line) != line {
			return false
		}
	}
	return true
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// workflowCommand gives the offset of a leading ::name, as GitHub's runner finds it, or -1. An address such as ::1 is none.
func workflowCommand(text string) int {
	start := strings.TrimLeftFunc(text, unicode.IsSpace)
	name, ok := strings.CutPrefix(start, "::")
	rest := strings.TrimLeft(name, letters+"-")
	if ok && len(rest) < len(name) && (rest == "" || rest[0] == ' ' || strings.HasPrefix(rest, "::")) {
		return len(text) - len(start)
	}
	return -1
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// startsLogCommand finds ##[ of GitHub, ##vso[ of Azure and ##teamcity[, which count anywhere in a line.
func startsLogCommand(text string) bool {
	rest, ok := strings.CutPrefix(text, "##")
	return ok && strings.HasPrefix(strings.TrimLeft(rest, letters), "[")
}

// JSON returns a writer that escapes in JSON what [Escape] would, with no change
// to the data. Each write must hold whole lines, as those of a json.Encoder do.
func JSON(w io.Writer) io.Writer { return encoded{w, `\u%04x`} }

// XML is like [JSON], for XML.
func XML(w io.Writer) io.Writer { return encoded{w, "&#x%X;"} }

// encoded escapes what JSON and XML encoders leave as it is. All of that can stand only in their strings.
type encoded struct {
	w      io.Writer
	format string
}

func (e encoded) Write(data []byte) (int, error) {
	out := data
	if bytes.Contains(data, []byte("##")) || bytes.ContainsFunc(data, func(r rune) bool { return r > '~' && isControl(r) }) {
		out = make([]byte, 0, len(data))
		text := string(data)
		for i, r := range text {
			if r > '~' && isControl(r) || startsLogCommand(text[i:]) {
				out = fmt.Appendf(out, e.format, r)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	if _, err := e.w.Write(out); err != nil {
		return 0, err
	}
	return len(data), nil
}
