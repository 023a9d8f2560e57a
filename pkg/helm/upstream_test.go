package helm_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestChartsAreBuiltAsBySourceController(t *testing.T) {
	chart := func(name, version, rest string) string {
		return "{apiVersion: v2, name: " + name + ", version: " + version + ", " + rest + "}"
	}
	needs := func(dependencies string) string { return chart("web", "1.0.0", "dependencies: ["+dependencies+"]") }
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: '{{ .Chart.Name }}-{{ .Chart.Version }}'}}"
	db := testenv.Files{"Chart.yaml": chart("db", "1.0.0", ""), "templates/a.yaml": account}
	large, packed := strings.Repeat("#", 6_000_000), string(db.Archive(t, "db"))
	const sized = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Values.size | default `none` }} }}"
	for name, c := range map[string]struct {
		files testenv.Files
		p     helm.Package
		// want is the objects' names, or a part of the error.
		want string
	}{
		"large file":           {files: testenv.Files{"web/big.txt": large}, want: "web/big.txt is larger than 5 MiB"},
		"large ignored file":   {files: testenv.Files{"web/big.txt": large, "web/.helmignore": "big.txt", "web/templates/a.yaml": account}, want: "web-1.0.0"},
		"large published file": {files: testenv.Files{"web/big.txt": large}, p: helm.Package{Published: manifest.Sum("large")}, want: "larger than 5 MiB"},
		"large dependency": {
			files: testenv.Files{"web/Chart.yaml": needs("{name: db, version: 1.x, repository: 'file://../db'}"), "db/big.txt": large}, want: "db/big.txt is larger",
		},
		"long list of values": {files: testenv.Files{"web/values.yaml": "a: [" + strings.Repeat("1,", 1_000_000) + "]"}, want: "values.yaml:1:1"},
		"empty schema":        {files: testenv.Files{"web/values.schema.json": ""}, want: "web/values.schema.json is not JSON"},
		"empty published schema": {
			files: testenv.Files{"web/values.schema.json": ""}, p: helm.Package{Published: manifest.Sum("schema")}, want: "web/values.schema.json: EOF",
		},
		"folder and archive": {
			files: testenv.Files{"web/charts/db-1.0.0.tgz": packed, "web/charts/db/Chart.yaml": db["Chart.yaml"], "web/charts/db/templates/a.yaml": account},
			want:  "db-1.0.0",
		},
		"all values files missing": {
			files: testenv.Files{"web/values.yaml": "size: large", "web/templates/a.yaml": sized},
			p:     helm.Package{ValuesFiles: []string{"absent.yaml"}, IgnoreMissingValuesFiles: true}, want: "none",
		},
		"values file is a folder": {
			files: testenv.Files{"web/values.yaml": ""}, p: helm.Package{ValuesFiles: []string{"db"}, IgnoreMissingValuesFiles: true}, want: "db is a folder",
		},
		"no values to replace": {files: testenv.Files{"prod.yaml": "a: 1"}, p: helm.Package{ValuesFiles: []string{"prod.yaml"}}, want: "no values.yaml"},
		"published values of a sub-chart": {
			files: testenv.Files{"web/values.yaml": "", "web/charts/db/Chart.yaml": db["Chart.yaml"], "web/charts/db/values.yaml": ""},
			p:     helm.Package{Published: manifest.Sum("sub-chart"), ValuesFiles: []string{"charts/db/values.yaml"}}, want: "where source-controller does not look",
		},
		"dependency without a version": {files: testenv.Files{"web/Chart.yaml": needs("{name: db, repository: 'file://../db'}")}, want: "without a version"},
		"two aliases": {
			files: testenv.Files{"web/Chart.yaml": needs("{name: db, alias: a, version: 1.x, repository: 'file://../db'}, " +
				"{name: db, alias: b, version: 1.x, repository: 'file://../db'}, {name: db, alias: c, version: 1.x, repository: 'file://../db', condition: c.enabled}"),
				"web/values.yaml": "c: {enabled: false}"},
			want: "a-1.0.0 b-1.0.0",
		},
		"two aliases of a bundled chart": {
			files: testenv.Files{"web/charts/db-1.0.0.tgz": packed, "web/Chart.yaml": needs(
				"{name: db, alias: a, version: 1.x, repository: 'oci://charts.invalid'}, {name: db, alias: b, version: 1.x, repository: 'oci://charts.invalid'}")},
			want: "a-1.0.0 b-1.0.0",
		},
		"as many charts as dependencies": {
			files: testenv.Files{"web/charts/db-1.0.0.tgz": packed, "web/Chart.yaml": needs("{name: other, version: 1.x, repository: 'file://../absent'}")},
			want:  "db-1.0.0",
		},
	} {
		files := testenv.Files{"web/Chart.yaml": chart("web", "1.0.0", ""), "db/Chart.yaml": db["Chart.yaml"], "db/templates/a.yaml": account}
		maps.Copy(files, c.files)
		r := new(helm.Renderer)
		input := release(t, r, nil, "")
		c.p.Files, c.p.Path = artifact(files), "web"
		var err error
		if input.Chart, err = r.Open(c.p); err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s", name, err, c.want)
			}
			continue
		}
		out := r.Render(t.Context(), input)
		var names []string
		for _, o := range out.Objects {
			names = append(names, o.Data.Name())
		}
		if strings.Join(names, " ") != c.want && !strings.Contains(describe(out), c.want) {
			t.Errorf("%s: got %v and %q, want %s", name, names, describe(out), c.want)
		}
	}
}

