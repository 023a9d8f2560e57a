package finding_test

import (
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestMergeIgnoresOrder(t *testing.T) {
	one := rapid.Custom(func(t *rapid.T) finding.Finding {
		word := func(label string) string { return rapid.SampledFrom([]string{"a", "b"}).Draw(t, label) }
		return finding.Finding{
			Severity: rapid.SampledFrom([]finding.Severity{finding.Error, finding.Info}).Draw(t, "severity"),
			Message:  word("message"), Hint: word("hint"), Clusters: []string{word("cluster")},
			SetAt: manifest.Position{File: word("set at")}, Unchecked: 1,
		}
	})
	property.Check(t, func(t *rapid.T) {
		findings := rapid.SliceOf(one).Draw(t, "findings")
		got := finding.NewReport(rapid.Permutation(findings).Draw(t, "shuffled"), finding.Summary{})
		if want := finding.NewReport(findings, finding.Summary{}); !reflect.DeepEqual(got, want) || got.Summary.Unchecked != len(findings) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func ExampleNewReport() {
	f := finding.Finding{Severity: finding.Warning, Code: "missing-namespace", Message: "nothing creates shop"}
	eu, us := f, f
	eu.Clusters, us.Clusters = []string{"eu"}, []string{"us"}
	report := finding.NewReport([]finding.Finding{us, eu}, finding.Summary{})
	fmt.Println(report.Findings[0].Clusters, report.Summary.Warnings, report.Summary.Fails(finding.FailOnError))
	// Output: [eu us] 1 false
}

func ExampleClosest() {
	fields := []string{"replicas", "selector"}
	fmt.Printf("%q %q\n", finding.Closest("repilcas", fields), finding.Closest("image", fields))
	// Output: "replicas" ""
}
