package webhook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/guard"
)

// The API server passes on 4,096 characters of warnings for one request, those of other webhooks included.
const (
	maxWrites, maxPaths = 3, 3
	maxWarningRunes     = 500
)

// warnings words a verdict: what will happen, to which fields and why, and what to do.
// Clients print equal warnings once, so the first names the object.
func warnings(v guard.Verdict) []string {
	lines := []string{v.Object.String() + ": " + v.Headline}
	// What loses data comes first, so that it is not among what is left out.
	losing := slices.DeleteFunc(slices.Clone(v.Writes), func(w guard.Assessment) bool { return w.DataLoss == "" })
	others := slices.DeleteFunc(slices.Clone(v.Writes), func(w guard.Assessment) bool { return w.DataLoss != "" })
	for _, w := range slices.Concat(losing, others) {
		if w.Level == guard.None || w.Level == guard.Info || len(lines) > maxWrites {
			continue
		}
		line := w.Reason
		if n := len(w.Paths); n > maxPaths {
			line = fmt.Sprintf("%s and %d more: %s", strings.Join(w.Paths[:maxPaths], ", "), n-maxPaths, line)
		} else if n > 0 {
			line = strings.Join(w.Paths, ", ") + ": " + line
		}
		if w.When != "" {
			line += " It happens " + w.When + "."
		}
		lines = append(lines, line)
	}
	var fixes []string
	for _, remedy := range v.Remedies {
		if len(remedy.Commands) == 0 { // a command that is cut short could do harm
			fixes = append(fixes, remedy.Text)
		}
	}
	if fixes != nil {
		lines = append(lines, strings.Join(fixes, " "))
	}
	for i, line := range lines {
		// The server drops a warning that has a control character.
		runes := []rune("keelson: " + terminal.Escape(line))
		if len(runes) > maxWarningRunes {
			runes = append(runes[:maxWarningRunes-1], '…')
		}
		lines[i] = string(runes)
	}
	return lines
}
