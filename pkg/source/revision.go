package source

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
)

// revision is files that Git stores: those of a commit, or some of the index.
type revision struct {
	git     *Git
	folders map[string][]Entry
	// ids has the blob of each file.
	ids map[string]string
}

// record is one file, link or submodule that Git stores.
type record struct{ mode, id, name string }

const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// records yields the fields and the name of each line in the -z output of ls-tree or ls-files.
func records(listing string) iter.Seq2[[]string, string] {
	return func(yield func([]string, string) bool) {
		for line := range strings.SplitSeq(listing, "\x00") {
			about, name, _ := strings.Cut(line, "\t")
			if fs.ValidPath(name) && name != "." && !yield(strings.Fields(about), name) {
				return
			}
		}
	}
}

func newRevision(git *Git, stored []record) *revision {
	r := &revision{git: git, folders: map[string][]Entry{}, ids: map[string]string{}}
	for _, s := range stored {
		switch s.mode {
		case linkMode:
			r.add(s.name, Link)
		case submoduleMode:
			r.add(s.name, Folder)
		default:
			r.ids[s.name] = s.id
			r.add(s.name, File)
		}
	}
	for _, entries := range r.folders {
		slices.SortFunc(entries, byName)
	}
	return r
}

func byName(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

func (r *revision) add(name string, kind Kind) {
	dir := path.Dir(name)
	if r.folders[dir] == nil && dir != "." {
		r.add(dir, Folder)
	}
	r.folders[dir] = append(r.folders[dir], Entry{path.Base(name), kind})
}

func (r *revision) list(dir string) ([]Entry, error) { return r.folders[dir], nil }

func (r *revision) read(name string) (Content, error) {
	data, err := r.git.blobs.read(r.ids[name])
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("cannot read %s from Git: %w", name, err)
	}
	return contentOf(data), err
}
