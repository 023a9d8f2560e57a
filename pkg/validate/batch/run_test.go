package batch_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/validate/batch"
)

func ExampleChecker_Run() {
	checker, _ := batch.New(batch.Options{})
	result, _ := checker.Run(context.Background(), batch.Input{Path: "app.yaml", Reader: strings.NewReader(`
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {port: 8080}
`)})
	for _, f := range result.Report().Findings {
		fmt.Println(f.Position, f.Message)
	}
	// Output: app.yaml:5:14 port must be a string, not the integer 8080
}

func TestACRDAtTheEndOfALongStreamCounts(t *testing.T) {
	crd, err := os.ReadFile("../testdata/widgets.example.com.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var widgets strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&widgets, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w%d}, spec: {min: %d}}\n---\n", i, 1+i/4999*10)
	}
	checker, _ := batch.New(batch.Options{IgnoreMissingSchemas: true})
	for text, want := range map[string]string{
		widgets.String() + string(crd): "1 9999 invalid-value 0",
		widgets.String():               "1 1 no-schema 5000",
	} {
		result, err := checker.Run(t.Context(), batch.Input{Reader: strings.NewReader(text)})
		r := result.Report()
		if got := fmt.Sprintf("%d %d %s %d", len(r.Findings), r.Findings[0].Line, r.Findings[0].Code, r.Summary.Unchecked); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	checker, _ := batch.New(batch.Options{})
	for text, want := range map[string]string{
		"---\na: " + strings.Repeat("x", 33<<20):          "larger than 32 MiB",
		"a: [" + strings.Repeat("1,", 700_000) + "]":      "more than 600000 keys and items",
		strings.Repeat("{}", 700_000):                     "more than 600000 keys and items",
		"kind: List\nitems: &a [{kind: List, items: *a}]": "anchor contains itself",
		"kind: List\nitems:\n- &a {a: " + strings.Repeat("x", 1<<20) + "}\n" + strings.Repeat("- *a\n", 3000): "aliases expand",
	} {
		result, _ := checker.Run(t.Context(), batch.Input{Reader: strings.NewReader(text)})
		if f := result.Report().Findings; len(f) != 1 || !strings.Contains(f[0].Message, want) || f[0].Line == 0 {
			t.Errorf("got %.300v, want %q", f, want)
		}
	}
}
