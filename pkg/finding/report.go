package finding

import (
	"fmt"

	"github.com/keelson/keelson/pkg/manifest"
)

// Report is the result of a command that checks something.
type Report struct {
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
}

// Summary counts what a report covers.
type Summary struct {
	Clusters  int `json:"clusters,omitempty"`
	Objects   int `json:"objects"`
	Unchecked int `json:"unchecked"`
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	// Silenced counts the findings that the settings took out.
	Silenced int `json:"silenced,omitempty"`
	// KubernetesVersions and FluxVersions are the minors that were checked against.
	KubernetesVersions []string `json:"kubernetesVersions,omitempty"`
	FluxVersions       []string `json:"fluxVersions,omitempty"`
}

// NewReport merges the findings and adds their counts to the summary.
// Of a finding that is still tainted it keeps only the code and the place.
func NewReport(findings []Finding, summary Summary) Report {
	merged := append([]Finding{}, Merge(findings)...)
	for i, f := range merged {
		summary.count(f, 1)
		if f.Tainted {
			f.Message, f.Hint, f.Field, f.Object = "the details are not shown, because they may hold a value from a Secret", "", "", manifest.Ref{}
			merged[i] = f
		}
	}
	return Report{Findings: merged, Summary: summary}
}

func (s *Summary) count(f Finding, times int) {
	s.Unchecked += times * f.Unchecked
	switch f.Severity {
	case Error:
		s.Errors += times
	case Warning:
		s.Warnings += times
	case Info:
	}
}

// Threshold is the mildest result that fails a run. Each level includes those before it.
type Threshold string

// The thresholds, from the most lenient.
const (
	FailOnError     Threshold = "error"
	FailOnWarning   Threshold = "warning"
	FailOnUnchecked Threshold = "unchecked"
)

// ParseThreshold reads a threshold by its name.
func ParseThreshold(name string) (Threshold, error) {
	switch t := Threshold(name); t {
	case FailOnError, FailOnWarning, FailOnUnchecked:
		return t, nil
	}
	return "", fmt.Errorf("unknown level %q: use error, warning or unchecked", name)
}

// Fails reports whether the summary reaches the threshold.
func (s Summary) Fails(t Threshold) bool {
	return s.Errors > 0 ||
		s.Warnings > 0 && (t == FailOnWarning || t == FailOnUnchecked) ||
		s.Unchecked > 0 && t == FailOnUnchecked
}
