package generate_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// recorded loads a project of testdata in the dialect that its name starts with.
func recorded(t *testing.T, name string, edit ...string) *generate.Generator {
	all := files{}
	dir := filepath.Join("testdata", name, "project")
	must(t, filepath.WalkDir(dir, func(file string, _ os.DirEntry, _ error) error {
		if data, err := os.ReadFile(file); err == nil {
			all[filepath.ToSlash(file[len(dir)+1:])] = strings.NewReplacer(edit...).Replace(string(data))
		}
		return nil
	}))
	dialect := project.OptIn
	if strings.HasPrefix(name, "opt-out") {
		dialect = project.OptOut
	}
	return generatorOf(t, all.tree(), dialect, generate.Options{})
}

// parsed parses the text of each patch, and puts the preserved kinds in the
// place of the preservation patches, which differ on purpose.
func parsed(t *testing.T, o manifest.Object) manifest.Object {
	var patches []any
	var kinds []string
	for _, patch := range o.Maps("spec", "patches") {
		if text := patch.Text("patch"); strings.Contains(text, generate.PreserveLabel) {
			kinds = append(kinds, strings.Split(patch.Text("target", "kind"), "|")...)
		} else {
			patches = append(patches, patch.With(objectsIn(t, text)[0], "patch"))
		}
	}
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "Namespace" })
	return o.With(patches, "spec", "patches").With(strings.Join(kinds, " "), "preserves")
}

// corrected gives what Kustodian should have generated.
func corrected(name string, o manifest.Object) manifest.Object {
	if checks := o.Maps("spec", "customHealthChecks"); len(checks) > 0 {
		var list []any
		for _, check := range checks {
			list = append(list, map[string]any(check.Without("namespace")))
		}
		o = o.Without("spec", "customHealthChecks").With(list, "spec", "healthCheckExprs")
	}
	switch name + " " + o.Name() {
	case "opt-out-enablement/objects pg-archive":
		o = o.With("Secret", "preserves")
	case "opt-out-fields/from-git gateway-proxy":
		o = o.With("flux-system", "spec", "sourceRef", "name")
	case "opt-out-fields/prod forum-web":
		o = o.With("given", "spec", "postBuild", "substitute", "by_item")
	}
	return o
}

func TestObjectsEqualKustodians(t *testing.T) {
	records, err := filepath.Glob("testdata/*/kustodian/*.yaml")
	if err != nil || len(records) < 20 {
		t.Fatalf("%d records: %v", len(records), err)
	}
	namespaces := map[string]string{"opt-out-enablement": "pg", "opt-out-fields/prod": "forum"}
	for _, record := range records {
		folder := filepath.Base(filepath.Dir(filepath.Dir(record)))
		cluster := strings.TrimSuffix(filepath.Base(record), ".yaml")
		name := folder + "/" + cluster
		t.Run(name, func(t *testing.T) {
			g := recorded(t, folder, "{name: by_item,", "{name: by_item, default: given,")
			clusters, err := g.Project().Select([]string{cluster})
			must(t, err)
			result := g.Cluster(clusters[0])
			if findings := append(g.Findings(), result.Findings...); project.Failed(findings) {
				t.Fatalf("errors: %+v", findings)
			}
			data, err := os.ReadFile(record)
			must(t, err)
			got, want := map[manifest.ID]manifest.Object{}, map[manifest.ID]manifest.Object{}
			for _, o := range objectsIn(t, string(data)) {
				want[o.ID()] = corrected(name, parsed(t, o))
			}
			var created []string
			for _, o := range objectsIn(t, string(result.AppendYAML(nil))) {
				if o.Kind() == "Namespace" {
					created = append(created, o.Name())
				} else {
					got[o.ID()] = parsed(t, o)
				}
			}
			if len(got) != len(want) || strings.Join(created, " ") != namespaces[folder]+namespaces[name] {
				t.Errorf("%d objects and the namespaces %q, want %d objects", len(got), created, len(want))
			}
			for id := range want {
				if !reflect.DeepEqual(got[id], want[id]) {
					t.Errorf("got\n%v\nwant\n%v", got[id], want[id])
				}
			}
		})
	}
}

func TestRecordedFaultsAreReported(t *testing.T) {
	for name, want := range map[string]string{
		"opt-in-cycle":                "error dependency-cycle: the dependencies form a cycle: left/app -> right/app -> left/app",
		"opt-out-disabled-dependency": "error disabled-dependency: crm/web is enabled, but depends on crm/db",
		"opt-out-fields":              "web/resources.yaml:12 error missing-value: ${by_item} has no value",
		"opt-in-values":               "north/cluster.yaml:17 warning unused-value: the value namespace is ignored",
	} {
		findings := allFindings(recorded(t, name))
		if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return strings.Contains(describe(f), want) }) {
			t.Errorf("%s: no %q in %+v", name, want, findings)
		}
	}
}
