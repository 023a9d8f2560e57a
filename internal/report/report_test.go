package report_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// write reports findings whose every text tries to break out of its format.
func write(t *testing.T, format string) string {
	const text = "a # SKIP\n::error::b\nok 9 </failure>\x1b[31m ##[error]c \u009b\u202e\x9b"
	at := manifest.Position{File: "my dir/" + text, Line: 2, Column: 3}
	r := finding.NewReport([]finding.Finding{
		{
			Severity: finding.Error, Code: "wrong-type", Message: text, Hint: text, Position: at, Field: text, SetAt: at,
			Object: manifest.Ref{APIVersion: "v1", Kind: text, Namespace: text, Name: text}, Clusters: []string{text},
		},
		{Severity: finding.Info, Code: "no-schema", Message: text, Unchecked: 2},
	}, finding.Summary{Clusters: 1, Objects: 3, KubernetesVersions: []string{"1.34"}, FluxVersions: []string{"2.9"}})
	var out strings.Builder
	writer, err := report.For(format)
	if err == nil {
		err = writer(&out, r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSONFollowsThePublishedSchema(t *testing.T) {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(write(t, "json")))
	if err == nil {
		err = jsonschema.NewCompiler().MustCompile("../../docs/report.schema.json").Validate(value)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for format := range strings.SplitSeq(report.Formats(), ", ") {
		if out := write(t, format); format != "github" && !terminal.IsText(out) || strings.ContainsAny(out, "\x1b\u009b\u202e") ||
			strings.Contains(out, "##[") || strings.Contains(out, "\n::error::") || strings.Contains(out, "\nok 9") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
	if out := write(t, "tap"); !strings.Contains(out, `not ok 1 - wrong-type a \# SKIP`) || !strings.Contains(out, "ok 2 - no-schema # SKIP unchecked") {
		t.Errorf("tap:\n%s", out)
	}
	var junit struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(write(t, "junit")), &junit); err != nil || len(junit.Failures) != 1 {
		t.Errorf("junit: %v, %v", junit, err)
	}
	var sarif bytes.Buffer
	if err := json.Compact(&sarif, []byte(write(t, "sarif"))); err != nil ||
		!strings.Contains(sarif.String(), `"uri":"my%20dir/a%20%23`) || !strings.Contains(sarif.String(), `"level":"note"`) {
		t.Errorf("sarif: %s, %v", &sarif, err)
	}
}
