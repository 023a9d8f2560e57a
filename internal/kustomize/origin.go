package kustomize

import (
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/manifest"
)

// origin is a document or generator that brings an object into a build.
type origin struct {
	step int
	ref  manifest.Ref
	doc  manifest.Document // null for a generator
}

func (b *Bundle) findOrigins() []origin {
	var origins []origin
	for i, s := range b.steps {
		if args, kind := s.generator(); args != nil {
			origins = append(origins, origin{step: i, ref: manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: args.Namespace, Name: args.Name}})
		} else if s.list == resources && s.file != "" {
			for _, doc := range unwrapLists(b.parse(s.file)) {
				origins = append(origins, origin{i, refOf(doc), doc})
			}
		}
	}
	return origins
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

func refOf(doc manifest.Document) manifest.Ref {
	meta := doc.Field("metadata")
	return manifest.Ref{
		APIVersion: doc.Field("apiVersion").Text(), Kind: doc.Field("kind").Text(),
		Namespace: meta.Field("namespace").Text(), Name: meta.Field("name").Text(),
	}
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
func (b *Bundle) originOf(object manifest.Object) (origin, bool) {
	ref := object.Ref()
	var best []origin
	bestFit := -1
	for _, o := range b.sources() {
		if o.ref.Kind != ref.Kind {
			continue
		}
		if fit := b.fit(o, ref); fit > bestFit {
			best, bestFit = []origin{o}, fit
		} else if fit == bestFit {
			best = append(best, o)
		}
	}
	switch len(best) {
	case 0:
		return origin{}, false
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

func (b *Bundle) fit(o origin, built manifest.Ref) int {
	name, namespace := o.ref.Name, o.ref.Namespace
	for l := b.steps[o.step].layer; l != nil; l = l.parent {
		name, namespace = l.NamePrefix+name+l.NameSuffix, cmp.Or(l.Namespace, namespace)
	}
	fit := 0
	hashed := strings.HasPrefix(built.Name, name+"-") && len(built.Name) == len(name)+len("-0123456789")
	switch {
	case built.Name == name || hashed && o.doc.IsNull():
		fit = 12
	case built.Name == o.ref.Name:
		fit = 8
	case strings.Contains(built.Name, o.ref.Name):
		fit = 4
	}
	if built.APIVersion == o.ref.APIVersion {
		fit += 2
	}
	if built.Namespace == namespace {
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
