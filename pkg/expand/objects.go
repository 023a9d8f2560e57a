package expand

import (
	"reflect"
	"slices"
	"strings"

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
func (r *release) add(out renders, v values) {
	objects := out.actual.Objects
	namespaces, scopes := make([]any, len(objects)), map[manifest.ID]bool{}
	for i, o := range objects {
		if o.Data.Namespace() != "" {
			continue
		}
		kind := manifest.ID{Group: o.Data.ID().Group, Kind: o.Data.Kind()}
		if _, known := scopes[kind]; !known {
			scopes[kind] = r.isNamespaced(kind.Group, kind.Kind, objects)
		}
		if scopes[kind] {
			namespaces[i] = helm.IdentityOf(r.owner.Data).Namespace
		}
	}
	rest := manifest.Sum(namespaces, v.partial, strings.Join(slices.Sorted(slices.Values(v.secrets)), "\x00"))
	contents := r.contents.Get(contentsKey{out, rest}, func() []*render.Content {
		contents := make([]*render.Content, len(objects))
		for i, o := range objects {
			data := o.Data
			if namespaces[i] != nil {
				data = data.With(namespaces[i], "metadata", "namespace")
			}
			contents[i] = &render.Content{Data: data, Ref: data.Ref(), Digest: o.Digest(data)}
			if o.Role != helm.CRDsFolder {
				contents[i].Unknown, contents[i].Sensitive = out.hiddenIn(i, v)
			}
		}
		r.contents.Charge(len(contents))
		return contents
	})
	for i, o := range objects {
		object := r.owner.Add(contents[i], locator(r.owner, o.Data))
		object.Template, object.Hook, object.InCRDsFolder = o.Template, o.Role == helm.Hook, o.Role == helm.CRDsFolder
	}
}

// hiddenIn lists the unknown and the sensitive fields of one object. The empty path is all of it.
func (out renders) hiddenIn(i int, v values) (unknown, sensitive []manifest.Path) {
	object := out.actual.Objects[i]
	if varied := out.counterpart(i, out.unknownVaried); v.partial || v.unknown && varied.Data == nil {
		unknown = []manifest.Path{{}}
	} else if v.unknown {
		unknown = shapedIn(object, varied, v.isUnknown)
	}
	if len(v.secrets) > 0 {
		sensitive = shapedIn(object, out.counterpart(i, out.secretsVaried), v.isSecret)
	}
	return unknown, sensitive
}

// shapedIn passes over the spec of a CRD that other values leave as it is.
func shapedIn(object, varied helm.Object, isHidden func(any) bool) []manifest.Path {
	if object.IsCRD() && object.Spec == varied.Spec {
		return shaped(object.Data.Without("spec"), varied.Data, isHidden)
	}
	return shaped(object.Data, varied.Data, isHidden)
}

// counterpart finds an object in another render by its place in its template, as its name may differ.
func (out renders) counterpart(i int, other *helm.Output) helm.Object {
	if other == nil {
		return helm.Object{}
	}
	wanted := out.actual.Objects[i]
	isSibling := func(o helm.Object) bool { return o.Template == wanted.Template && o.Data.Kind() == wanted.Data.Kind() }
	before := 0
	for _, o := range out.actual.Objects[:i] {
		if isSibling(o) {
			before++
		}
	}
	for _, o := range other.Objects {
		if isSibling(o) {
			if before--; before < 0 {
				return o
			}
		}
	}
	return helm.Object{}
}

// locator points a field of a chart's object at the inline value that it most
// likely came from: an equal one whose path ends alike. Else it points at the release's name.
func locator(owner *render.Owner, data manifest.Object) func(manifest.Path) render.Site {
	return func(field manifest.Path) render.Site {
		wanted, _ := field.In(data)
		inline := owner.Spec().Map("values")
		best, longest, ties := nameField, 0, 0
		for leaf := range inline.Leaves() {
			for end := len(leaf); end > 0; end-- {
				path := leaf[:end]
				shared := sharedEnd(path, field)
				if value, _ := path.In(inline); shared == 0 || shared < longest || !reflect.DeepEqual(value, wanted) {
					continue
				}
				if found := slices.Concat(valuesField, path); shared > longest {
					best, longest, ties = found, shared, 0
				} else if !slices.Equal(found, best) {
					ties++
				}
			}
		}
		if ties > 0 {
			best = nameField
		}
		return owner.Locate(best)
	}
}

// sharedEnd counts the keys in which two paths end alike.
func sharedEnd(a, b manifest.Path) (keys int) {
	for i := 1; i <= min(len(a), len(b)) && a[len(a)-i].Key == b[len(b)-i].Key; i++ {
		if !a[len(a)-i].InList {
			keys++
		}
	}
	return keys
}
