// Package source gives read-only file trees: a folder on disk, a Git revision,
// or any other file system. A tree shows files as Flux gets them: names are case-sensitive,
// symbolic links are never followed, and nothing outside it can be reached.
package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
)

// MaxFileBytes is the size of the largest file that a tree reads.
const MaxFileBytes = 64 << 20

// Errors of [Tree.Read], besides [fs.ErrNotExist].
var (
	ErrLink     = errors.New("is a symbolic link, which Flux leaves out of its artifact")
	ErrTooLarge = fmt.Errorf("is larger than %d MiB", MaxFileBytes>>20)
)

// Kind says what a name in a tree is.
type Kind int

// What a name can be. A name below a symbolic link is a Link too.
const (
	Missing Kind = iota
	File
	Folder
	Link
)

// Entry is one name in a folder.
type Entry struct {
	Name string
	Kind Kind
}

// Content is a file's bytes, which callers must not change, and their digest.
type Content struct {
	Data   []byte
	Digest manifest.Digest
}

func contentOf(data []byte) Content { return Content{data, sha256.Sum256(data)} }

// Tree is a snapshot of files: it reads each file and folder once. Names are
// clean, slash-separated and relative to the top, which is ".". It is safe for
// concurrent use.
type Tree struct {
	store   store
	folders memo.Map[string, result[[]Entry]]
	files   memo.Map[string, result[Content]]
	// gitIgnored is set for a folder on disk.
	gitIgnored func() map[string]bool
	// dir is set for a folder as it is on disk.
	dir string
	// submodules holds those that lie in no other submodule, by their folders.
	submodules map[string]submodule
	// change is set for the base of a change.
	change *Change
}

// store is where a tree's files are. It is asked only for names that it listed.
type store interface {
	list(dir string) ([]Entry, error)
	read(name string) (Content, error)
}

type result[T any] struct {
	value T
	err   error
}

// New makes a tree of a file system.
func New(fsys fs.FS) *Tree { return &Tree{store: fileSystem{fsys}} }

// Dir makes a tree of a folder on disk.
func Dir(dir string) (*Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return OnDisk(dir, root.FS()), nil
}

// OnDisk is like [Dir] for a folder that is read through the given file system.
func OnDisk(dir string, fsys fs.FS) *Tree {
	tree := New(fsys)
	tree.dir = dir
	tree.gitIgnored = sync.OnceValue(func() map[string]bool { return listGitIgnored(dir) })
	return tree
}

// List returns a folder's entries in lexical order. Callers must not change them.
func (t *Tree) List(dir string) ([]Entry, error) {
	r := t.folders.Get(dir, func() (r result[[]Entry]) {
		if t.Kind(dir) != Folder {
			r.err = &fs.PathError{Op: "list", Path: dir, Err: fs.ErrNotExist}
			return r
		}
		switch s, rest := t.submoduleAround(dir); {
		case s == nil:
			r.value, r.err = t.store.list(dir)
		case s.files() != nil:
			r.value, r.err = s.files().List(rest)
		}
		return r
	})
	return r.value, r.err
}

// Kind says what name is.
func (t *Tree) Kind(name string) Kind {
	if name == "." {
		return Folder
	}
	if !fs.ValidPath(name) {
		return Missing
	}
	dir := path.Dir(name)
	entries, err := t.List(dir)
	if err != nil && t.Kind(dir) == Link {
		return Link
	}
	i, found := slices.BinarySearchFunc(entries, path.Base(name), func(e Entry, base string) int {
		return strings.Compare(e.Name, base)
	})
	if !found {
		return Missing
	}
	return entries[i].Kind
}

// Read returns a file's content.
func (t *Tree) Read(name string) (Content, error) {
	r := t.files.Get(name, func() result[Content] {
		content, err := t.read(name)
		return result[Content]{content, err}
	})
	return r.value, r.err
}

func (t *Tree) read(name string) (Content, error) {
	refuse := func(err error) (Content, error) { return Content{}, &fs.PathError{Op: "read", Path: name, Err: err} }
	switch t.Kind(name) {
	case Link:
		return refuse(ErrLink)
	case Missing, Folder:
		return refuse(fs.ErrNotExist)
	case File:
	}
	if s, rest := t.submoduleAround(name); s != nil {
		return s.files().Read(rest)
	}
	content, err := t.store.read(name)
	if errors.Is(err, ErrTooLarge) {
		return refuse(ErrTooLarge)
	}
	return content, err
}

// Documents parses a YAML or JSON file.
func (t *Tree) Documents(name string) ([]manifest.Document, error) {
	content, err := t.Read(name)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(name, content.Data)
}

// Walk visits everything below dir in lexical order, but for .git folders.
// It enters a folder only if visit returns true for it.
func (t *Tree) Walk(dir string, visit func(name string, kind Kind) bool) error {
	entries, err := t.List(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		if e.Name != ".git" && visit(name, e.Kind) && e.Kind == Folder {
			if err := t.Walk(name, visit); err != nil {
				return err
			}
		}
	}
	return nil
}
