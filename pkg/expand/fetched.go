package expand

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// cached looks a request up. mappable is how --source would name it.
func (s *sources) cached(request fetch.Request, mappable string) (*fetch.Artifact, source.Unavailable) {
	var artifact *fetch.Artifact
	err := fetch.ErrNotCached
	if s.cache != nil {
		artifact, err = s.cache.Get(request)
	}
	orMap := "use a local copy with --source " + mappable + "=FOLDER"
	switch {
	case err == nil:
		return artifact, source.Unavailable{}
	case errors.Is(err, fetch.ErrNotCached):
		return nil, source.Unavailable{Hint: "run keelson fetch, or " + orMap}
	case errors.Is(err, fetch.ErrDenied):
		orMap = "log in with helm, docker or git, or " + orMap
	}
	return nil, source.Unavailable{Failure: fmt.Sprintf("cannot fetch %s: %v", request, err), Hint: orMap}
}

// fetched looks a GitRepository or an OCIRepository up in the cache.
func (s *sources) fetched(object *render.Object) (*fetch.Artifact, source.Unavailable) {
	if refusals := knownRefusals(object, fetch.SourceRefusals(object.Data)); len(refusals) > 0 {
		return nil, source.Unavailable{Failure: refusals[0].Message, Hint: refusals[0].Hint, Refused: refusals[0].Field}
	}
	id := object.Ref.ID()
	request, err := fetch.Source(object.Data)
	if object.IsUnknown(specField.Key("url")) || object.IsUnknown(specField.Key("ref")) {
		err = errors.New("its address depends on a variable that is not in Git")
	}
	if err != nil {
		return nil, source.Unavailable{Hint: fmt.Sprintf("%v; use a local copy with --source %s=FOLDER", err, id)}
	}
	return s.cached(request, id.String())
}

// chartIn finds the chart in an artifact that is one: at its top, or in its only folder.
func chartIn(files *source.Artifact) helm.Package {
	if entries := files.List("."); len(entries) == 1 && entries[0].Kind == source.Folder {
		return helm.Package{Files: files, Path: entries[0].Name}
	}
	return helm.Package{Files: files, Path: "."}
}

// ignoreRules returns the rules by which source-controller packs a source. It packs no layer that it copies.
func ignoreRules(object manifest.Object) string {
	if object.Text("spec", "layerSelector", "operation") == "copy" {
		return keepAll
	}
	return object.Text("spec", "ignore")
}

// packChart makes a package of a fetched chart. It has no files if they are not at hand.
func (s *sources) packChart(artifact *fetch.Artifact, why source.Unavailable, ignore string) (helm.Package, source.Unavailable) {
	var files *source.Artifact
	if artifact != nil {
		files, why = s.pack(artifact.Tree, "", ignore)
	}
	if files == nil {
		return helm.Package{}, why
	}
	if files.Kind("Chart.yaml") == source.File {
		return helm.Package{}, source.Unavailable{
			Failure: "Helm cannot load an archive that has Chart.yaml at its top, and not in a folder", Hint: "publish the chart with helm package",
		}
	}
	p := chartIn(files)
	p.Published = manifest.Sum(artifact.Digest, ignore)
	return p, why
}

// cachedChart looks a chart of a Helm repository up in the cache. The id is empty for a chart's dependency.
func (s *sources) cachedChart(id manifest.ID, url, name, version string, insecure bool) (*fetch.Artifact, source.Unavailable) {
	request := fetch.Chart(url, name, version, insecure)
	if id.Name == "" {
		return s.cached(request, strings.TrimSuffix(request.URL(), "/"+name))
	}
	return s.cached(request.Declared(), id.String())
}

// inRepository finds a chart of a Helm repository, which the source id stands for if it has a name.
func (s *sources) inRepository(id manifest.ID, url, name, version string, insecure bool) (helm.Package, source.Unavailable) {
	f := s.folder(id, url)
	if f == nil {
		artifact, why := s.cachedChart(id, url, name, version, insecure)
		return s.packChart(artifact, why, keepAll)
	}
	files, why := s.pack(f.Tree, f.Label, keepAll)
	p := helm.Package{Files: files, Path: source.Resolve(name)}
	if archive := path.Base(name) + "-" + version + ".tgz"; files != nil && files.Kind(archive) == source.File {
		p.Path = archive
	}
	return p, why
}

// dependencyError is the error for a dependency that is not at hand.
type dependencyError struct{ why source.Unavailable }

func (l dependencyError) Error() string { return cmp.Or(l.why.Failure, "it has not been fetched") }

func (s *sources) dependency(repository, name, version string) (helm.Package, error) {
	p, why := s.inRepository(manifest.ID{}, repository, name, version, false)
	if p.Files == nil {
		return p, dependencyError{why}
	}
	return p, nil
}
