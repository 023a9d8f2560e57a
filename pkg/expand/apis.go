package expand

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// The kinds whose objects add APIs to a cluster. The name of each such object ends in the group that it adds.
var (
	crdKind        = manifest.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	apiServiceKind = manifest.ID{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// observeAPIs joins what read says of the objects of a kind that add one group, or any if
// that is empty. The release's own do not count: they are not there when it is installed.
func (r *release) observeAPIs(kind manifest.ID, group string, read func(manifest.Object) []string) string {
	self := r.owner.ID()
	return r.view.Observe(r.owner, kind.Group, kind.Kind, func(objects []*render.Object) string {
		var answers []string
		for _, o := range objects {
			if strings.HasSuffix(o.Ref.Name, group) && o.Owner.ID() != self {
				answers = append(answers, read(o.Data)...)
			}
		}
		slices.Sort(answers)
		return strings.Join(slices.Compact(answers), " ")
	})
}

// Has implements [helm.APIs].
func (r *release) Has(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	matching := func(object manifest.Object) []string {
		return slices.DeleteFunc(helm.APIsOf(object), func(served string) bool { return served != api })
	}
	isGiven := func(kind string) bool { return len(matching(r.crds.Find(group, kind).Object())) > 0 }
	return slices.ContainsFunc(r.crds.Kinds(group), isGiven) ||
		r.observeAPIs(crdKind, group, matching) != "" || r.observeAPIs(apiServiceKind, group, matching) != ""
}

// All implements [helm.APIs].
func (r *release) All() []string {
	all := strings.Fields(r.observeAPIs(crdKind, "", helm.APIsOf) + " " + r.observeAPIs(apiServiceKind, "", helm.APIsOf))
	for _, crd := range r.given {
		all = append(all, helm.APIsOf(crd.Object())...)
	}
	return all
}

// isNamespaced takes a kind to live in a namespace unless a schema says otherwise.
func (r *release) isNamespaced(group, kind string, own []helm.Object) bool {
	if namespaced, known := r.crds.Namespaced(group, kind); known {
		return namespaced
	}
	scope := func(crd manifest.Object) []string {
		if crd.Text("spec", "group") == group && crd.Text("spec", "names", "kind") == kind {
			return []string{crd.Text("spec", "scope")}
		}
		return nil
	}
	for _, o := range own {
		if found := scope(o.Data); found != nil {
			return found[0] != "Cluster"
		}
	}
	return r.observeAPIs(crdKind, group, scope) != "Cluster"
}
