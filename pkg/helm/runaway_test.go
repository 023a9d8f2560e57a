package helm_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/helm"
)

// schemaBomb makes each definition try the one before it twice.
func schemaBomb() string {
	definitions := []string{`"d0": {"type": "string"}`}
	for i := range 60 {
		definitions = append(definitions, fmt.Sprintf(`"d%d": {"anyOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i+1, i))
	}
	return `{"$ref": "#/$defs/d60", "$defs": {` + strings.Join(definitions, ", ") + `}}`
}

func TestRunawayChartsEndInALocatedProblem(t *testing.T) {
	const stopped, configMap = ": it did not finish", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}"
	template := func(text string) testenv.Files {
		return testenv.Files{"templates/a.yaml": configMap, "templates/b.yaml": text, "templates/c.yaml": ""}
	}
	var copies []string
	for i := range 32 {
		copies = append(copies, fmt.Sprintf(`{"op": "copy", "from": "/data", "path": "/data/k%d"}`, i))
	}
	const inTemplate = "template-failed : web/templates/b.yaml"
	for name, c := range map[string]struct {
		files      testenv.Files
		spec, want string
	}{
		"doubled text": {template(`{{ $s := "a" }}{{ range 40 }}{{ $s = cat $s $s }}{{ end }}`), "", inTemplate + stopped},
		"doubled list": {template(`{{ $l := list 1 }}{{ range 40 }}{{ $l = concat $l $l }}{{ end }}`), "", inTemplate + stopped},
		"seq":          {template(`{{ seq 1000000000 }}`), "", inTemplate + stopped},
		"indent":       {template(`{{ indent 5000000000 "a" }}`), "", inTemplate + stopped},
		"own dict":     {template(`{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ $d }}`), "", inTemplate + stopped},
		"own template": {template(`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`), "", inTemplate},
		"regex":        {template(`{{ regexMatch (print (repeat 20 "a{0,1000}") "b") (repeat 1000000 "a") }}`), "", inTemplate + stopped},
		"keys":         {template(`{{ range 1000 }}{{ derivePassword 1 "long" "a" "b" "c" }}{{ end }}`), "", inTemplate + stopped},
		"lookups":      {template(`{{ range 1000000000 }}{{ $_ := lookup "v1" "Secret" "a" (print .) }}{{ end }}`), "", inTemplate},
		"long failure": {template(`{{ fail (repeat 1000000 "a ") }}`), "", " a a ..."},
		"schema":       {testenv.Files{"values.schema.json": schemaBomb()}, "", "chart-invalid : web/values.schema.json" + stopped},
		"patch": {
			template(""), "postRenderers: [{kustomize: {}}, {kustomize: {patches: [{target: {kind: ConfigMap}, patch: '[" + strings.Join(copies, ",") + "]'}]}}]",
			"post-render-failed spec.postRenderers[1]: the post-renderer fails" + stopped,
		},
	} {
		r := &helm.Renderer{Timeout: time.Second}
		out := r.Render(t.Context(), release(t, r, c.files, c.spec))
		if got := describe(out); out.Rendered || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.300q, want %q", name, got, c.want)
		}
	}
}

func describe(out *helm.Output) string {
	var lines []string
	for _, p := range out.Problems {
		lines = append(lines, fmt.Sprintf("%s%s %s: %s", map[bool]string{true: "unchecked "}[p.Unchecked], p.Code, p.Field, p.Message))
	}
	return strings.Join(lines, "\n")
}

func TestOversizedReferencesAreNotParsed(t *testing.T) {
	lines := []string{"a0: &a0 [b]"}
	for i := range 40 {
		lines = append(lines, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i))
	}
	aliases := strings.Join(lines, "\n")
	for text, want := range map[string]string{"a: [" + strings.Repeat("1,", 600_000) + "]": "larger than the 1 MiB", aliases: "more than"} {
		if _, err := helm.MergeValues([]helm.Reference{{Text: text}}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", text, err, want)
		}
	}
}

func TestTooManyObjects(t *testing.T) {
	r := &helm.Renderer{Timeout: time.Minute}
	files := testenv.Files{"templates/a.yaml": "{{ range 30000 }}\n---\n{apiVersion: v1, kind: Pod, metadata: {name: a{{ . }} }}{{ end }}"}
	if got := describe(r.Render(t.Context(), release(t, r, files, ""))); !strings.Contains(got, "more than 20000 objects") {
		t.Errorf("got %q", got)
	}
}

func TestOtherValuesOfARunawayChartStillRender(t *testing.T) {
	r := &helm.Renderer{Timeout: 500 * time.Millisecond}
	files := printing(`{{ range (int64 .Values.count) }}{{ end }}done`)
	first := r.Render(t.Context(), release(t, r, files, "values: {count: 9000000000000}"))
	second := r.Render(t.Context(), release(t, r, files, "values: {count: 8000000000000}"))
	if first.Rendered || describe(first) != describe(second) {
		t.Errorf("one cause reads as %q and as %q", describe(first), describe(second))
	}
	if got := printed(t, r.Render(t.Context(), release(t, r, files, "values: {count: 1}"))); got.Text("t0") != "done" {
		t.Errorf("got %v", got)
	}
}

func TestCancelledRenderIsNotKept(t *testing.T) {
	r := new(helm.Renderer)
	input := release(t, r, printing("a"), "")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if r.Render(ended, input).Rendered || !r.Render(t.Context(), input).Rendered {
		t.Error("want no output for the ended context, and output after it")
	}
}
