package validate_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	_ "sigs.k8s.io/gateway-api/pkg/consts" // keeps the module, whose CRDs the tests read, in go.mod

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) manifest.Object {
	return must(must(manifest.Parse("", []byte(text)))[0].Object(manifest.Kubectl))
}

func testCRDs() *schema.CRDs {
	module := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output())))
	gateway := module + "/config/crd/standard/gateway.networking.k8s.io_"
	return schema.FluxCRDs().With(must(schema.LoadCRDs("testdata/widgets.example.com.yaml", gateway+"gateways.yaml", gateway+"httproutes.yaml"))...)
}

func describe(p validate.Problem) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s | %s", p.Severity, p.Code, p.Path, p.Message, p.Hint), " | ")
}

// TestRecordedVerdicts compares with what kube-apiserver 1.34.3 said to a
// strict server-side apply of each case, and keeps the wording in a golden file.
func TestRecordedVerdicts(t *testing.T) {
	validator, crds := validate.New(34, validate.Kubectl), testCRDs()
	var golden strings.Builder
	for line := range strings.Lines(string(must(os.ReadFile("testdata/verdicts.tsv")))) {
		row := strings.Split(line, "\t")
		valid := true
		refuse := func(err error) {
			valid = false
			fmt.Fprintln(&golden, err)
		}
		docs, err := manifest.Parse(row[0], must(os.ReadFile("testdata/cases/"+row[0])))
		if err != nil {
			refuse(err)
			docs = nil
		}
		for _, doc := range docs {
			for _, item := range doc.Objects() {
				object, err := item.Object(manifest.Kubectl)
				if err != nil {
					refuse(err)
					continue
				}
				before := object.Clone()
				problems := validator.Object(object, crds)
				if !reflect.DeepEqual(object, before) {
					t.Errorf("%s: the object was changed", row[0])
				}
				valid = valid && !problems.Refused() && !problems.Unchecked()
				for _, p := range problems {
					fmt.Fprintln(&golden, p.Locate(item), describe(p))
				}
			}
		}
		if valid != (row[1] == "valid") {
			t.Errorf("%s: the server says %s", row[0], row[1])
		}
	}
	const file = "testdata/problems.golden"
	if *update {
		if err := os.WriteFile(file, []byte(golden.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if d := diff.Diff(file, must(os.ReadFile(file)), "got", []byte(golden.String())); d != nil {
		t.Errorf("run with -update if this is meant:\n%s", d)
	}
}
