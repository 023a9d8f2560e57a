package expand

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// Folder is local files that stand in for a source.
type Folder struct {
	// Source is NAME, KIND/NAME, KIND/NAMESPACE/NAME, or the URL of a repository.
	Source string
	Tree   *source.Tree
	// Label goes before the names of its files in findings.
	Label string
	// OnDisk says that the folder is outside the revisions of the repository, and so is the same for all of them.
	OnDisk bool
	// Git, if set, is the repository that Tree is a checkout of. A GitRepository
	// or a remote base is then read at its own ref, where that is at hand.
	Git *source.Git
}

// at gives the folder's files for a source, which may be nil, and whether they are known to be those of its ref.
func (f *Folder) at(object manifest.Object) (tree *source.Tree, exact bool) {
	if f.Git == nil || object.Kind() != "GitRepository" {
		return f.Tree, false
	}
	if gitref.Of(object).Name == "refs/heads/"+f.Git.Branch() {
		return f.Tree, true
	}
	tree = f.Git.Follow(object)
	return cmp.Or(tree, f.Tree), tree != nil
}

// atRevision is like at for the revision that a remote base names, which may be empty.
func (f *Folder) atRevision(name string) (tree *source.Tree, exact bool) {
	if f.Git == nil || name == "" {
		return f.Tree, false
	}
	if name == f.Git.Branch() {
		return f.Tree, true
	}
	tree = f.Git.FollowRevision(name)
	return cmp.Or(tree, f.Tree), tree != nil
}

// revisionIn gives the revision that the URL of a remote base names, or "".
func revisionIn(base string) string {
	_, query, _ := strings.Cut(base, "?")
	values, _ := url.ParseQuery(query) // kustomize passes over a query that it cannot read
	return cmp.Or(values.Get("ref"), values.Get("version"))
}

// OpenFolder reads SOURCE=FOLDER.
func OpenFolder(text string) (Folder, error) {
	name, dir, _ := strings.Cut(text, "=")
	if name == "" || dir == "" {
		return Folder{}, errors.New("expected SOURCE=FOLDER, such as GitRepository/flux-system/apps=../apps")
	}
	tree, err := source.Dir(dir)
	return Folder{Source: name, Tree: tree, Label: filepath.ToSlash(filepath.Clean(dir)) + "/", OnDisk: true}, err
}

// sources finds files in folders and in the cache.
type sources struct {
	cache   *fetch.Cache
	folders []Folder
	packed  memo.Map[packKey, packed]
	// used has the Source of each folder that has matched.
	used sync.Map
}

type packKey struct {
	tree *source.Tree
	source.PackOptions
}

type packed struct {
	artifact *source.Artifact
	err      error
}

// keepAll is an ignore rule for files that no source-controller packs.
const keepAll = "!*"

func (s *sources) pack(tree *source.Tree, label, ignore string) (*source.Artifact, source.Unavailable) {
	return s.packWith(tree, label, source.PackOptions{Ignore: ignore})
}

func (s *sources) packWith(tree *source.Tree, label string, opts source.PackOptions) (*source.Artifact, source.Unavailable) {
	opts.Label = label
	p := s.packed.Get(packKey{tree, opts}, func() (p packed) {
		p.artifact, p.err = source.Pack(tree, opts)
		return p
	})
	if p.err != nil {
		return nil, source.WhyNotPacked(label, p.err)
	}
	return p.artifact, source.Unavailable{}
}

// folder returns the last folder that stands in for a source or for its URL, or nil.
func (s *sources) folder(id manifest.ID, address string) (found *Folder) {
	bare := func(address string) string { return strings.TrimSuffix(strings.TrimRight(address, "/"), ".git") }
	for i, f := range s.folders {
		if slices.Contains([]string{id.Name, id.Kind + "/" + id.Name, id.String()}, f.Source) || address != "" && bare(f.Source) == bare(address) {
			found = &s.folders[i]
			s.used.LoadOrStore(f.Source, true)
		}
	}
	return found
}

// Matched reports whether a folder has stood in for anything, in the renders
// with options that [Options.Into] gave.
func Matched(opts render.Options, folder Folder) bool {
	s, ok := opts.Sources.(*sources)
	if ok {
		_, ok = s.used.Load(folder.Source)
	}
	return ok
}

// Artifact implements [render.Sources].
func (s *sources) Artifact(id manifest.ID, object *render.Object) (*source.Artifact, source.Unavailable) {
	var data manifest.Object
	if object != nil {
		data = object.Data
	}
	opts := source.OptionsOf(data)
	if f := s.folder(id, data.Text("spec", "url")); f != nil {
		tree, _ := f.at(data)
		return s.packWith(tree, f.Label, opts)
	}
	if object == nil {
		return nil, source.Unavailable{}
	}
	artifact, why := s.fetched(object)
	if artifact == nil {
		return nil, why
	}
	opts.Ignore = ignoreRules(data)
	return s.packWith(artifact.Tree, id.String()+":", opts)
}

// Remote implements [render.Sources].
func (s *sources) Remote(address string) (*source.Artifact, string, source.Unavailable) {
	request, folder := fetch.Base(address)
	repository, inRepository := fetch.Base("git::" + address)
	if f := s.folder(manifest.ID{}, repository.URL()); f != nil {
		tree, _ := f.atRevision(revisionIn(address))
		files, why := s.pack(tree, f.Label, keepAll)
		return files, inRepository, why
	}
	artifact, why := s.cached(request, repository.URL())
	if artifact == nil {
		return nil, "", why
	}
	files, why := s.pack(artifact.Tree, request.URL()+":", keepAll)
	return files, cmp.Or(folder, artifact.Path), why
}
