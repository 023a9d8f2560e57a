package report

import (
	"cmp"
	"encoding/xml"
	"io"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
)

// JUnit is a report in the XML format of JUnit.
type JUnit struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	Time    float64  `xml:"time,attr"`
	junitCounts
	Disabled int           `xml:"disabled,attr"`
	Suites   []*junitSuite `xml:"testsuite"`

	byName map[string]*junitSuite
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	ID   int    `xml:"id,attr"`
	junitCounts
	Disabled int         `xml:"disabled,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []JUnitCase `xml:"testcase"`
}

// JUnitCase is one test. It passes unless Failure, Error or Skipped is set.
type JUnitCase struct {
	Name      string       `xml:"name,attr"`
	ClassName string       `xml:"classname,attr"`
	Time      int          `xml:"time,attr"`
	Skipped   *JUnitReason `xml:"skipped"`
	Error     *JUnitReason `xml:"error"`
	Failure   *JUnitReason `xml:"failure"`
	Output    string       `xml:"system-out,omitempty"`
}

// JUnitReason says why a test did not pass.
type JUnitReason struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// Add puts a test into the suite of that name.
func (j *JUnit) Add(name string, test JUnitCase) {
	suite := j.byName[name]
	if suite == nil {
		if j.byName == nil {
			j.byName = map[string]*junitSuite{}
		}
		suite = &junitSuite{Name: name, ID: len(j.Suites) + 1}
		j.byName[name], j.Suites = suite, append(j.Suites, suite)
	}
	suite.Cases = append(suite.Cases, test)
	for _, counts := range []*junitCounts{&j.junitCounts, &suite.junitCounts} {
		counts.Tests++
		if test.Failure != nil {
			counts.Failures++
		}
		if test.Error != nil {
			counts.Errors++
		}
	}
	if test.Skipped != nil {
		j.Disabled++
		suite.Skipped++
	}
}

// Write writes the report.
func (j *JUnit) Write(w io.Writer) error {
	data, err := xml.MarshalIndent(j, "", "  ")
	if err == nil {
		_, err = terminal.XML(w).Write(append(data, '\n'))
	}
	return err
}

// junit writes a suite for each file and a test for each finding. A passing test
// holds the summary, as some CI systems take a report with no tests for a failure.
func junit(w io.Writer, r finding.Report) error {
	j := JUnit{Name: "keelson"}
	for _, f := range r.Findings {
		suite := cmp.Or(f.File, j.Name)
		test, reason := JUnitCase{Name: title(f), ClassName: suite}, &JUnitReason{Message: f.Message}
		switch {
		case f.Severity == finding.Error:
			reason.Type, reason.Text, test.Failure = string(f.Code), fullText(f), reason
		case f.Unchecked > 0:
			test.Skipped = reason
		default:
			test.Output = string(f.Severity) + ": " + fullText(f)
		}
		j.Add(suite, test)
	}
	j.Add(j.Name, JUnitCase{Name: "summary", ClassName: j.Name, Output: summaryLine(terminal.Palette{}, r.Summary)})
	return j.Write(w)
}
