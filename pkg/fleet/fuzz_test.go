package fleet_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
)

// checkFiles must end without a panic, and name a file for every error.
func checkFiles(t *testing.T, files map[string]string) finding.Report {
	t.Helper()
	clusters, err := fleet.Open(scenario.Tree(files), fleet.Options{})
	if err != nil {
		t.Fatal(err)
	}
	report, err := clusters.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if f.Severity == finding.Error && f.File == "" {
			t.Errorf("no file: %+v", f)
		}
	}
	return report
}

func FuzzBuild(f *testing.F) {
	f.Add("resources: [a.yaml]\nnamespace: a", settings, "8080")
	f.Add("resources: [a.yaml]\npatches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /data, value: {a: \"${x:1:2}\"}}'}]", settings, "a: b")
	f.Add("resources: [a.yaml]\nconfigMapGenerator: [{name: b, files: [a.yaml], literals: ['a=${x}']}]", "kind: List\nitems: ["+settings+"]", "[")
	f.Fuzz(func(t *testing.T, overlay, object, value string) {
		checkFiles(t, map[string]string{
			"clusters/a/apps.yaml":    kustomization("apps", "./apps, postBuild: {substitute: {x: "+strconv.Quote(value)+"}}", "flux-system"),
			"apps/kustomization.yaml": overlay, "apps/a.yaml": object,
		})
	})
}

func FuzzDependencyReference(f *testing.F) {
	for _, reference := range []string{"db", "web/db", "/", "a/b/c", " app", ""} {
		f.Add(reference)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		const head = "apiVersion: kustodian.io/v1\nmetadata: {name: web}\nkind: "
		report := checkFiles(t, map[string]string{
			"kustodian.yaml":            head + "Project\nspec: {dialect: opt-out}",
			"clusters/web/cluster.yaml": head + "Cluster\nspec: {git: {owner: a, repository: b}}",
			"templates/web/db/a.yaml":   settings, "templates/web/app/README": "",
			"templates/web/template.yaml": head + "Template\nspec: {kustomizations: [{name: db, path: db}, {name: app, path: app, depends_on: [" + strconv.Quote(reference) + "]}]}",
		})
		if valid := slices.Contains([]string{"db", "web/db"}, strings.TrimSpace(reference)); report.Summary.Errors == 0 && !valid || reference == "db" && report.Summary.Errors > 0 {
			t.Errorf("%+v", report.Findings)
		}
	})
}
