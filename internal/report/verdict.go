package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// maxPaths is how many fields of one write the text names.
const maxPaths = 6

// Verdict writes a guard's verdict for people.
func Verdict(w io.Writer, v guard.Verdict) error {
	colours := terminal.PaletteFor(w)
	var b strings.Builder
	line := func(indent int, label, text string) {
		b.WriteString(strings.Repeat("  ", indent) + label + terminal.Escape(text) + "\n")
	}
	outcome := func(r guard.Result) string {
		style := map[guard.Level]terminal.Style{guard.MayRevert: terminal.Yellow, guard.WillRevert: terminal.Red}[r.Level]
		if r.DataLoss != "" {
			style = terminal.Red
		}
		return colours.Paint(cmp.Or(style, terminal.Green), string(r.Outcome))
	}
	line(0, colours.Paint(terminal.Bold, v.Object.String())+" "+outcome(v.Result)+": ", cmp.Or(v.Headline, v.Reason))
	if v.Through != (manifest.Ref{}) {
		line(1, "", fmt.Sprintf("It descends from %s, which %s manages.", v.Through, v.Owner))
	}
	for _, write := range v.Writes {
		if v.Level == guard.None {
			break
		}
		line(1, colours.Paint(terminal.Cyan, written(write.Write))+" "+outcome(write.Result), "")
		line(2, "", write.Reason)
		if write.When != "" {
			line(2, "when: ", write.When)
		}
	}
	for _, gap := range v.Missing {
		if !strings.Contains(b.String(), terminal.Escape(gap.String())) {
			line(1, "missing: ", gap.String())
		}
	}
	for _, remedy := range v.Remedies {
		line(1, "fix: ", remedy.Text)
		for _, command := range remedy.Commands {
			line(2, "$ ", command)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func written(w guard.Write) string {
	switch {
	case w.Description != "":
		return w.Description
	case w.Scope == guard.ScopeCreate:
		return "create"
	case len(w.Paths) == 0:
		return string(w.Scope)
	case len(w.Paths) > maxPaths:
		return fmt.Sprintf("%s and %d more", strings.Join(w.Paths[:maxPaths], ", "), len(w.Paths)-maxPaths)
	}
	return strings.Join(w.Paths, ", ")
}

// Advice writes the explanation of an API error for people.
func Advice(w io.Writer, a advice.Advice) error {
	text := "keelson: " + terminal.Escape(a.Summary) + "\n"
	if a.Suggestion != "" {
		text += "  fix: " + terminal.Escape(a.Suggestion) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
