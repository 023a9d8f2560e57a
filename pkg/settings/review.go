package settings

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// UnusedSetting is the code for a setting or flag that has no effect.
const UnusedSetting finding.Code = "unused-setting"

// rule is an entry of silence, as it is written.
type rule struct {
	finding.Silence
	at manifest.Position
}

func (r rule) warn(message, hint string) finding.Finding {
	return finding.Finding{Severity: finding.Warning, Code: UnusedSetting, Position: r.at, Message: message, Hint: hint}
}

// Faults warns of each entry of silence that can silence nothing.
func (s Settings) Faults() []finding.Finding {
	var findings []finding.Finding
	for _, r := range s.rules {
		switch code := string(r.Code); {
		case slices.Contains(lossCodes(), code):
			findings = append(findings, r.warn("this silences nothing: a loss cannot be silenced", "name it under accept-loss, which keeps it in view"))
		case !slices.Contains(codes(), code):
			hint := "a finding's code is in the brackets after its message"
			if near := finding.Closest(code, codes()); near != "" {
				hint = "did you mean " + near + "?"
			}
			findings = append(findings, r.warn("this silences nothing: no finding has the code "+code, hint))
		}
	}
	return findings
}

// Stale warns of each entry of silence that is no longer needed, given the check of all the clusters of a tree.
func (s Settings) Stale(report finding.Report, tree *source.Tree) []finding.Finding {
	// An entry may be for what this run could not render.
	partial := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error || slices.Contains(unrenderedCodes(), string(f.Code))
	})
	var findings []finding.Finding
	for _, r := range s.rules {
		code := string(r.Code)
		if !slices.Contains(checkCodes(), code) || r.picksAny(report.Findings) {
			continue
		}
		if !partial && !slices.Contains(unsuppliedCodes(), code) || r.namesNoFile(tree) {
			findings = append(findings, r.warn("this silences nothing: there is no such "+code+" finding", "remove it, so that it cannot hide a later one"))
		}
	}
	return findings
}

func (r rule) picksAny(findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool {
		kept := finding.Report{Findings: []finding.Finding{f}}.Without([]finding.Silence{r.Silence}).Findings
		return len(kept) == 0 || len(kept[0].Clusters) < len(f.Clusters)
	})
}

// namesNoFile reports whether the rule is for files of the repository that it lacks.
func (r rule) namesNoFile(tree *source.Tree) bool {
	// A file of another source follows that source's name and a colon.
	if r.File == "" || strings.Contains(r.File, ":") || r.File[0] == '*' {
		return false
	}
	dir, _ := doublestar.SplitPattern(r.File)
	return tree.Kind(dir) == source.Missing
}
