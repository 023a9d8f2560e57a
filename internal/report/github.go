package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
)

// github writes workflow commands, which GitHub Actions shows as annotations.
// It shows ten of each level for a step, and its log has only the messages, so each message names its place.
func github(w io.Writer, r finding.Report) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Findings {
		command := string(f.Severity)
		if f.Severity == finding.Info {
			command = "notice"
		}
		properties := "title=" + string(f.Code)
		if f.File != "" {
			properties += ",file=" + terminal.Escape(property.Replace(filepath.ToSlash(f.File)))
		}
		if f.Line > 0 {
			properties += ",line=" + strconv.Itoa(f.Line)
		}
		if f.Column > 0 {
			properties += ",col=" + strconv.Itoa(f.Column)
		}
		text := fullText(f)
		if at := f.String(); at != "" {
			text = terminal.Escape(at) + ": " + text
		}
		fmt.Fprintf(&b, "::%s %s::%s\n", command, properties, data.Replace(text))
	}
	_, err := fmt.Fprintln(w, b.String()+summaryLine(terminal.Palette{}, r.Summary))
	return err
}
