package kustomize

import (
	"iter"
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
	// depth counts the layers above it.
	depth int
	// entry is the step that leads to the layer, or noStep.
	entry int
	// renames has the steps that change the identities of the objects in this layer's scope.
	renames []int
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

// scopes yields the layer's scope, and each one around it.
func (l *layer) scopes() iter.Seq[*layer] {
	return func(yield func(*layer) bool) {
		for at := l; at != nil; at = at.parent {
			if !at.component && !yield(at) {
				return
			}
		}
	}
}

// hasLabelFields reports whether labels go to fields of the user's choice.
func (l *layer) hasLabelFields() bool {
	return slices.ContainsFunc(l.Labels, func(label types.Label) bool { return len(label.FieldSpecs) > 0 })
}

func (l *layer) changesIdentity() bool { return l.Namespace+l.NamePrefix+l.NameSuffix != "" }

// step is one entry of one list in a kustomization file. A bundle holds them in
// the order in which kustomize acts on them.
type step struct {
	layer *layer
	list  string
	index int
	// file is the YAML file that the entry names, if it names one.
	file string
	// child is the layer that an entry of resources or components leads to, if it names a folder.
	child *layer
	// copiesSecret marks an entry that may copy data out of a Secret, or into one.
	copiesSecret bool
}

func (s step) path() manifest.Path {
	if s.list == settings {
		return nil
	}
	return manifest.Keys(s.list).Index(s.index)
}

// The lists of a kustomization file whose entries are steps.
const (
	resources      = "resources"
	configurations = "configurations"
	crds           = "crds"
	configMaps     = "configMapGenerator"
	secrets        = "secretGenerator"
	generators     = "generators"
	components     = "components"
	mergePatches   = "patchesStrategicMerge"
	patches        = "patches"
	settings       = "" // the namespace, prefix, suffix, labels and annotations, as one step
	jsonPatches    = "patchesJson6902"
	replicas       = "replicas"
	images         = "images"
	replacements   = "replacements"
	transformers   = "transformers"
	validators     = "validators"
	variables      = "vars"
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
