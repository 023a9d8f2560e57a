package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
)

// The parts of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string          `json:"columnKind"`
		Results    []sarifResult   `json:"results"`
		Properties finding.Summary `json:"properties"`
	}
	sarifRule struct {
		ID               finding.Code `json:"id"`
		ShortDescription sarifText    `json:"shortDescription"`
		FullDescription  sarifText    `json:"fullDescription"`
		Help             sarifText    `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    finding.Code    `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// maxSARIFResults is the most that GitHub takes in one run. It rejects a log with more.
const maxSARIFResults = 25_000

func sarif(w io.Writer, r finding.Report) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}, Properties: r.Summary}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "keelson", []sarifRule{}
	// In a message, [text](target) would be a link and {0} a placeholder.
	literal := strings.NewReplacer(`\](`, `\\\](`, "](", `\](`, "{", "{{", "}", "}}")
	for _, f := range worst(r.Findings, maxSARIFResults) {
		rule := slices.IndexFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Code })
		if rule < 0 {
			rule = len(driver.Rules)
			driver.Rules = append(driver.Rules, ruleFor(f.Code))
		}
		result := sarifResult{
			RuleID: f.Code, RuleIndex: rule, Level: string(f.Severity), Message: sarifText{literal.Replace(fullText(f))},
			Locations: make([]sarifLocation, 1),
		}
		if f.Severity == finding.Info {
			result.Level = "note"
		}
		at := &result.Locations[0].PhysicalLocation
		at.ArtifactLocation.URI, at.Region.StartLine, at.Region.StartColumn = fileURI(f.File), max(f.Line, 1), f.Column
		run.Results = append(run.Results, result)
	}
	return JSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// ruleFor fills the three texts that GitHub asks of a rule.
func ruleFor(code finding.Code) sarifRule {
	name := sarifText{strings.ReplaceAll(string(code), "-", " ")}
	return sarifRule{code, name, name, sarifText{"The message gives the cause, and the fix if one is known. keelson's docs/findings.md lists all codes."}}
}

// worst leaves out the mildest findings past a limit. The last one then counts them.
func worst(findings []finding.Finding, limit int) []finding.Finding {
	if len(findings) <= limit {
		return findings
	}
	order := []finding.Severity{finding.Error, finding.Warning, finding.Info}
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	last := &findings[limit-1]
	*last = finding.Finding{
		Severity: last.Severity, Code: last.Code, Position: last.Position,
		Message: Count(len(findings)-limit+1, "more finding") + " did not fit, starting here", Hint: "use -o json to see all",
	}
	return findings[:limit]
}

func fileURI(file string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
