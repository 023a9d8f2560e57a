// Package report writes findings in the formats that people and programs read,
// one file for each format.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
)

// Writer writes a report in one format.
type Writer func(w io.Writer, r finding.Report) error

type format struct {
	name  string
	write Writer
}

func formats() []format {
	return []format{
		{"text", Text},
		{"json", func(w io.Writer, r finding.Report) error { return JSON(w, r) }},
		{"sarif", sarif},
		{"junit", junit},
		{"tap", tap},
		{"github", github},
	}
}

// fullText gives a finding's message with the lines that the text format puts below it.
func fullText(f finding.Finding) string {
	lines := append([]string{f.Message}, details(f)...)
	for i, line := range lines {
		lines[i] = terminal.Escape(line)
	}
	return strings.Join(lines, "\n")
}

// title names a finding as a test: its code, object and position.
func title(f finding.Finding) string {
	return terminal.Escape(strings.Join(strings.Fields(string(f.Code)+" "+f.Object.String()+" "+f.String()), " "))
}

// HintWithoutFlags words a hint for the interfaces that lack keelson's own flags.
func HintWithoutFlags(hint string) string {
	return strings.Replace(hint, "with --crds", "as part of the input", 1)
}

// Formats lists the names of the formats, for help and errors.
func Formats() string {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ")
}

// For returns the writer of a format.
func For(name string) (Writer, error) {
	for _, f := range formats() {
		if f.name == name {
			return f.write, nil
		}
	}
	return nil, fmt.Errorf("unknown output format %q: use one of %s", name, Formats())
}
