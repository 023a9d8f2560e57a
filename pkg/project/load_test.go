package project_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

func TestFilesAreChecked(t *testing.T) {
	run(t, []row{
		{"sound", nil, nil},
		{"unknown keys", withKeys("dependsOn: [], prun: false, x-note: 1"), lines(
			"template.yaml:6 error unknown-key*dependsOn*did you mean depends_on?", "template.yaml:6 error unknown-key*did you mean prune?")},
		{"misspelt substitution type", withKeys("substitutions: [{name: a, type: vrsion}]"), lines("warning unknown-key*did you mean version?")},
		{"a plugin's type takes any key", withKeys("substitutions: [{name: a, type: vault, mount: kv}]"), lines("info ignored-key*vault")},
		{"all faults come together", withKeys("timeout: 5 minutes, retry_interval: 1d, prune: no, substitutions: [{name: my-var}]"), lines(
			":6 error invalid-project*timeout*not a duration", "retry_interval*not a duration", "prune must be true or false", "my-var*not a variable name")},
		{"an expression needs current", withKeys("health_check_exprs: [{api_version: a/v1, kind: A}]"), lines(":6 error*needs the key current")},
		{"a bad default does not fall back", files{project.File: config("dialect: opt-in", "defaults: {flux_namespace: gitops, flux_reconciliation_interval: 10}")},
			lines("kustodian.yaml:6 error*flux_reconciliation_interval*not a duration")},
		{"a null value", files{clusterFile: cluster("{name: t, values: {a: }}")}, lines(`cluster.yaml:7 error*values.a has no value | write ""`)},
		{"a repeated key", files{clusterFile: cluster("{name: t}") + "  git: {}\n"}, lines("cluster.yaml:8 error*git is also on line 5")},
		{"bad YAML hides no name", files{templateFile: "spec: [\n"}, lines("template.yaml:2 error malformed-file")},
		{"two documents", files{templateFile: template("t", app) + "---\n" + template("u", app)}, lines("template.yaml:8 error*more than one document")},
		{"an empty file", files{templateFile: "# nothing\n"}, lines("template.yaml:0 error*is empty")},
		{"tolerated", files{
			templateFile: "\ufeff" + strings.ReplaceAll(template("t", app), "\n", "\r\n") + "---\r\n",
			clusterFile:  cluster("{name: t, values: , kustomizations: {app: }}"), "clusters/common/notes.md": "x", "templates/notes/README.md": "x",
		}, nil},
		{"template.yml", files{templateFile: "", "templates/t/template.yml": template("t", app)}, lines("template.yml:0 error*rename it to template.yaml")},
		{"cluster.yml", files{"clusters/d/cluster.yml": "x: 1"}, lines("cluster.yml:0 error*rename it to cluster.yaml")},
		{"no source", files{clusterFile: head("Cluster", "c") + "  templates: [{name: t}]\n"}, lines("error*has no source")},
		{"a cluster name that is a path", files{"clusters/d/cluster.yaml": head("Cluster", "../up") + "  git: {}\n"}, lines("d/cluster.yaml:3 error*not a cluster name")},
		{"one cluster name twice", files{"clusters/d/cluster.yaml": head("Cluster", "C") + "  git: {}\n"}, lines("d/cluster.yaml:3 error duplicate-name*clusters/c/cluster.yaml:3")},
		{"one template name twice", files{"templates/u/template.yaml": template("t", app)}, lines("u/template.yaml:3 error duplicate-name*templates/t/template.yaml:3")},
		{"one kustomization name twice", files{templateFile: template("t", app, app)}, lines("template.yaml:7 error duplicate-name*template.yaml:6")},
		{"one instance name twice", files{clusterFile: cluster("{name: t}", "{name: t}")}, lines("cluster.yaml:8 error duplicate-name*cluster.yaml:7")},
		{"paths", files{templateFile: template("t", "{name: a, path: ./ap}", "{name: b, path: ../../../elsewhere}", "{name: c, path: template.yaml}")},
			lines(":6 error invalid-path*does not exist | did you mean app?", ":7 error invalid-path*outside the project", ":8 error invalid-path*is a file")},
		{"a missing component", withKeys("components: [/components/tls]"), lines(":6 error invalid-path: components/tls does not exist")},
		{"a prefix outside the source", files{project.File: config("dialect: opt-in", "path_prefix: ../x")}, lines("kustodian.yaml:6 error invalid-path")},
		{"an unused template", files{"templates/u/template.yaml": template("u", app)}, lines("u/template.yaml:3 warning unused-template")},
		{"other work is reported once", files{
			clusterFile: cluster("{name: t}") + "  plugins: []\n", "clusters/d/cluster.yaml": head("Cluster", "d") + "  git: {}\n  plugins: []\n",
		}, lines(empty, "c/cluster.yaml:8 info ignored-key: plugins")},
		{"no cluster", files{clusterFile: ""}, lines("kustodian.yaml:0 error*has no cluster")},
	})
}

