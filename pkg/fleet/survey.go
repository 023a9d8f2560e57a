package fleet

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// survey is what a repository's files say about Flux before anything is built.
type survey struct {
	tree  *source.Tree
	files []surveyed
	// within has the surveyed files at or below each name.
	within map[string][]surveyed
	// overlays names the kustomization files.
	overlays []string
}

// surveyed is a file that mentions Flux. Only one with a Kustomization or an
// instance is parsed, and one that cannot be still counts, so that its cluster is found.
type surveyed struct {
	name    string
	objects []*render.Object
}

func takeSurvey(tree *source.Tree) (*survey, error) {
	var names []string
	err := tree.Walk(".", func(name string, kind source.Kind) bool {
		if kind == source.File && slices.Contains([]string{".yaml", ".yml"}, path.Ext(name)) {
			names = append(names, name)
		}
		base := path.Base(name)
		return !strings.HasPrefix(base, ".") && !slices.Contains([]string{"node_modules", "vendor", "testdata"}, base)
	})
	if err != nil {
		return nil, err
	}
	files := make([]surveyed, len(names))
	_ = parallel.Each(context.Background(), len(names), func(i int) { files[i] = surveyFile(tree, names[i]) })
	files = slices.DeleteFunc(files, func(f surveyed) bool { return f.name == "" })
	overlays := slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(path.Base(name), "kustomization.") })
	within := map[string][]surveyed{}
	for _, f := range files {
		for _, name := range append(above(f.name), f.name) {
			within[name] = append(within[name], f)
		}
	}
	return &survey{tree, files, within, overlays}, nil
}

// surveyFile passes over what it cannot read: the render reports that, if Flux would meet the file.
func surveyFile(tree *source.Tree, name string) surveyed {
	content, _ := tree.Read(name)
	text := content.Data
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	f := surveyed{name: name}
	// Flux's own install manifest is large, and has the label app.kubernetes.io/instance all over.
	hasInstance := has("FluxInstance") || bytes.Count(text, []byte("instance:")) > bytes.Count(text, []byte("/instance:"))
	if !has(render.KustomizeGroup+"/v1") && (!has("sync") || !hasInstance) {
		if has("toolkit.fluxcd.io/v") {
			return f
		}
		return surveyed{}
	}
	docs, _ := manifest.Parse(name, text)
	for _, doc := range docs {
		if apiVersion := doc.Field("apiVersion").Text(); apiVersion != "" && !strings.Contains(apiVersion, "fluxcd.") {
			continue
		}
		if object, err := render.FromDocument(doc); err == nil {
			f.objects = append(f.objects, object)
		}
	}
	return f
}

// kustomizationsOf lists the Flux Kustomizations that a folder holds, or that its kustomization file brings in.
func (s *survey) kustomizationsOf(dir string) []*render.Object {
	var found []*render.Object
	for _, f := range slices.Concat(s.within[dir], s.reachedBy(dir, map[string]bool{})) {
		for _, object := range f.objects {
			if object.Ref.ID().Is(render.KustomizeGroup, "Kustomization") {
				found = append(found, object)
			}
		}
	}
	return found
}

// above lists the folders that hold a name, outermost first.
func above(name string) []string {
	folders := []string{"."}
	for i, c := range name {
		if c == '/' {
			folders = append(folders, name[:i])
		}
	}
	return folders
}

// baseOf finds the folder from which a path, written in a file, leads somewhere.
// That is the top of the repository, unless the artifact is made from a part of it.
// It prefers the one from which the path leads back to the file.
func (s *survey) baseOf(file, specPath string) (base string, found bool) {
	for _, dir := range slices.Backward(above(file)) {
		entry := path.Join(dir, source.Resolve(specPath))
		if s.tree.Kind(entry) != source.Folder {
			continue
		}
		// The top of an artifact is wherever flux bootstrap put its folder.
		if source.Within(entry, file) && (entry != dir || path.Join(dir, "flux-system") == path.Dir(file)) {
			return dir, true
		}
		if entry != dir {
			base, found = dir, true
		}
	}
	return cmp.Or(base, "."), found
}
