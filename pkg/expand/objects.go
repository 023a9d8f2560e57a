package expand

import (
	"context"
	"slices"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// contentsKey lets clusters share the contents of equal releases.
type contentsKey struct {
	renders
	// rest covers what is hidden, and which objects get the release's namespace.
	rest manifest.Digest
}

// add gives the owner the objects of a rendered release.
func (r *release) add(out renders, v values, w witness) {
	objects := out.objects()
	namespaced, scopes := make([]any, len(objects)), map[manifest.ID]bool{}
	for i, o := range objects {
		kind := manifest.ID{Group: o.Data.ID().Group, Kind: o.Data.Kind()}
		if _, known := scopes[kind]; !known && o.Data.Namespace() == "" {
			scopes[kind] = r.isNamespaced(kind.Group, kind.Kind, objects)
		}
		namespaced[i] = scopes[kind] && o.Data.Namespace() == ""
	}
	r.placed = func(i int, data, release manifest.Object) manifest.Object {
		if namespaced[i] == true && data != nil {
			return data.With(helmrelease.IdentityOf(release).Namespace, "metadata", "namespace")
		}
		return data
	}
	rest := manifest.Sum(namespaced, v.partial, helmrelease.IdentityOf(r.owner.Data).Namespace, helmrelease.IdentityOf(w.input.Object).Namespace)
	contents := r.contents.Get(contentsKey{out, rest}, func() []*render.Content {
		contents := make([]*render.Content, len(objects))
		unknown, switched := out.unknownIn(objects, v)
		secret := counterparts(&helm.Output{Objects: objects}, out.secretsVaried)
		for i, o := range objects {
			data := r.placed(i, o.Data, r.owner.Data)
			contents[i] = &render.Content{Data: data, Ref: data.Ref(), Digest: o.Digest(data), Unknown: unknown[i], Switched: switched[i]}
			if o.Role == helm.CRDsFolder && secret[i].Data == nil && out.secretsVaried != nil { // it is no template, so only the release's labels can be secret
				secret[i] = o
				secret[i].Data = o.Data.With(taint.Vary(o.Data.Get("metadata", "labels"), w.isKnown), "metadata", "labels")
			}
			if out.secretsVaried != nil && !isSameCRD(o, secret[i]) {
				contents[i] = mark(contents[i], r.placed(i, secret[i].Data, w.input.Object), w.isKnown, w.secrets)
			}
		}
		r.contents.Charge(len(contents))
		return contents
	})
	locator := newLocator(r.owner)
	for i, o := range objects {
		object := r.owner.Add(contents[i], locator.of(o.Data))
		object.Template, object.Hook, object.InCRDsFolder = o.Template, o.Role == helm.Hook, o.Role == helm.CRDsFolder
	}
}

// unknownFields lists the fields of an object that values from outside Git shape. The empty path is all of it.
func (v values) unknownFields(object, varied helm.Object) []manifest.Path {
	switch {
	case v.partial || v.unknown && varied.Data == nil:
		return []manifest.Path{{}}
	case !v.unknown:
		return nil
	case object.IsCRD() && object.Spec == varied.Spec:
		return v.unknownIn(object.Data.Without("spec"), varied.Data)
	}
	return v.unknownIn(object.Data, varied.Data)
}

// isSameCRD compares two CRDs without reading their specs.
func isSameCRD(a, b helm.Object) bool { return a.IsCRD() && a.Digest(a.Data) == b.Digest(b.Data) }

// counterparts finds each object in another render, which may be nil.
func counterparts(actual, other *helm.Output) []helm.Object {
	found := make([]helm.Object, len(actual.Objects))
	if other == nil {
		return found
	}
	for i, j := range taint.Counterparts(actual.Objects, other.Objects, func(o helm.Object) (manifest.Object, string) { return o.Data, o.Template }) {
		if j >= 0 {
			found[i] = other.Objects[j]
		}
	}
	return found
}

// tracer follows the release's inline values, and those of ConfigMaps.
func (r *release) tracer(ctx context.Context, input helm.Release, actual *helm.Output, v values, w witness) *tracer {
	t := &tracer{objects: r.owner.Added(), values: v.merged}
	t.words = func() vocabulary { return r.wordsOf(input.Chart) }
	t.origin = func(path manifest.Path) (render.Field, bool) {
		value, _ := path.In(v.merged)
		if varied, _ := path.In(w.input.Values); varied != value {
			return render.Field{}, false
		}
		inline := slices.Concat(valuesField, path)
		if _, found := inline.In(r.owner.Data); found {
			return render.Field{Object: r.owner.Object, Path: inline}, false
		}
		if i := v.setBy(path); i >= 0 {
			return v.sources[i], v.references[i].TargetPath == ""
		}
		return render.Field{}, false
	}
	t.rerender = func(values manifest.Object) []manifest.Object {
		input.Values = values
		other := r.helm.Render(ctx, input)
		if !other.Rendered {
			return nil
		}
		varied := make([]manifest.Object, len(t.objects))
		for i, object := range t.objects {
			if isSecret(object) { // one that a hidden switch brings has no counterpart, and is hidden anyway
				varied[i] = object.Data
			}
		}
		for i, counterpart := range counterparts(actual, other) {
			varied[i] = r.placed(i, counterpart.Data, r.owner.Data)
		}
		return varied
	}
	return t
}
