package fleet

import (
	"bytes"
	"context"
	"path"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/source"
)

// touched names the clusters of a project whose own files differ between the
// revisions. It is nil if any other file does, since any cluster may read that.
func (r *Revisions) touched() map[string]bool {
	if r.Base.Generator == nil || r.Head.Generator == nil || r.Base.renderer != r.Head.renderer {
		return nil
	}
	own, kinds := map[string][]string{}, map[string][2]source.Kind{}
	for side, f := range []*Fleet{r.Base, r.Head} {
		for _, c := range f.Clusters {
			for _, file := range []string{c.Definition.File, path.Join(f.Generator.Project().OutputDir(), c.Name, output.FileName)} {
				own[file] = append(own[file], c.Name)
			}
		}
		if f.Tree.Walk(".", func(name string, kind source.Kind) bool {
			if commit, _ := f.Tree.Submodule(name); kind != source.Folder || commit != "" {
				both := kinds[name]
				both[side] = kind
				kinds[name] = both
			}
			return true
		}) != nil {
			return nil
		}
	}
	// Shared files go first: one that differs settles it.
	var names, last []string
	for name := range kinds {
		if own[name] == nil {
			names = append(names, name)
		} else {
			last = append(last, name)
		}
	}
	names = append(names, last...)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var mu sync.Mutex
	touched := map[string]bool{}
	if parallel.Each(ctx, len(names), func(i int) {
		name := names[i]
		if kinds[name][0] == kinds[name][1] && r.sameAndSeparate(name, kinds[name][0]) {
			return
		}
		if own[name] == nil {
			stop()
		}
		mu.Lock()
		defer mu.Unlock()
		for _, cluster := range own[name] {
			touched[cluster] = true
		}
	}) != nil {
		return nil
	}
	return touched
}

// sameAndSeparate reports whether a file is the same in both trees, and brings no cluster's own files into a build.
func (r *Revisions) sameAndSeparate(name string, kind source.Kind) bool {
	if kind != source.File {
		before, _ := r.Base.Tree.Submodule(name)
		after, _ := r.Head.Tree.Submodule(name)
		return before == after
	}
	before, baseErr := r.Base.Tree.Read(name)
	after, headErr := r.Head.Tree.Read(name)
	if baseErr != nil || headErr != nil || before.Digest != after.Digest {
		return false
	}
	return !strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization") ||
		!bytes.Contains(after.Data, []byte("/cluster.yaml")) && !bytes.Contains(after.Data, []byte(output.FileName))
}
