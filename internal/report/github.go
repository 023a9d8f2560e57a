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
			properties += ",file=" + property.Replace(terminal.Escape(filepath.ToSlash(f.File)))
		}
		if f.Line > 0 {
			properties += ",line=" + strconv.Itoa(f.Line)
		}
		if f.Column > 0 {
			properties += ",col=" + strconv.Itoa(f.Column)
		}
		fmt.Fprintf(&b, "::%s %s::%s\n", command, properties, data.Replace(fullText(f)))
	}
	_, err := fmt.Fprintln(w, b.String()+summaryLine(terminal.Palette{}, r.Summary))
	return err
}
