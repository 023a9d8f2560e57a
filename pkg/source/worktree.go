package source

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// worktree is a folder of a checkout, as a commit of it would hold it.
type worktree struct {
	git        *Git
	disk, base *Tree
	// index has each tracked name, and frozen the ones that Git does not take from the disk.
	index  map[string]record
	frozen *revision
	// removed has the files that are still on disk, but have been taken out of Git.
	removed map[string]bool
	// normalized has the files whose CRLF line endings Git stores as LF.
	normalized func() map[string]bool
}

// AsCommitted gives a folder on disk as a commit of all its changes would hold it.
// It has the files that a sparse checkout lacks, and the line endings that Git stores.
// New files count, added or not. One that Git no longer tracks does not, if HEAD has it
// or base does, which may be nil. Any tree but a folder of a checkout is returned as it is.
func (t *Tree) AsCommitted(base *Tree) *Tree {
	if w, ok := t.store.(*worktree); ok && base != nil && base != w.base {
		return w.disk.AsCommitted(base)
	}
	if t.dir == "" {
		return t
	}
	ctx := context.Background()
	w := &worktree{git: newGit(ctx, t.dir, environmentFor(t.dir)), disk: t, base: base, index: map[string]record{}, removed: map[string]bool{}}
	var staged string
	var reading sync.WaitGroup
	reading.Go(func() {
		// It fails before the first commit, when nothing can have been removed.
		staged, _ = w.git.output(ctx, "diff-index", "--cached", "--relative", "--name-only", "--diff-filter=D", "-z", "HEAD", "--")
	})
	listing, err := w.git.output(ctx, "ls-files", "--stage", "-v", "-z")
	reading.Wait()
	if err != nil {
		return t
	}
	tree := &Tree{store: w, gitIgnored: t.gitIgnored, submodules: map[string]submodule{}}
	var frozen []record
	for fields, name := range records(listing) {
		// The fields are a status, the mode, the object and the stage. H is an ordinary file, and M one in conflict.
		r := record{mode: fields[1], id: fields[2], name: name}
		w.index[name] = r
		if r.mode == submoduleMode {
			tree.submodules[name] = w.submodule(r)
		}
		if fields[0] != "H" && fields[0] != "M" || w.isLinkInAFile(r) {
			frozen = append(frozen, r)
		}
	}
	w.frozen, w.normalized = newRevision(w.git, frozen), sync.OnceValue(w.listNormalized)
	w.noteRemoved(strings.Split(staged, "\x00"))
	if base != nil {
		if earlier, ok := base.store.(*revision); ok {
			w.noteRemoved(slices.Collect(maps.Keys(earlier.ids)))
		}
	}
	return tree
}

// Removed lists the files that [Tree.AsCommitted] has left out although they are on disk.
func (t *Tree) Removed() []string {
	if w, ok := t.store.(*worktree); ok {
		return slices.Sorted(maps.Keys(w.removed))
	}
	return nil
}

func (w *worktree) noteRemoved(names []string) {
	for _, name := range names {
		if _, tracked := w.index[name]; !tracked && w.disk.Kind(name) == File {
			w.removed[name] = true
		}
	}
}

// submodule chooses between the commit in the index and the one that is checked
// out. After a pull the index is ahead, and after a bump that is not staged it is behind.
func (w *worktree) submodule(r record) submodule {
	dir := filepath.Join(w.disk.dir, r.name)
	if w.disk.Kind(r.name) != Folder || !isTop(dir) {
		return w.git.submoduleAt(r.name, r.id)
	}
	if w.base == nil {
		return submodule{r.id, sync.OnceValue(func() *Tree {
			files := w.disk.Sub(r.name)
			files.dir, files.gitIgnored = dir, nil
			return files.AsCommitted(nil)
		})}
	}
	if checkedOut := w.git.module(r.name).ask(findCommit("HEAD")...); checkedOut != "" && w.base.submodules[r.name].commit == r.id {
		return w.git.submoduleAt(r.name, checkedOut)
	}
	return w.git.submoduleAt(r.name, r.id)
}

// isLinkInAFile recognises a symbolic link that Git checked out as a plain file, as it does on Windows.
func (w *worktree) isLinkInAFile(r record) bool {
	if r.mode != linkMode {
		return false
	}
	content, err := w.disk.Read(r.name)
	return err == nil && isBlob(r.id, content.Data)
}

func isBlob(id string, data []byte) bool {
	hash := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil)) == id
}

func (w *worktree) list(dir string) ([]Entry, error) {
	frozen := w.frozen.folders[dir]
	if frozen != nil && w.disk.Kind(dir) != Folder {
		return frozen, nil
	}
	onDisk, err := w.disk.List(dir)
	if frozen == nil && len(w.removed) == 0 {
		return onDisk, err
	}
	entries := slices.DeleteFunc(slices.Concat(frozen, onDisk), func(e Entry) bool { return w.removed[path.Join(dir, e.Name)] })
	slices.SortStableFunc(entries, byName)
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }), err
}

func (w *worktree) read(name string) (Content, error) {
	if w.frozen.ids[name] != "" {
		return w.frozen.read(name)
	}
	content, err := w.disk.Read(name)
	if crlf := []byte("\r\n"); bytes.Contains(content.Data, crlf) && !isBlob(w.index[name].id, content.Data) && w.normalized()[name] {
		content = contentOf(bytes.ReplaceAll(content.Data, crlf, []byte("\n")))
	}
	return content, err
}

// listNormalized mirrors the attribute text and the setting core.autocrlf. Asking
// Git to convert the files would also run the repository's filters.
func (w *worktree) listNormalized() map[string]bool {
	autocrlf := w.git.ask("config", "--get", "core.autocrlf") != "" && w.git.ask("config", "--type=bool", "--get", "core.autocrlf") != "false"
	normalized := map[string]bool{}
	for fields, name := range records(w.git.ask("ls-files", "--eol", "--cached", "--others", "--exclude-standard", "-z")) {
		// The fields are the line endings in the index and on disk, and the attribute.
		switch inIndex, onDisk, attribute := fields[0], fields[1], fields[2]; {
		case attribute == "attr/text":
			normalized[name] = true
		case attribute == "attr/text=auto", attribute == "attr/" && autocrlf:
			normalized[name] = onDisk != "w/-text" && inIndex != "i/crlf" && inIndex != "i/mixed"
		}
	}
	return normalized
}
