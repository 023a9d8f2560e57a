package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
)

// Text writes the findings and a summary line for people.
func Text(w io.Writer, r finding.Report) error {
	if err := Findings(w, r.Findings); err != nil {
		return err
	}
	if len(r.Findings) > 0 {
		if _, err := fmt.Fprintln(w); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w, summaryLine(terminal.PaletteFor(w), r.Summary))
	return err
}

// Findings writes findings for people, with no summary.
func Findings(w io.Writer, findings []finding.Finding) error {
	palette := terminal.PaletteFor(w)
	var b strings.Builder
	for len(findings) > 0 {
		f, n := findings[0], 1
		for n < len(findings) && sameButObject(f, findings[n]) {
			n++
		}
		findings = findings[n:]
		if at := f.String(); at != "" {
			b.WriteString(palette.Paint(terminal.Bold, at) + " ")
		}
		word, style := label(f)
		fmt.Fprintf(&b, "%s %s %s\n", palette.Paint(style, word+":"), terminal.Escape(f.Message),
			palette.Paint(terminal.Faint, "["+string(f.Code)+"]"))
		for i, line := range details(f) {
			if i == 0 && n > 1 {
				line += ", and in " + Count(n-1, "more object")
			}
			b.WriteString("  " + terminal.Escape(line) + "\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// sameButObject finds one line of source that is wrong in several objects, as that of a component is.
func sameButObject(a, b finding.Finding) bool {
	return a.Line > 0 && a.Object.Kind != "" && a.Object != b.Object && a.Position == b.Position &&
		a.Code == b.Code && a.Message == b.Message && a.Hint == b.Hint && slices.Equal(a.Clusters, b.Clusters)
}

func label(f finding.Finding) (string, terminal.Style) {
	switch {
	case f.Severity == finding.Error:
		return "error", terminal.Red
	case f.Severity == finding.Warning:
		return "warning", terminal.Yellow
	case f.Unchecked > 0:
		return "unchecked", terminal.Cyan
	default:
		return "info", terminal.Cyan
	}
}

// details gives the lines below a finding's message.
func details(f finding.Finding) []string {
	var lines, where []string
	if object := f.Object.String(); object != "" {
		where = append(where, "in "+object)
	}
	if f.Field != "" {
		where = append(where, "at "+f.Field)
	}
	if len(f.Clusters) > 0 && f.SetAt.File == "" {
		where = append(where, "on "+clusterList(f.Clusters))
	}
	if len(where) > 0 {
		lines = append(lines, strings.Join(where, " "))
	}
	if f.SetAt.File != "" {
		at := f.SetAt
		at.Column = 0
		line := "set at " + at.String()
		if more := len(f.Clusters) - 1; more > 0 {
			line += ", and in " + Count(more, "more cluster")
		} else if more == 0 {
			line += ", for " + f.Clusters[0]
		}
		lines = append(lines, line)
	}
	if f.Hint != "" {
		lines = append(lines, "fix: "+f.Hint)
	}
	return lines
}

func clusterList(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and " + Count(len(names)-shown, "more cluster")
}

func summaryLine(palette terminal.Palette, s finding.Summary) string {
	line := Count(s.Objects, "object")
	if s.Clusters > 0 {
		line += " on " + Count(s.Clusters, "cluster")
	}
	style := terminal.Green
	if s.Errors > 0 {
		style = terminal.Red
	}
	line += fmt.Sprintf(": %s, %s, %d unchecked", palette.Paint(style, Count(s.Errors, "error")),
		Count(s.Warnings, "warning"), s.Unchecked)
	if s.Silenced > 0 {
		line += fmt.Sprintf(", %d silenced", s.Silenced)
	}
	var versions []string
	if len(s.KubernetesVersions) > 0 {
		versions = append(versions, "Kubernetes "+strings.Join(s.KubernetesVersions, ", "))
	}
	if len(s.FluxVersions) > 0 {
		versions = append(versions, "Flux "+strings.Join(s.FluxVersions, ", "))
	}
	if len(versions) > 0 {
		line += " (" + strings.Join(versions, "; ") + ")"
	}
	return line
}

// Count gives "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
