package output_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

const clusters = 12

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

// newProject gives each cluster a namespace of its own, so that each is inspected.
func newProject(t *testing.T) string {
	dir := t.TempDir()
	put(t, dir, project.File, "spec: {dialect: opt-out}")
	put(t, dir, "templates/t/template.yaml", "{apiVersion: kustodian.io/v1, kind: Template, metadata: {name: t}, spec: {kustomizations: [{name: app, path: .}]}}")
	for i := range clusters {
		put(t, dir, fmt.Sprintf("clusters/%d/cluster.yaml", i), fmt.Sprintf(
			"{apiVersion: kustodian.io/v1, kind: Cluster, metadata: {name: c%02d}, spec: {oci: {registry: r, repository: r}, templates: [{name: t, namespace: n%[1]d}]}}", i))
	}
	return dir
}

// write generates with a tag, and calls atLast when it comes to the last cluster.
func write(ctx context.Context, t *testing.T, dir, tag string, atLast func()) (output.Outcome, error) {
	tree, err := source.Dir(dir)
	must(t, err)
	p, err := new(project.Loader).Load(tree)
	must(t, err)
	inspect := func(spec manifest.Object) generate.Manifests {
		if spec.Text("targetNamespace") == fmt.Sprint("n", clusters-1) {
			atLast()
		}
		return generate.Manifests{}
	}
	return output.Write(ctx, generate.New(p, inspect, generate.Options{Tag: tag}), output.Options{ProjectDir: dir})
}

func snapshot(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(name)
		all[name] = string(data)
		return err
	}))
	return all
}

func TestAnInterruptedRunChangesNothing(t *testing.T) {
	dir := newProject(t)
	for _, earlier := range []bool{false, true} {
		if earlier {
			_, err := write(t.Context(), t, dir, "old", func() {})
			must(t, err)
		}
		before := snapshot(t, dir)
		ctx, interrupt := context.WithCancel(t.Context())
		if _, err := write(ctx, t, dir, "new", interrupt); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if !maps.Equal(before, snapshot(t, dir)) {
			t.Errorf("the folder changed (earlier output: %t)", earlier)
		}
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	dir := newProject(t)
	_, err := write(t.Context(), t, dir, "old", func() {})
	must(t, err)
	last := fmt.Sprintf("generated/c%02d", clusters-1)
	must(t, os.RemoveAll(filepath.Join(dir, last)))
	want := snapshot(t, dir)
	want[filepath.Join(dir, last)] = "in the way"
	outcome, err := write(t.Context(), t, dir, "new", func() { put(t, dir, last, "in the way") })
	if err == nil && outcome.Report.Summary.Errors == 0 || !maps.Equal(want, snapshot(t, dir)) {
		t.Errorf("the run did not fail cleanly: %+v, %v", outcome, err)
	}
}

func TestLeftoversOfAKilledRunAreSwept(t *testing.T) {
	dir := newProject(t)
	put(t, dir, "generated/c00/.keelson-KILLEDKILLEDKILLEDKILLED23.tmp", "half a fi")
	outcome, err := write(t.Context(), t, dir, "", func() {})
	must(t, err)
	for name := range snapshot(t, dir) {
		if strings.HasSuffix(name, ".tmp") {
			t.Errorf("%s is left", name)
		}
	}
	tree, err := source.Dir(dir)
	must(t, err)
	if files, _ := output.Files(tree, "generated", "c00"); outcome.Written != clusters || fmt.Sprint(files) != "[generated/c00/keelson.yaml]" {
		t.Errorf("got %+v and %v", outcome, files)
	}
}

func TestDamagedOutputIsNotReplacedBlindly(t *testing.T) {
	dir := newProject(t)
	_, err := write(t.Context(), t, dir, "", func() {})
	must(t, err)
	const file = "generated/c03/keelson.yaml"
	put(t, dir, file, snapshot(t, dir)[filepath.Join(dir, file)]+"---\n<<<<<<< HEAD\nkind: [\n")
	outcome, err := write(t.Context(), t, dir, "", func() {})
	if findings := outcome.Report.Findings; err != nil || len(findings) != 1 || findings[0].File != file || findings[0].Line == 0 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestRunsAtOnceTakeTurns(t *testing.T) {
	dir := newProject(t)
	var runs sync.WaitGroup
	for i := range 6 {
		runs.Go(func() {
			if outcome, err := write(t.Context(), t, dir, fmt.Sprint("v", i), func() {}); err != nil || outcome.Written != clusters {
				t.Errorf("got %+v, %v", outcome, err)
			}
		})
	}
	runs.Wait()
	tags := map[string]int{}
	for name, text := range snapshot(t, filepath.Join(dir, "generated")) {
		if _, tag, found := strings.Cut(text, "tag: "); found && filepath.Base(name) == output.FileName {
			tags[tag[:2]]++
		} else if text != "" {
			t.Errorf("%s is left", name)
		}
	}
	if len(tags) != 1 {
		t.Errorf("the clusters have the tags of several runs: %v", tags)
	}
}
