// Package scenario reads the commits that plan is tested on, offline and against real controllers.
//
// A scenario is a txtar file. Files below base/ and head/ are in that revision
// alone, and others in both. Those below first/ replace the base's in a revision
// that was deployed before it. Flux starts from cluster/, in the namespace trial.
// The comment ends in lines of the form "word: Kind/namespace/name ...", where
// the word is an action, the code of a finding, blocks for any error, or one for [IsForLab].
package scenario

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/keelson/keelson/pkg/source"
)

// Scenario is one commit and what is expected of it.
type Scenario struct {
	// First is nil if the base is the first revision.
	First, Base, Head map[string]string
	Expect            map[string][]string
}

// SyncFile holds the root Kustomization of every scenario.
const (
	SyncFile = "cluster/gotk-sync.yaml"
	sync     = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: trial, namespace: trial}
spec: {interval: 1h, prune: true, path: ./cluster, sourceRef: {kind: GitRepository, name: trial}}
`
)

// IsForLab reports whether a word tells the test on real controllers what to watch: live names an
// object that may be lost, outcome an owner that may fail, and bound a claim that the base must have bound.
func IsForLab(word string) bool { return word == "live" || word == "outcome" || word == "bound" }

// Files lists the scenarios in a folder, by name.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil || len(found) == 0 {
		t.Fatalf("no scenarios in %s: %v", dir, err)
	}
	files := map[string]string{}
	for _, file := range found {
		files[strings.TrimSuffix(filepath.Base(file), ".txtar")] = file
	}
	return files
}

// Read reads a scenario, with another name in place of trial.
func Read(t testing.TB, file, name string) Scenario {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := Scenario{Base: map[string]string{}, Head: map[string]string{}, Expect: map[string][]string{}}
	rename := strings.NewReplacer("trial", name).Replace
	_, expectations, _ := strings.Cut(rename(string(archive.Comment)), "\n\n")
	for line := range strings.Lines(expectations) {
		word, objects, _ := strings.Cut(line, ":")
		s.Expect[word] = strings.Fields(objects)
	}
	first := map[string]string{}
	revisions := map[string]map[string]string{"first": first, "base": s.Base, "head": s.Head}
	for _, f := range append(archive.Files, txtar.File{Name: SyncFile, Data: []byte(sync)}) {
		text := rename(string(f.Data))
		if folder, rest, _ := strings.Cut(f.Name, "/"); revisions[folder] != nil {
			revisions[folder][rest] = text
		} else {
			s.Base[f.Name], s.Head[f.Name] = text, text
		}
	}
	if len(first) > 0 {
		s.First = maps.Clone(s.Base)
		maps.Copy(s.First, first)
	}
	return s
}

// Tree makes a tree of files.
func Tree(files map[string]string) *source.Tree {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return source.New(fsys)
}
