package expand

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// observeCRDs joins what read says of the CRDs of one group, or of all if that is
// empty. The release's own do not count: they are not there when it is installed.
func (r *release) observeCRDs(group string, read func(crd manifest.Object) []string) string {
	self := r.owner.ID()
	return r.view.Observe(r.owner, "apiextensions.k8s.io", "CustomResourceDefinition", func(crds []*render.Object) string {
		var answers []string
		for _, crd := range crds {
			if strings.HasSuffix(crd.Ref.Name, group) && crd.Owner.ID() != self {
				answers = append(answers, read(crd.Data)...)
			}
		}
		slices.Sort(answers)
		return strings.Join(slices.Compact(answers), " ")
	})
}

// Has implements [helm.APIs].
func (r *release) Has(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	matching := func(crd manifest.Object) []string {
		return slices.DeleteFunc(helm.APIsOf(crd), func(served string) bool { return served != api })
	}
	isGiven := func(kind string) bool { return len(matching(r.crds.Find(group, kind).Object())) > 0 }
	return slices.ContainsFunc(r.crds.Kinds(group), isGiven) || r.observeCRDs(group, matching) != ""
}

// All implements [helm.APIs].
func (r *release) All() []string {
	all := strings.Fields(r.observeCRDs("", helm.APIsOf))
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
	return r.observeCRDs(group, scope) != "Cluster"
}
