package helm_test

import (
	"reflect"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestUpgradeDiffersOnlyWhereTheChartMeansIt(t *testing.T) {
	r := &helm.Renderer{Cache: t.TempDir()}
	input := release(t, r, printing(`{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}`,
		`{{ if .Release.IsInstall }}{{ $_ := uuidv4 }}{{ end }}{{ randAlphaNum 8 }}`), "")
	install := printed(t, r.Render(t.Context(), input))
	input.Upgrade = true
	upgrade := printed(t, r.Render(t.Context(), input))
	if install.Text("t0") != "true false 1" || upgrade.Text("t0") != "false true 2" || install.Text("t1") != upgrade.Text("t1") {
		t.Errorf("install %v, upgrade %v", install, upgrade)
	}
}

func TestUpgradeRenamesObjectsWithRandomNames(t *testing.T) {
	for metadata, renamed := range map[string]bool{
		"name: a{{ randAlphaNum 9 | trunc 2 }}": true, "name: a{{ randNumeric 3 }}": true, "name: a{{ randInt 0 9 }}": true,
		"name: a{{ uuidv4 | trunc 4 }}": true, "name: a{{ now | unixEpoch }}": true, "name: a{{ now | date `2006` }}": true,
		"name: a, labels: {a: {{ randAlpha 4 }} }":                           false,
		"name: a{{ randAlpha 4 }}, annotations: {helm.sh/hook: pre-upgrade}": false,
	} {
		r := new(helm.Renderer)
		input := release(t, r, testenv.Files{"templates/a.yaml": "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {" + metadata + " }}"}, "")
		install := r.Render(t.Context(), input)
		input.Upgrade = true
		if upgrade := r.Render(t.Context(), input); !install.Rendered || reflect.DeepEqual(install, upgrade) == renamed {
			t.Errorf("{%s}: install %+v, upgrade %+v", metadata, install, upgrade)
		}
	}
}

func TestUpgradeHasItsOwnSwitches(t *testing.T) {
	files := testenv.Files{"values.schema.json": `{"required": ["a"]}`, "crds/a.yaml": definition("a", "")}
	const fails = -1
	for spec, want := range map[string][2]int{
		"values: {a: 1}":                           {1, 1},
		"values: {a: 1}, install: {crds: Skip}":    {0, 1},
		"values: {a: 1}, upgrade: {crds: Skip}":    {1, 0},
		"install: {disableSchemaValidation: true}": {1, fails},
		"upgrade: {disableSchemaValidation: true}": {fails, 1},
	} {
		r := new(helm.Renderer)
		input, got := release(t, r, files, spec), [2]int{fails, fails}
		for i := range got {
			input.Upgrade = i == 1
			if out := r.Render(t.Context(), input); out.Rendered {
				got[i] = len(out.Objects)
			}
		}
		if got != want {
			t.Errorf("{%s}: install and upgrade give %v objects, want %v", spec, got, want)
		}
	}
}

func TestLookupIsPartOfEveryKey(t *testing.T) {
	files := printing(`{{ $s := lookup "v1" "Secret" "apps" "db" }}{{ dig "data" "key" "none" $s }}{{ $_ := set $s "data" "changed" }}`,
		`{{ $all := lookup "v1" "Secret" "apps" "" }}{{ $all.kind }} {{ len $all.items }}`)
	dir := t.TempDir()
	kept := &helm.Renderer{Cache: dir}
	for _, key := range []string{"none", "one", "two", "none", "one"} {
		for _, r := range []*helm.Renderer{kept, {Cache: dir}} {
			input, want := release(t, r, files, ""), manifest.Object{"t0": key, "t1": "SecretList 0"}
			secret := manifest.Object{}.With(key, "data", "key")
			if key != "none" {
				want["t1"] = "SecretList 1"
				input.Lookup = func(_, _, _, name string) map[string]any {
					if name == "" {
						return map[string]any{"items": []any{map[string]any(secret)}}
					}
					return secret
				}
			}
			if got := printed(t, r.Render(t.Context(), input)); !reflect.DeepEqual(got, want) || secret.Text("data", "key") != key {
				t.Errorf("got %v, want %v; the Secret is %v", got, want, secret)
			}
		}
	}
	if got := len(cacheFiles(dir)); got != 3 {
		t.Errorf("the cache has %d entries, want the chart's summary, and the questions and the output for an empty cluster", got)
	}
}

func TestFailureAfterALookupThatFindsSomethingIsAnError(t *testing.T) {
	r := new(helm.Renderer)
	input := release(t, r, printing(`{{ (lookup "v1" "Secret" "apps" "db").data.key }}`), "")
	input.Lookup = func(_, _, _, _ string) map[string]any { return map[string]any{"kind": "Secret"} }
	if out := r.Render(t.Context(), input); out.Rendered || out.Problems[0].Code != helm.TemplateFailed {
		t.Errorf("got %+v", out)
	}
}

func TestHelm3DefaultsKeepHooksFromPostRenderers(t *testing.T) {
	files := testenv.Files{"templates/a.yaml": "{apiVersion: batch/v1, kind: Job, metadata: {generateName: a-, annotations: {helm.sh/hook: pre-install}}}"}
	r := new(helm.Renderer)
	input := release(t, r, files, "")
	for _, input.Helm3Defaults = range []bool{false, true} {
		if out := r.Render(t.Context(), input); out.Rendered != input.Helm3Defaults {
			t.Errorf("with the gate %t: %+v", input.Helm3Defaults, out)
		}
	}
}

func TestChartIdentity(t *testing.T) {
	open := func(values, build string) *helm.Chart {
		files := testenv.Files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.2.3}", "values.yaml": values}
		chart, err := new(helm.Renderer).Open(helm.Package{Files: artifact(files), Path: ".", Build: build})
		if err != nil {
			t.Fatal(err)
		}
		return chart
	}
	plain, built, changed := open("a: 1", ""), open("a: 1", "abc"), open("a: 2", "")
	if plain.Name() != "web" || plain.Version() != "1.2.3" || built.Version() != "1.2.3+abc" {
		t.Errorf("got %s %s and %s", plain.Name(), plain.Version(), built.Version())
	}
	if plain.Digest() != built.Digest() || plain.Digest() == changed.Digest() {
		t.Error("the digest does not follow the files alone")
	}
}
