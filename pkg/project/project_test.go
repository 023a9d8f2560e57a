package project_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

const (
	templateFile = "templates/t/template.yaml"
	clusterFile  = "clusters/c/cluster.yaml"
	empty        = "warning empty-cluster"
	app          = "{name: app, path: ./app}"
)

type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func head(kind, name string) string {
	return fmt.Sprintf("apiVersion: kustodian.io/v1\nkind: %s\nmetadata: {name: %s}\nspec:\n", kind, name)
}

func config(lines ...string) string { return head("Project", "p") + indent("  ", lines) }

// template has its first kustomization on line 6.
func template(name string, kustomizations ...string) string {
	return head("Template", name) + "  kustomizations:\n" + indent("    - ", kustomizations)
}

// cluster has its first entry on line 7.
func cluster(entries ...string) string {
	return head("Cluster", "c") + "  git: {}\n  templates:\n" + indent("    - ", entries)
}

func indent(prefix string, lines []string) (text string) {
	for _, line := range lines {
		text += prefix + line + "\n"
	}
	return text
}

// treeOf lays files over an opt-in project whose cluster c lists the template t. An empty text deletes a file.
func treeOf(changed files) *source.Tree {
	all := files{project.File: config("dialect: opt-in"), templateFile: template("t", app), clusterFile: cluster("{name: t}")}
	maps.Copy(all, changed)
	fsys := fstest.MapFS{}
	for name, text := range all {
		if text == "" {
			continue
		}
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
		if dir, ok := strings.CutSuffix(name, "template.yaml"); ok {
			fsys[dir+"app/.keep"] = &fstest.MapFile{}
		}
	}
	return source.New(fsys)
}

func load(t *testing.T, changed files) *project.Project {
	t.Helper()
	p, err := new(project.Loader).Load(treeOf(changed))
	must(t, err)
	return p
}

func resolve(t *testing.T, changed files) *project.Deployment {
	t.Helper()
	p := load(t, changed)
	d := p.Resolve(p.Clusters[0])
	if findings := append(p.Findings(), d.Findings...); project.Failed(findings) {
		t.Fatalf("unexpected errors: %+v", findings)
	}
	return d
}

// expect runs every check, and matches each finding, as "file:line severity code: message | hint", to one wanted line.
// In a wanted line, * stands for any text.
func expect(t *testing.T, changed files, want ...string) {
	t.Helper()
	p := load(t, changed)
	findings := append(p.Findings(), p.CheckDependencies()...)
	for _, c := range p.Clusters {
		d := p.Resolve(c)
		_, faults := d.Order()
		findings = slices.Concat(findings, d.Findings, faults)
	}
	var got []string
	for _, f := range finding.Merge(findings) {
		got = append(got, fmt.Sprintf("%s:%d %s %s: %s | %s", f.File, f.Line, f.Severity, f.Code, f.Message, f.Hint))
	}
	if !slices.EqualFunc(got, want, func(line, pattern string) bool {
		for piece := range strings.SplitSeq(pattern, "*") {
			var found bool
			if _, line, found = strings.Cut(line, piece); !found {
				return false
			}
		}
		return true
	}) {
		t.Errorf("got\n%swant\n%s", indent("  ", got), indent("  ", want))
	}
}

type row struct {
	name  string
	files files
	want  []string
}

func run(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) { expect(t, r.files, r.want...) })
	}
}

func withKeys(keys string) files {
	return files{templateFile: template("t", "{name: app, path: ./app, "+keys+"}")}
}

func lines(lines ...string) []string { return lines }
