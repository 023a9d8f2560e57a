package helm_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

func artifact(files testenv.Files) *source.Artifact {
	a := source.NewArtifact()
	for name, content := range files {
		a.AddData(name, name, []byte(content))
	}
	return a
}

// release makes the HelmRelease apps/demo of a chart, which gets a Chart.yaml if it has none.
func release(t *testing.T, r *helm.Renderer, files testenv.Files, spec string) helm.Release {
	t.Helper()
	all := testenv.Files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}
	maps.Copy(all, files)
	chart, err := r.Open(helm.Package{Files: artifact(all), Path: "."})
	if err != nil {
		t.Fatal(err)
	}
	object := testenv.Objects(t, "{metadata: {name: demo, namespace: apps}, spec: {"+spec+"}}")[0]
	values, err := helm.MergeValues(nil, object.Map("spec", "values"))
	if err != nil {
		t.Fatal(err)
	}
	return helm.Release{Object: object, Chart: chart, Values: values, Kubernetes: 34}
}

func render(t *testing.T, files testenv.Files, spec string) *helm.Output {
	t.Helper()
	r := new(helm.Renderer)
	return r.Render(t.Context(), release(t, r, files, spec))
}

// printing makes a chart whose one ConfigMap holds what each template gives.
func printing(templates ...string) testenv.Files {
	var text, defined strings.Builder
	text.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: out}\ndata:\n")
	for i, template := range templates {
		fmt.Fprintf(&defined, `{{ define "t%d" }}%s{{ end }}`, i, template)
		fmt.Fprintf(&text, "  t%d: {{ include \"t%[1]d\" . | toJson }}\n", i)
	}
	return testenv.Files{"templates/out.yaml": text.String(), "templates/_all.tpl": defined.String()}
}

func printed(t *testing.T, out *helm.Output) manifest.Object {
	t.Helper()
	if !out.Rendered {
		t.Fatalf("not rendered: %+v", out.Problems)
	}
	return out.Objects[0].Data.Map("data")
}

// compareWithHelm renders a chart with keelson and with "helm template".
func compareWithHelm(t *testing.T, files testenv.Files, values string) {
	t.Helper()
	dir := t.TempDir()
	testenv.Files{"values": values, "chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}.Write(t, dir)
	files.Write(t, filepath.Join(dir, "chart"))
	cmd := exec.Command(testenv.Tool(t, "helm"), "template", "demo", "chart", "--namespace=apps", "--values=values",
		"--include-crds", "--kube-version=1.34.0", "--api-versions=shop.example.com/v1/Order")
	cmd.Dir, cmd.Stderr = dir, t.Output()
	yaml, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	tidy := func(o manifest.Object) manifest.Object {
		o = o.Without("metadata", "labels", helm.NameLabel).Without("metadata", "labels", helm.NamespaceLabel)
		return o.WithMetadata("labels").WithMetadata("annotations")
	}
	want, got := map[manifest.Ref]manifest.Object{}, map[manifest.Ref]manifest.Object{}
	for _, object := range testenv.Objects(t, string(yaml)) {
		want[object.Ref()] = tidy(object)
	}
	out := render(t, files, "test: {enable: true}, values: "+values)
	for _, object := range out.Objects {
		got[object.Data.Ref()] = tidy(object.Data)
	}
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("got %v, want %v; problems: %v", slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)), out.Problems)
	}
	for ref := range want {
		if !reflect.DeepEqual(got[ref], want[ref]) {
			t.Errorf("got\n%v\nwant\n%v", got[ref], want[ref])
		}
	}
}

func TestObjectsEqualHelmTemplate(t *testing.T) {
	for _, values := range []string{
		"{}",
		"{db: {enabled: false}, settings: {colour: null}, replicas: 3, resources: {limits: {cpu: 1.5}}}",
		"{cache: {enabled: true, service: {port: 6379}}, global: {region: south}, greeting: '{{ include \"parts.owner\" . }}'}",
	} {
		compareWithHelm(t, testenv.ReadFiles(t, "testdata/shop"), values)
	}
}

