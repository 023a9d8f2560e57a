package kustomize

import (
	"path"
	"path/filepath"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"
)

// subset is a build of only some of a bundle's steps.
type subset struct {
	// steps is in order. The steps that lead to their layers need not be in it.
	steps []int
	// texts has, for some steps of resources, the documents to build in place of the whole file.
	texts map[int][]byte
}

// everyStep gives the subset that leaves nothing out.
func (b *Bundle) everyStep() subset {
	all := subset{steps: make([]int, len(b.steps))}
	for i := range all.steps {
		all.steps[i] = i
	}
	return all
}

// mountOf names the copy of the artifact in which a step's file or folder is
// read, so that two uses of one file can differ.
func mountOf(step int) string { return mountPrefix + strconv.Itoa(step+1) }

// view gives the files as the library must see them to build the subset.
func (b *Bundle) view(files memoryFS, chosen subset) memoryFS {
	files.replaced = map[string][]byte{}
	kept := map[*layer]*types.Kustomization{b.top: b.top.withoutSteps()}
	var keep func(number int)
	keep = func(number int) {
		s := b.steps[number]
		if s.child != nil && kept[s.child] != nil {
			return
		}
		if kept[s.layer] == nil {
			keep(s.layer.entry)
		}
		var moved string
		if s.child != nil {
			kept[s.child], moved = s.child.withoutSteps(), path.Join(mountOf(number), s.child.dir)
		} else if text, ok := chosen.texts[number]; ok {
			moved = path.Join(mountOf(number), s.file)
			files.replaced[moved] = text
		}
		if moved != "" {
			moved, _ = filepath.Rel(path.Join(mountOf(s.layer.entry), s.layer.dir), moved) // both are relative to the same top
		}
		s.addTo(kept[s.layer], filepath.ToSlash(moved))
	}
	for _, number := range chosen.steps {
		keep(number)
	}
	for l, k := range kept {
		files.replaced[path.Join(mountOf(l.entry), l.file)] = []byte(asJSON(k))
	}
	return files
}

// withoutSteps gives what a layer says besides its steps.
func (l *layer) withoutSteps() *types.Kustomization {
	return &types.Kustomization{
		TypeMeta: l.TypeMeta, MetaData: placeholder, GeneratorOptions: l.GeneratorOptions,
		OpenAPI: l.OpenAPI, BuildMetadata: l.BuildMetadata, SortOptions: l.SortOptions,
	}
}

// addTo adds the step to a kustomization. If moved is set, that is where its file or folder is.
func (s step) addTo(k *types.Kustomization, moved string) {
	l, i := s.layer, s.index
	entry := func(list []string) string {
		if moved != "" {
			return moved
		}
		return list[i]
	}
	switch s.list {
	case resources:
		k.Resources = append(k.Resources, entry(l.Resources))
	case components:
		k.Components = append(k.Components, entry(l.Components))
	case configurations:
		k.Configurations = append(k.Configurations, l.Configurations[i])
	case crds:
		k.Crds = append(k.Crds, l.Crds[i])
	case configMaps:
		k.ConfigMapGenerator = append(k.ConfigMapGenerator, l.ConfigMapGenerator[i])
	case secrets:
		k.SecretGenerator = append(k.SecretGenerator, l.SecretGenerator[i])
	case generators:
		k.Generators = append(k.Generators, l.Generators[i])
	case mergePatches:
		k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, l.PatchesStrategicMerge[i])
	case patches:
		k.Patches = append(k.Patches, l.Patches[i])
	case settings:
		k.Namespace, k.NamePrefix, k.NameSuffix = l.Namespace, l.NamePrefix, l.NameSuffix
		k.Labels, k.CommonLabels, k.CommonAnnotations = l.Labels, l.CommonLabels, l.CommonAnnotations
	case jsonPatches:
		k.PatchesJson6902 = append(k.PatchesJson6902, l.PatchesJson6902[i])
	case replicas:
		k.Replicas = append(k.Replicas, l.Replicas[i])
	case images:
		k.Images = append(k.Images, l.Images[i])
	case replacements:
		k.Replacements = append(k.Replacements, l.Replacements[i])
	case transformers:
		k.Transformers = append(k.Transformers, l.Transformers[i])
	case validators:
		k.Validators = append(k.Validators, l.Validators[i])
	case variables:
		k.Vars = append(k.Vars, l.Vars[i])
	}
}