func TestValuesFilesOf(t *testing.T) {
	for spec, want := range map[string][]string{
		"{valuesFiles: [./values.yaml]}":       nil,
		"{valuesFiles: [web/values.yaml]}":     {"web/values.yaml"},
		"{valuesFiles: [values.yaml, b.yaml]}": {"values.yaml", "b.yaml"},
	} {
		if got := helm.ValuesFilesOf(testenv.Objects(t, spec)[0]); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}

func TestRemoteSchemaRefusesNothingByItself(t *testing.T) {
	const remote = `{"$ref": "https://schemas.invalid/all.json#/definitions/limits"}`
	for schema, refuses := range map[string]bool{
		`{"oneOf": [{"type": "object"}, ` + remote + `]}`:                                    false,
		`{"oneOf": [{"type": "object"}, {"$ref": "#/$defs/b"}]}`:                             false,
		`{"oneOf": [{"type": "object"}, {"$ref": "https://schemas.invalid/all.json"}]}`:      false,
		`{"oneOf": [{"type": "object"}, {"$ref": "https://schemas.invalid/all.json#name"}]}`: false,
		`{"not": ` + remote + `}`:                                                          false,
		`{"if": ` + remote + `, "then": false}`:                                            false,
		`{"allOf": [` + remote + `], "unevaluatedProperties": false}`:                      false,
		`{"properties": {"list": {"contains": ` + remote + `, "maxContains": 1}}}`:         false,
		`{"allOf": [` + remote + `], "required": ["absent"]}`:                              true,
		`{"allOf": [` + remote + `], "not": {"type": "object"}}`:                           true,
		`{"allOf": [` + remote + `], "oneOf": [{}, {}]}`:                                   true,
		`{"oneOf": [{"type": "null"}, {"type": "string", "allOf": [` + remote + `]}]}`:     true,
		`{"allOf": [{"$ref": "https://schemas.invalid/all.json#name"}], "type": "string"}`: true,
	} {
		files := testenv.Files{"values.schema.json": `{"properties": {"a": ` + schema + `}, "$defs": {"b": ` + remote + `}}`}
		out := render(t, files, "values: {a: {list: [1, 2]}}")
		if out.Rendered == refuses || !strings.Contains(describe(out), "unchecked values-schema-remote") {
			t.Errorf("%s: got %s", schema, describe(out))
		}
	}
}

func TestPostRendererImagesApplyInTurn(t *testing.T) {
	files := testenv.Files{"templates/a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: 'nginx:1.0'}]}}"}
	out := render(t, files, "postRenderers: [{kustomize: {images: [{name: nginx, newName: mirror.example/nginx}, {name: nginx, newTag: '2.0'}]}}]")
	if !out.Rendered || out.Objects[0].Data.Maps("spec", "containers")[0].Text("image") != "mirror.example/nginx:1.0" {
		t.Errorf("got %+v", out)
	}
}

func TestHooksThatAreNotPostRenderedAreReadByHelmAlone(t *testing.T) {
	hook := func(events, rest string) testenv.Files {
		return testenv.Files{"templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a, annotations: {helm.sh/hook: " + events + "}}, " + rest + "}"}
	}
	out := render(t, hook("pre-install", "data: {9000: a, b: yes}"), "postRenderStrategy: nohooks")
	if want := (manifest.Object{"9000": "a", "b": true}); !out.Rendered || !reflect.DeepEqual(out.Objects[0].Data.Map("data"), want) {
		t.Errorf("got %+v, want %v", out, want)
	}
	if out := render(t, hook("crd-install", ""), "postRenderStrategy: separate"); !out.Rendered || len(out.Objects) > 0 {
		t.Errorf("for an unknown event, got %+v", out)
	}
}