func TestFunctionsEqualHelms(t *testing.T) {
	var templates []string
	for name := range strings.FieldsSeq("toYaml mustToYaml toYamlPretty toJson mustToJson toToml") {
		templates = append(templates, "{{ "+name+" .Values.data }}", "{{ "+name+" (dict) }}")
	}
	for name := range strings.FieldsSeq("fromYaml fromYamlArray fromJson fromJsonArray fromToml") {
		for _, input := range []string{`""`, `"a = 1"`, `"[1, \"b\"]"`, `"{\"a\": 10000000}"`, `"a: [b"`, `"on: yes"`} {
			templates = append(templates, "{{ "+name+" "+input+" | printf \"%#v\" }}")
		}
	}
	templates = append(templates,
		`{{ tpl "" . }}|{{ tpl " " . }}|{{ tpl "<no value>" . }}|{{ tpl "{{/* nothing */}}" . }}|{{ tpl "{{ .absent }}" . | len }}`,
		`{{ tpl "{{ define \"t0\" }}inner{{ end }}{{ include \"t0\" . }} {{ tpl \"{{ template `+"`t0`"+` . }}\" . }}" . }} {{ include "t0" . }}`,
		`{{ tpl "{{ template \"t1\" . }}" . }} {{ tpl "{{ .a }}" (dict "a" 1) }}`,
		`{{ required "no" 0 }} {{ required "no" false }} {{ required "no" .Values.data }} {{ lookup "v1" "Secret" "a" "b" }} {{ getHostByName "localhost" }}`,
		`{{ until 3 }} {{ until -2 }} {{ until 0 }} {{ untilStep 9 1 -4 }} {{ repeat 2 "ab" }}`,
		`{{ encryptAES "key" "text" | decryptAES "key" }} {{ toDate "2006-01-02" "2020-02-03" | date "Jan 2" }} {{ dateInZone "15:04" 60 "UTC" }}`,
		`{{ len (randAlphaNum 9) }} {{ len (randNumeric 3) }} {{ len (randBytes 8) }} {{ len uuidv4 }} {{ len (bcrypt "a") }} {{ randInt 4 5 }}`,
		`{{ $ca := genCA "ca" 1 }}{{ $again := buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}{{ (genSignedCert "a" nil (list "b") 1 $again).Cert | trunc 27 }}`,
		`{{ typeOf . }} {{ typeOf .Values }} {{ typeOf .Values.data }} {{ .Chart.IsRoot }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.Copy.KubeVersion.GitVersion }}`,
	)
	compareWithHelm(t, printing(templates...), "{data: {text: 'a <b>', lines: \"a\\nb\\n\", word: 'yes', large: 10000000, list: [1.5, {a: b}]}}")
}

func TestRandomValuesAndTimeAreDeterministic(t *testing.T) {
	files := printing(
		`{{ if .Values.more }}{{ randAlphaNum 8 }}{{ genCA "other" 1 }}{{ end }}`,
		`{{ randAlphaNum 8 }} {{ randAlpha 8 }} {{ randAscii 8 }} {{ randNumeric 8 }} {{ randBytes 8 }} {{ randInt 0 999 }} {{ uuidv4 }} {{ shuffle "abcdefgh" }}`,
		`{{ now | unixEpoch }} {{ now }} {{ date "15:04:05.000000" "" }} {{ ago now }} {{ htpasswd "a" "b" }} {{ encryptAES "a" "b" }}`,
		`{{ $ca := genCA "ca" 1 }}{{ $ca }} {{ genSignedCert "a" nil nil 1 $ca }} {{ genSelfSignedCert "a" nil nil 1 }} {{ genCAWithKey "a" 1 (genPrivateKey "rsa") }}`,
		`{{ $d := dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5 "f" 6 "g" 7 "h" 8 "i" 9 }}{{ keys $d }} {{ values $d }}`,
	)
	first, second := printed(t, render(t, files, "")), printed(t, render(t, files, "values: {more: true}"))
	if second.Text("t0") == "" || !reflect.DeepEqual(first.Without("t0"), second.Without("t0")) {
		t.Errorf("first\n%v\nsecond\n%v", first, second)
	}
}

