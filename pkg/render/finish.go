package render

import (
	"fmt"
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// The labels by which kustomize-controller marks what a Kustomization applied.
const (
	NameLabel      = KustomizeGroup + "/name"
	NamespaceLabel = KustomizeGroup + "/namespace"
)

// finishKey covers all that happens to a template after the build.
type finishKey struct {
	template *template
	rest     manifest.Digest
}

// finished is a template after substitution, with its owner's metadata.
type finished struct {
	Content
	// err is why substitution failed, and culprit the leaf at fault if one is.
	err     error
	culprit *leaf
	// dropping lists labels and annotations that are not strings, and make Flux drop all the others.
	dropping []manifest.Path
}

// marks is the metadata that an owner puts on its objects.
type marks struct {
	labels, annotations manifest.Object
	digest              manifest.Digest
}

func marksOf(owner manifest.Object) marks {
	common := owner.Map("spec", "commonMetadata")
	m := marks{labels: manifest.Object{NameLabel: owner.Name(), NamespaceLabel: owner.Namespace()}, annotations: common.Map("annotations")}
	maps.Copy(m.labels, common.Map("labels"))
	m.digest = manifest.Sum(m.labels, m.annotations)
	return m
}

// finish takes a template through the steps after the build. With no values,
// substitution does not run. It is done once for equal values of the variables
// that the template uses.
func (r *Renderer) finish(s substitution, m marks) *finished {
	key := make([]any, 0, 2+3*len(s.values))
	key = append(key, m.digest, s.values != nil)
	for _, name := range s.names {
		v := s.values[name]
		key = append(key, int64(v.status), v.value, v.secret)
	}
	return r.finished.Get(finishKey{s.template, manifest.Sum(key...)}, func() *finished {
		f := &finished{Content: Content{Data: s.data, Unknown: slices.Clone(s.encrypted)}}
		if s.values != nil {
			if f.culprit, f.err = s.apply(&f.Content); f.err != nil {
				f.Data = s.data
			}
		}
		f.mark("labels", m.labels)
		f.mark("annotations", m.annotations)
		f.Ref, f.Digest = f.Data.Ref(), manifest.Sum(f.Data)
		if len(s.encrypted) > 0 {
			f.Digest, f.Sealed = manifest.Sum(f.Digest, s.built), s.built
		}
		return f
	})
}

// mark adds to the labels or annotations. Values that are not strings are
// written as strings, as flux build shows them.
func (f *finished) mark(section string, added manifest.Object) {
	if len(added) == 0 {
		return
	}
	own := f.Data.Map("metadata", section)
	all := make(map[string]any, len(own)+len(added))
	for key, value := range own {
		if _, isText := value.(string); value == nil {
			value = ""
		} else if !isText {
			f.dropping = append(f.dropping, manifest.Keys("metadata", section, key))
			value = fmt.Sprint(value)
		}
		all[key] = value
	}
	maps.Copy(all, added)
	f.Data = f.Data.With(all, "metadata", section)
}
