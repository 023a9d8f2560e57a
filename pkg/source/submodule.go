package source

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// submodule is a folder whose files are a commit of another repository.
type submodule struct {
	commit string
	// files gives nil if the commit is not at hand.
	files func() *Tree
}

// submoduleAt finds a submodule's commit in its checkout, or in what Git keeps of an earlier checkout.
func (g *Git) submoduleAt(name, commit string) submodule {
	return submodule{commit, sync.OnceValue(func() *Tree {
		if module := g.module(name); module != nil {
			return module.treeAt(commit)
		}
		return nil
	})}
}

// module gives the repository of a submodule, or nil.
func (g *Git) module(name string) *Git {
	return g.modules.Get(name, func() *Git {
		if checkedOut := GitAt(filepath.Join(g.dir, name)); checkedOut != nil {
			return checkedOut
		}
		kept := g.ask("rev-parse", "--git-path", "modules/"+g.ask("rev-parse", "--show-prefix")+name)
		if !filepath.IsAbs(kept) {
			kept = filepath.Join(g.dir, kept)
		}
		if _, err := os.Stat(filepath.Join(kept, "HEAD")); err != nil {
			return nil
		}
		return newGit(context.Background(), kept, append(withoutRepository(os.Environ()), "GIT_DIR=.", "GIT_WORK_TREE=."))
	})
}

// submoduleAround gives the outermost submodule that is or holds name, or nil, and the name within it.
func (t *Tree) submoduleAround(name string) (*submodule, string) {
	for dir := name; len(t.submodules) > 0 && dir != "." && dir != "/"; dir = path.Dir(dir) {
		if s, ok := t.submodules[dir]; ok {
			return &s, Rel(dir, name)
		}
	}
	return nil, ""
}

// Submodule gives the commit of the submodule that a folder is, or "". A tree shows
// the files of a submodule that is at hand. Any other is an empty folder.
func (t *Tree) Submodule(dir string) (commit string, atHand bool) {
	switch s, rest := t.submoduleAround(dir); {
	case s == nil:
		return "", false
	case rest == ".":
		return s.commit, s.files() != nil
	case s.files() == nil:
		return "", false
	default:
		return s.files().Submodule(rest)
	}
}
