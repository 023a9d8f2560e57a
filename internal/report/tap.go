package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
)

// TAPText makes text fit the description of a TAP test, where a # would start a directive.
func TAPText(text string) string {
	return strings.NewReplacer(`\`, `\\`, "#", `\#`).Replace(terminal.Escape(text))
}

// tap writes one test for each finding, and a last one for the run as a whole. Only errors fail.
func tap(w io.Writer, r finding.Report) error {
	var b strings.Builder
	fmt.Fprintf(&b, "TAP version 13\n1..%d\n", len(r.Findings)+1)
	for i, f := range r.Findings {
		directive := ""
		if f.Unchecked > 0 {
			directive = " # SKIP unchecked"
		}
		fmt.Fprintf(&b, "%s %d - %s%s\n", tapStatus(f.Severity == finding.Error), i+1, TAPText(title(f)), directive)
		for line := range strings.SplitSeq(string(f.Severity)+": "+fullText(f), "\n") {
			b.WriteString("# " + line + "\n")
		}
	}
	fmt.Fprintf(&b, "%s %d - %s\n", tapStatus(r.Summary.Errors > 0), len(r.Findings)+1, summaryLine(terminal.Palette{}, r.Summary))
	_, err := io.WriteString(w, b.String())
	return err
}

func tapStatus(failed bool) string {
	if failed {
		return "not ok"
	}
	return "ok"
}
