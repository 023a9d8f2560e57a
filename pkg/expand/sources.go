package expand

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
}

// OpenFolder reads SOURCE=FOLDER.
func OpenFolder(text string) (Folder, error) {
	name, dir, _ := strings.Cut(text, "=")
	if name == "" || dir == "" {
		return Folder{}, errors.New("expected SOURCE=FOLDER, such as GitRepository/flux-system/apps=../apps")
	}
	tree, err := source.Dir(dir)
	return Folder{name, tree, filepath.ToSlash(filepath.Clean(dir)) + "/"}, err
}

// sources finds files in folders and in the cache.
type sources struct {
	cache   *fetch.Cache
	folders []Folder
	packed  memo.Map[packKey, packed]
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
	key := packKey{tree, source.PackOptions{Label: label, Ignore: ignore}}
	p := s.packed.Get(key, func() (p packed) {
		p.artifact, p.err = source.Pack(tree, key.PackOptions)
		return p
	})
	if p.err != nil {
		return nil, source.Unavailable{Failure: fmt.Sprintf("cannot read %s: %v", label, p.err)}
	}
	return p.artifact, source.Unavailable{}
}

// folder returns the last folder that stands in for a source or for its URL, or nil.
func (s *sources) folder(id manifest.ID, url string) *Folder {
	bare := func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git") }
	for i, f := range slices.Backward(s.folders) {
		if slices.Contains([]string{id.Name, id.Kind + "/" + id.Name, id.String()}, f.Source) || url != "" && bare(f.Source) == bare(url) {
			return &s.folders[i]
		}
	}
	return nil
}

// Artifact implements [render.Sources].
func (s *sources) Artifact(id manifest.ID, object *render.Object) (*source.Artifact, source.Unavailable) {
	var spec manifest.Object
	if object != nil {
		spec = object.Data.Map("spec")
	}
	if f := s.folder(id, spec.Text("url")); f != nil {
		return s.pack(f.Tree, f.Label, spec.Text("ignore"))
	}
	if object == nil {
		return nil, source.Unavailable{}
	}
	artifact, why := s.fetched(object)
	if artifact == nil {
		return nil, why
	}
	return s.pack(artifact.Tree, id.String()+":", spec.Text("ignore"))
}

// Remote implements [render.Sources].
func (s *sources) Remote(url string) (*source.Artifact, string, source.Unavailable) {
	request, folder := fetch.Base(url)
	repository, inRepository := fetch.Base("git::" + url)
	if f := s.folder(manifest.ID{}, repository.URL()); f != nil {
		files, why := s.pack(f.Tree, f.Label, keepAll)
		return files, inRepository, why
	}
	artifact, why := s.cached(request, repository.URL())
	if artifact == nil {
		return nil, "", why
	}
	files, why := s.pack(artifact.Tree, request.URL()+":", keepAll)
	return files, cmp.Or(folder, artifact.Path), why
}