func TestObjectsWithRandomNamesStayApart(t *testing.T) {
	out := render(t, testenv.Files{"templates/a.yaml": "{{ range until 12 }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a-{{ randAlphaNum 5 }}}}{{ end }}"}, "")
	if len(out.Objects) != 12 {
		t.Errorf("got %+v", out)
	}
}

func TestRolesAndPolicies(t *testing.T) {
	for spec, want := range map[string]string{
		"":                               "backups.shop.example.com:crds demo-before:hook orders.shop.example.com:crds",
		"test: {enable: true}":           "backups.shop.example.com:crds demo-before:hook demo-test:hook orders.shop.example.com:crds",
		"values: {db: {enabled: false}}": "demo-before:hook orders.shop.example.com:crds",
		"install: {crds: Skip}":          "demo-before:hook",
		"install: {crds: Skip, disableHooks: true}":                                "demo-before:hook",
		"install: {crds: Skip, disableHooks: true}, upgrade: {disableHooks: true}": "",
	} {
		var got []string
		out := render(t, testenv.ReadFiles(t, "testdata/shop"), spec)
		for _, o := range out.Objects {
			if o.Role != helm.Managed {
				got = append(got, o.Data.Name()+":"+string(o.Role))
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != want || !out.Rendered {
			t.Errorf("{%s}: got %v, want %s", spec, got, want)
		}
	}
}

func TestHooksBeforeFlux29(t *testing.T) {
	r := new(helm.Renderer)
	input := release(t, r, testenv.ReadFiles(t, "testdata/shop"), "")
	for _, input.BeforeFlux29 = range []bool{false, true} {
		objects := r.Render(t.Context(), input).Objects
		hook := objects[slices.IndexFunc(objects, func(o helm.Object) bool { return o.Role == helm.Hook })]
		if labelled := hook.Data.Label(helm.NameLabel) != ""; labelled == input.BeforeFlux29 {
			t.Errorf("before 2.9: %t, post-rendered: %t", input.BeforeFlux29, labelled)
		}
	}
}

func TestProblems(t *testing.T) {
	template := func(text string) testenv.Files { return testenv.Files{"templates/a.yaml": text} }
	schema := func(text string) testenv.Files { return testenv.Files{"values.schema.json": text} }
	for _, c := range []struct {
		files      testenv.Files
		spec, want string
	}{
		{template("\n{{ if }}"), "", "chart-invalid : web/templates/a.yaml:2: missing value for if"},
		{template("{{ env `HOME` }}"), "", `chart-invalid : web/templates/a.yaml:1: function "env" not defined`},
		{template("{{ .Values.a.b }}"), "", "template-failed : web/templates/a.yaml:1:10: <.Values.a.b>: nil pointer"},
		{printing(`{{ required "set a" .Values.a }}`), "", "template-failed : web/templates/out.yaml: web/templates/_all.tpl:1:20: set a"},
		{template(`{{ include "absent" . }}`), "", `no template is named "absent"`},
		{template("{{ tpl .Values.a . }}"), "values: {a: '{{ tpl .Values.a . }}'}", "nest more than 2000 deep"},
		{template("{{ until 2000000000 }}"), "", "more than 1048576 numbers"},
		{template(`{{ range 100 }}{{ repeat 1000000 "a" }}{{ end }}`), "", "more than 64 MiB"},
		{template("\n---\n\na: b\n c: d"), "", "web/templates/a.yaml: line 5 of its output"},
		{template("kind: ConfigMap"), "", "line 1 of its output: an object needs an apiVersion"},
		{template("{apiVersion: v1, kind: Pod}"), "", "this Pod has no name"},
		{template(`{{ $s := lookup "v1" "Secret" "a" "b" }}{{ $s.data.key }}`), "", "unchecked chart-needs-cluster"},
		{testenv.Files{"templates/a.yaml": `{{ fail "no" }}`, "templates/b.yaml": `{{ $_ := lookup "v1" "Secret" "a" "b" }}`}, "", "template-failed"},
		{template(`{{ if not (.Capabilities.APIVersions.Has "a.example.com/v1") }}{{ fail "no" }}{{ end }}`), "", "unchecked chart-needs-cluster : not rendered: the chart asks for a.example.com/v1"},
		{template(`{{ $_ := .Capabilities.APIVersions.Has "a.example.com/v1" }}{{ fail "no" }}`), "", "template-failed"},
		{testenv.Files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '<1.30'}"}, "", "chart-incompatible : the chart needs Kubernetes <1.30, not 1.34"},
		{nil, "releaseName: Upper", "chart-incompatible spec.releaseName"},
		{template("{apiVersion: v1, kind: Pod, metadata: {name: a}}"), "postRenderers: [{kustomize: {patches: [{target: {kind: Pod}, patch: '- {op: remove, path: /spec/a}'}]}}]", "post-render-failed spec.postRenderers[0]"},
		{schema(`{"properties": {"a": {"items": {"type": "string"}}}}`), "values: {a: [b, 1]}", "values-schema spec.values.a[1]: web/values.schema.json: got number, want string"},
		{schema(`{"additionalProperties": false}`), "values: {a: 1}", "values-schema spec.values.a: "},
		{schema(`{"properties": {"a": {"oneOf": [{"type": "null"}, {"properties": {"b": {"minimum": 2}}}]}}}`), "values: {a: {b: 1}}", "values-schema spec.values.a.b: web/values.schema.json: minimum"},
		{schema(`{"$ref": "https://schemas.invalid/all.json#/a"}`), "", "unchecked values-schema-remote"},
		{schema(`{"required": ["b"], "properties": {"a": {"$ref": "https://schemas.invalid/all.json#/a"}}}`), "", "missing property 'b'"},
		{schema(`{"$ref": "other.json"}`), "", "cannot refer to another file"},
		{schema(`{"type": 1}`), "", "chart-invalid : web/values.schema.json"},
		{template("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  9000: web"), "", "line 5 of its output: the key 9000 is not a string"},
		{template("apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  labels: [a]"), "", "line 5 of its output: metadata.labels must be a mapping"},
		{template("{apiVersion: v1, kind: Pod, metadata: {name: a, name: a}}"), "", `the key "name" comes twice`},
		{template(`{{ lookup "extensions/v1beta1" "Ingress" "a" "b" }}`), "", `template-failed : web/templates/a.yaml:1:3: <lookup "extensions/v1beta1" "Ingress" "a" "b">: error calling lookup`},
		{nil, "postRenderers: [{kustomize: {patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: a}}'}]}}]", "post-render-failed"},
	} {
		if got := describe(render(t, c.files, c.spec)); !strings.Contains(got, c.want) {
			t.Errorf("%v {%s}:\ngot  %q\nwant %q", c.files, c.spec, got, c.want)
		}
	}
	if out := render(t, schema(`{"required": ["a"]}`), "install: {disableSchemaValidation: true}"); !out.Rendered {
		t.Errorf("with the schema turned off: %+v", out.Problems)
	}
}

func TestEndlessTemplateIsStoppedAndNotCached(t *testing.T) {
	r := &helm.Renderer{Cache: t.TempDir(), Timeout: 300 * time.Millisecond}
	input := release(t, r, testenv.Files{"templates/a.yaml": `{{ range 9000000000000 }}{{ end }}`}, "")
	before := len(cacheFiles(r.Cache))
	out := r.Render(t.Context(), input)
	if out.Rendered || !strings.Contains(out.Problems[0].Message, "did not finish") || len(cacheFiles(r.Cache)) > before {
		t.Errorf("got %+v, and the cache has %d entries", out, len(cacheFiles(r.Cache)))
	}
	if r.Render(t.Context(), input) != out {
		t.Error("it was run again")
	}
}

func TestPackages(t *testing.T) {
	files := testenv.Files{
		"web/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: near, version: 1.x, repository: 'file://../near'}, {name: far, version: 2.0.0, repository: 'oci://charts.invalid'}]}",
		"web/values.yaml":        "a: default",
		"web/templates/out.yaml": "\ufeff{apiVersion: v1, kind: ConfigMap, metadata: {name: out},\r\n data: {t0: '{{ .Chart.Version }} {{ .Values.a }} {{ keys .Subcharts }}'}}",
		"near/Chart.yaml":        "{apiVersion: v2, name: near, version: 1.1.0}",
		"prod.yaml":              "a: prod",
	}
	files["plain.tgz"] = string(testenv.Files{"Chart.yaml": "{apiVersion: v2, name: plain, version: 3.0.0}", "templates/out.yaml": files["web/templates/out.yaml"]}.Archive(t, "plain"))
	r := &helm.Renderer{Dependency: func(_, name, version string) (helm.Package, error) {
		return helm.Package{Files: artifact(testenv.Files{"Chart.yaml": "{apiVersion: v2, name: " + name + ", version: " + version + "}"}), Path: "."}, nil
	}}
	for want, p := range map[string]helm.Package{
		"1.0.0 default [far near]":          {Path: "web"},
		"1.0.0+abc prod [far near]":         {Path: "web", ValuesFiles: []string{"./prod.yaml", "absent.yaml"}, IgnoreMissingValuesFiles: true, Build: "abc", Tag: "v1.0.0"},
		"3.0.0  []":                         {Path: "plain.tgz"},
		"absent.yaml does not exist":        {Path: "web", ValuesFiles: []string{"absent.yaml"}},
		"wab does not exist":                {Path: "wab"},
		"web/templates/Chart.yaml does not": {Path: "web/templates"},
		"tag 1.0.1 is not the chart's":      {Path: "web", Tag: "1.0.1"},
	} {
		p.Files = artifact(files)
		input := release(t, r, nil, "")
		var err error
		if input.Chart, err = r.Open(p); err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		} else if got := printed(t, r.Render(t.Context(), input)).Text("t0"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

type apis []string

func (a apis) Has(api string) bool { return slices.Contains(a, api) }
func (a apis) All() []string       { return a }

func cacheFiles(dir string) map[string][]byte {
	names, _ := filepath.Glob(filepath.Join(dir, "*", "[0-9a-f]*"))
	files := map[string][]byte{}
	for _, name := range names {
		files[name], _ = os.ReadFile(name)
	}
	return files
}

// definition is a CRD whose schema is large enough to be parsed only once.
func definition(kind, description string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.example.com},
  spec: {group: example.com, names: {kind: %[1]s}, description: "%s", padding: %s}}`, kind, description, strings.Repeat("x", 20_000))
}

func TestReleasesShareTheSpecsOfTheirCRDs(t *testing.T) {
	files := testenv.Files{"crds/a.yaml": definition("a", ""), "templates/b.yaml": definition("b", "{{ .Values.text }}")}
	specs := []string{
		"values: {text: one}", "values: {text: one, other: 1}", "values: {text: two}",
		"values: {text: one}, postRenderers: [{kustomize: {patches: [{target: {name: bs.example.com}, patch: '- {op: add, path: /spec/description, value: three}'}]}}]",
	}
	dir := t.TempDir()
	all := func() {
		t.Helper()
		r, digests := &helm.Renderer{Cache: dir}, map[manifest.Digest]bool{}
		for i, want := range []string{"one", "one", "two", "three"} {
			out := r.Render(t.Context(), release(t, r, files, specs[i]))
			if !reflect.DeepEqual(out, render(t, files, specs[i])) || out.Objects[1].Data.Text("spec", "description") != want {
				t.Fatalf("%s: got another output than a new renderer gives", specs[i])
			}
			digests[out.Objects[1].Digest(out.Objects[1].Data)] = true
		}
		if len(digests) != 3 {
			t.Errorf("got %d digests for three contents", len(digests))
		}
	}
	all()
	entries, size := cacheFiles(dir), 0
	for name, data := range entries {
		size += len(data)
		if err := os.Remove(name); err != nil {
			t.Fatal(err)
		}
		if all(); len(cacheFiles(dir)) != len(entries) {
			t.Errorf("%s was not written again", name)
		}
	}
	if size > 5*20_000 {
		t.Errorf("four distinct specs take %d bytes", size)
	}
}

// Every run has a new renderer, so only the disk is shared.
func TestDiskCacheNeverChangesAResult(t *testing.T) {
	const has = `{{ .Capabilities.APIVersions.Has "a.example.com/v1" }}`
	asking := printing(`{{ .Values.password }} {{ .Release.Name }} {{ .Capabilities.KubeVersion.Minor }} ` + has +
		`{{ if .Capabilities.APIVersions.Has "a.example.com/v1" }}{{ .Capabilities.APIVersions.Has "b.example.com/v1" }}{{ end }}`)
	listing := printing(`{{ has "b.example.com/v1" .Capabilities.APIVersions }}`)
	dumping := printing(`{{ toYaml .Capabilities | contains "b.example.com/v1" }}`)
	a, b := "a.example.com/v1", "b.example.com/v1"
	type run struct {
		files testenv.Files
		spec  string
		apis  apis
		older bool
	}
	runs := []run{
		{files: asking}, {files: asking, older: true}, {files: asking, apis: apis{a}}, {files: asking, apis: apis{a, b}},
		{files: listing}, {files: listing, apis: apis{b}}, {files: dumping}, {files: dumping, apis: apis{b}},
		{files: asking, spec: "values: {password: correct-horse}"}, {files: asking, spec: "releaseName: other"},
		{files: asking, spec: "commonMetadata: {labels: {a: b}}"},
		{files: asking, spec: "postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /count, value: 1}'}]}}]"},
	}
	dir := t.TempDir()
	do := func(cache string, c run) *helm.Output {
		r := &helm.Renderer{Cache: cache}
		input := release(t, r, c.files, c.spec)
		if input.APIs = c.apis; c.older {
			input.Kubernetes--
		}
		return r.Render(t.Context(), input)
	}
	all := func() {
		t.Helper()
		for _, c := range runs {
			if got, want := do(dir, c), do("", c); !reflect.DeepEqual(got, want) || !got.Rendered {
				t.Errorf("%+v: got %+v, want %+v", c, got, want)
			}
		}
	}
	distinct := map[string]bool{}
	for _, c := range runs {
		text, _ := json.Marshal(do("", c))
		distinct[string(text)] = true
	}
	if len(distinct) != len(runs)-2 { // listing and dumping give the same
		t.Errorf("only %d of the runs differ", len(distinct))
	}
	all()
	all()

	// Sealing is randomised, so an entry that is unchanged was not written again.
	before := cacheFiles(dir)
	all()
	do(dir, run{files: asking, apis: apis{"unrelated.example.com/v1"}, spec: "interval: 1h"})
	if !reflect.DeepEqual(before, cacheFiles(dir)) {
		t.Error("a warm run rendered again")
	}
	for name, data := range before {
		if bytes.Contains(data, []byte("correct-horse")) {
			t.Errorf("%s shows a value", name)
		}
		if err := os.WriteFile(name, data[:len(data)-1], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	all()
	all()
	repaired := cacheFiles(dir)
	if all(); !reflect.DeepEqual(repaired, cacheFiles(dir)) {
		t.Error("damaged entries were not replaced")
	}
}
