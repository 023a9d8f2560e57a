package report_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

func sarifResults(t *testing.T, findings []finding.Finding) []manifest.Object {
	t.Helper()
	var out strings.Builder
	var log manifest.Object
	write, err := report.For("sarif")
	if err == nil {
		err = write(&out, finding.Report{Findings: findings})
	}
	if err == nil {
		err = json.Unmarshal([]byte(out.String()), &log)
	}
	if err != nil {
		t.Fatal(err)
	}
	return log.Maps("runs")[0].Maps("results")
}

func TestSARIFKeepsTheWorstOfTooManyResults(t *testing.T) {
	findings := make([]finding.Finding, 25_001)
	for i := range findings {
		findings[i] = finding.Finding{Severity: finding.Warning, Code: "repeated-key", Message: "a", Position: manifest.Position{File: "a.yaml", Line: i + 1}}
	}
	findings[25_000].Severity = finding.Error
	results := sarifResults(t, findings)
	if len(results) != 25_000 || results[0].Text("level") != "error" || !strings.Contains(results[24_999].Text("message", "text"), "2 more findings") {
		t.Errorf("got %d results, from %v to %v", len(results), results[0], results[len(results)-1])
	}
}

func TestSARIFMessagesHoldNoLinkOrPlaceholder(t *testing.T) {
	result := sarifResults(t, []finding.Finding{{Severity: finding.Error, Code: "a", Message: `${0} [a](b) [c\](d) e[0]`}})[0]
	if got, want := result.Text("message", "text"), `${{0}} [a\](b) [c\\\](d) e[0]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if line := result.Maps("locations")[0].Get("physicalLocation", "region", "startLine"); line != 1.0 {
		t.Errorf("a finding with no place starts on line %v", line)
	}
}