func TestAliasesCannotMultiplyWithoutEnd(t *testing.T) {
	repeat := func(item string) string { return "[" + strings.Repeat(item+", ", 200) + "]" }
	text := "x-a: &a {key: k, operator: In, values: " + repeat("v") + "}\nx-b: &b {match_expressions: " + repeat("*a") + "}\n" +
		cluster("{name: t, scheduling: {affinity: {node: {required: "+repeat("*b")+"}}}}")
	expect(t, files{clusterFile: text}, "error malformed-file: aliases expand the file to more than")
}

func TestDialect(t *testing.T) {
	either := func(entries ...string) string { return cluster(entries...) + "  domain: c.example\n" }
	for name, tc := range map[string]struct {
		files files
		want  project.Dialect
	}{
		"no domain":                  {files{clusterFile: cluster("{name: t}")}, project.OptIn},
		"an instance":                {files{clusterFile: either("{name: a, template: t}")}, project.OptIn},
		"an override without switch": {files{clusterFile: either("{name: t, kustomizations: {app: {}}}")}, project.OptIn},
		"a nested template":          {files{clusterFile: either("{name: t}"), "templates/a/b/template.yaml": template("b", app)}, project.OptIn},
		"secrets as a list":          {files{clusterFile: either("{name: t}") + "  secrets: []\n"}, project.OptIn},
		"a boolean override":         {files{clusterFile: either("{name: t, kustomizations: {app: true}}")}, project.OptOut},
		"either":                     {files{clusterFile: either("{name: t, enabled: true}")}, ""},
		"both":                       {files{clusterFile: cluster("{name: t, kustomizations: {app: true}}")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			tc.files[project.File] = "# only a marker\n"
			p := load(t, tc.files)
			if p.Dialect != tc.want || p.DeclaresDialect() {
				t.Errorf("dialect %q, want %q", p.Dialect, tc.want)
			}
			if tc.want == "" {
				expect(t, tc.files, "kustodian.yaml:0 error unclear-dialect*'dialect: opt-in'")
				if units := p.Resolve(p.Clusters[0]).Units; len(units) > 0 {
					t.Errorf("a guess gave %d units", len(units))
				}
			}
		})
	}
	p, err := (&project.Loader{Dialect: project.OptOut}).Load(treeOf(nil))
	if err != nil || p.Dialect != project.OptOut || !p.DeclaresDialect() {
		t.Errorf("the loader's dialect did not win: %v, %v", p.Dialect, err)
	}
	run(t, []row{
		{"a leftover switch", files{project.File: config(), clusterFile: cluster("{name: t, enabled: false}")}, lines(empty, "cluster.yaml:7 warning leftover-disabled")},
		{"a switch under keelson", files{clusterFile: cluster("{name: t, enabled: false}")}, lines(empty)},
		{"releases in between", withKeys("namespace: {default: a, create: false}"), lines(":6 error unclear-dialect*target_namespace: true")},
	})
}

func TestRevisionsShareEqualFiles(t *testing.T) {
	var loader project.Loader
	before, err := loader.Load(treeOf(nil))
	must(t, err)
	after, err := loader.Load(treeOf(files{clusterFile: cluster("{name: t, suspend: true}")}))
	must(t, err)
	if before.Templates[0] != after.Templates[0] || before.Clusters[0] == after.Clusters[0] {
		t.Error("only the changed file should be parsed again")
	}
}

func TestLinksAreReported(t *testing.T) {
	p, err := new(project.Loader).Load(source.New(fstest.MapFS{
		project.File:  {Data: []byte(config("dialect: opt-out"))},
		clusterFile:   {Data: []byte(cluster())},
		"templates/t": {Data: []byte("../elsewhere"), Mode: fs.ModeSymlink},
	}))
	must(t, err)
	if findings := p.Findings(); len(findings) != 1 || findings[0].File != "templates/t" {
		t.Errorf("got %+v", findings)
	}
}

func TestSelect(t *testing.T) {
	p := load(t, files{"clusters/d/cluster.yaml": head("Cluster", "prod") + "  git: {}\n  code: p\n"})
	if got, err := p.Select([]string{"p", "prod"}); err != nil || len(got) != 1 || got[0].Name() != "prod" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := p.Select([]string{"prdo"}); err == nil || !strings.Contains(err.Error(), "did you mean prod?") {
		t.Errorf("got %v", err)
	}
	if _, err := new(project.Loader).Load(source.New(fstest.MapFS{})); !errors.Is(err, project.ErrNotProject) {
		t.Errorf("got %v", err)
	}
}
