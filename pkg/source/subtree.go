package source

import (
	"path"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
)

// Sub gives a folder of a tree as a tree of its own.
func (t *Tree) Sub(dir string) *Tree {
	if s, rest := t.submoduleAround(dir); s != nil && s.files() != nil {
		return s.files().Sub(rest)
	}
	sub := &Tree{store: subtree{t, dir}, submodules: map[string]submodule{}}
	if t.gitIgnored != nil {
		sub.gitIgnored = sync.OnceValue(func() map[string]bool {
			ignored := map[string]bool{}
			for name := range t.gitIgnored() {
				if Within(dir, name) {
					ignored[Rel(dir, name)] = true
				}
			}
			return ignored
		})
	}
	for name, s := range t.submodules {
		if name != dir && Within(dir, name) {
			sub.submodules[Rel(dir, name)] = s
		}
	}
	return sub
}

type subtree struct {
	whole *Tree
	dir   string
}

func (s subtree) list(dir string) ([]Entry, error) { return s.whole.List(path.Join(s.dir, dir)) }

func (s subtree) read(name string) (Content, error) { return s.whole.Read(path.Join(s.dir, name)) }

// Digest covers the names and contents of a tree's files, and the commits of its submodules.
// What Git ignores does not count.
func (t *Tree) Digest() (manifest.Digest, error) {
	var parts []any
	var readErr error
	err := t.Walk(".", func(name string, kind Kind) bool {
		if t.IsGitIgnored(name) {
			return false
		}
		if kind == File && readErr == nil {
			var content Content
			content, readErr = t.Read(name)
			parts = append(parts, name, content.Digest)
		} else if commit, _ := t.Submodule(name); commit != "" {
			parts = append(parts, name, commit)
		}
		return true
	})
	if err == nil {
		err = readErr
	}
	return manifest.Sum(parts...), err
}
