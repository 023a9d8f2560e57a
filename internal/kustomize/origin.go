package kustomize

import (
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/pkg/manifest"
)

// origin is a document or generator that brings an object into a build.
type origin struct {
	step    int
	ref     manifest.Ref
	doc     manifest.Document // null for a generator
	history history
}

// originIndex has a build's origins by the identity that each ends with, less any hash, and by kind.
type originIndex struct {
	byID   map[resid.ResId][]*origin
	byKind map[string][]*origin
}

func (b *Bundle) indexOrigins() originIndex {
	index := originIndex{map[resid.ResId][]*origin{}, map[string][]*origin{}}
	add := func(step int, ref manifest.Ref, doc manifest.Document) {
		o := &origin{step, ref, doc, b.historyOf(ref, step)}
		id := withoutHash(o.history.last())
		index.byID[id], index.byKind[ref.Kind] = append(index.byID[id], o), append(index.byKind[ref.Kind], o)
	}
	for i, s := range b.steps {
		if args, _ := s.generator(); args != nil {
			add(i, s.generated(), manifest.Document{})
		} else if s.list == resources && s.file != "" {
			for _, doc := range unwrapLists(b.parse(s.file)) {
				add(i, refOf(doc), doc)
			}
		}
	}
	return index
}

// generator gives the arguments of a step that generates an object, and its kind.
func (s step) generator() (*types.GeneratorArgs, string) {
	switch s.list {
	case configMaps:
		return &s.layer.ConfigMapGenerator[s.index].GeneratorArgs, "ConfigMap"
	case secrets:
		return &s.layer.SecretGenerator[s.index].GeneratorArgs, "Secret"
	}
	return nil, ""
}

// generated gives the object of a step that generates one.
func (s step) generated() manifest.Ref {
	args, kind := s.generator()
	return manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: args.Namespace, Name: args.Name}
}

// merges reports whether a generator changes an object that is already in the build.
func merges(args *types.GeneratorArgs) bool {
	behavior := types.NewGenerationBehavior(args.Behavior)
	return behavior == types.BehaviorMerge || behavior == types.BehaviorReplace
}

func refOf(doc manifest.Document) manifest.Ref {
	ref := manifest.Ref{APIVersion: doc.Field("apiVersion").Text(), Kind: doc.Field("kind").Text(), Name: doc.Field("metadata", "name").Text()}
	if namespace := doc.Field("metadata", "namespace"); !namespace.IsNull() {
		ref.Namespace = namespace.Text()
	}
	return ref
}

// unwrapLists puts the items of each List in its place.
func unwrapLists(docs []manifest.Document) []manifest.Document {
	var flat []manifest.Document
	for _, doc := range docs {
		flat = append(flat, doc.Objects()...)
	}
	return flat
}

// originOf finds what a built object came from: among the origins of its kind,
// the one whose name and namespace fit best once the layers above have changed
// them. A patch can rename an object freely, so likeness breaks ties.
func (b *Bundle) originOf(object manifest.Object) (*origin, bool) {
	id := withoutHash(idOf(object.Ref()))
	best := b.origins().byID[id]
	if len(best) == 0 {
		best = nearest(b.origins().byKind[id.Kind], id)
	}
	switch len(best) {
	case 0:
		return nil, false
	case 1:
		return best[0], true
	}
	winner, most := best[0], 0
	for _, o := range best {
		written, _ := o.doc.Value(manifest.Kustomize)
		if n := likeness(written, map[string]any(object)); n > most {
			winner, most = o, n
		}
	}
	return winner, true
}

// nearest gives the origins that fit an identity best.
func nearest(origins []*origin, built resid.ResId) (best []*origin) {
	bestFit := -1
	for _, o := range origins {
		if fit := o.fit(built); fit > bestFit {
			best, bestFit = append(best[:0], o), fit
		} else if fit == bestFit {
			best = append(best, o)
		}
	}
	return best
}

func (o *origin) fit(built resid.ResId) int {
	fit, expected := 0, o.history.last()
	switch {
	case built.Name == expected.Name:
		fit = 12
	case built.Name == o.ref.Name:
		fit = 8
	case strings.Contains(built.Name, o.ref.Name):
		fit = 4
	}
	if built.Gvk == expected.Gvk {
		fit += 2
	}
	if built.Namespace == expected.Namespace {
		fit++
	}
	return fit
}

// likeness counts the scalars that two values have in the same places.
func likeness(a, b any) int {
	n := 0
	switch a := a.(type) {
	case map[string]any:
		other, _ := b.(map[string]any)
		for key, value := range a {
			if otherValue, ok := other[key]; ok {
				n += likeness(value, otherValue)
			}
		}
	case []any:
		other, _ := b.([]any)
		for i := range min(len(a), len(other)) {
			n += likeness(a[i], other[i])
		}
	default:
		if a == b {
			n = 1
		}
	}
	return n
}
