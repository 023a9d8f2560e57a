package kustomize

import (
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// layer is one use of one kustomization file in a build.
type layer struct {
	types.Kustomization
	dir, file string
	parent    *layer
	component bool
	// generated is set when Flux makes the file, because the folder has none.
	generated bool
	// inSpec maps fields of the file to the fields of the Flux spec that wrote them.
	inSpec map[string]manifest.Path
}

// scope is the layer whose objects this layer's edits reach. A component edits its user's.
func (l *layer) scope() *layer {
	for l.component {
		l = l.parent
	}
	return l
}

// reaches reports whether this layer's edits apply to objects that other brought in.
func (l *layer) reaches(other *layer) bool {
	for ; other != nil; other = other.parent {
		if other == l.scope() {
			return true
		}
	}
	return false
}

// step is one entry of one list in a kustomization file. A bundle holds them in
// the order in which kustomize acts on them.
type step struct {
	layer *layer
	list  string
	index int
	// file is the YAML file that the entry names, if it names one.
	file string
}

func (s step) path() manifest.Path { return manifest.Keys(s.list).Index(s.index) }

// The lists of a kustomization file whose entries are steps.
const (
	resources       = "resources"
	configMaps      = "configMapGenerator"
	secrets         = "secretGenerator"
	generators      = "generators"
	components      = "components"
	mergePatches    = "patchesStrategicMerge"
	patches         = "patches"
	jsonPatches     = "patchesJson6902"
	replacements    = "replacements"
	transformers    = "transformers"
	validators      = "validators"
	variables       = "vars"
	otherTransforms = "" // namespace, labels, images and the like, as one step
)

// scan lists what Flux puts in the kustomization file of a folder that has none.
func scan(artifact *source.Artifact, base, dir string) []string {
	var entries []string
	for _, e := range artifact.List(dir) {
		name := path.Join(dir, e.Name)
		switch {
		case e.Kind == source.Folder && !artifact.IsForeign(name) && len(source.KustomizationFiles(artifact, name)) == 0:
			entries = append(entries, scan(artifact, base, name)...)
		case e.Kind == source.Folder || slices.Contains([]string{".yaml", ".yml"}, path.Ext(name)):
			entries = append(entries, "./"+source.Rel(base, name))
		}
	}
	return entries
}
