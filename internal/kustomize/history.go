package kustomize

import (
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/pkg/manifest"
)

// history has each identity that an object has during a build, first to last.
// It follows the layers' namespace, prefix and suffix, and no patch or hash.
type history []identity

// identity is what an object is called after a step.
type identity struct {
	resid.ResId
	step int
}

// idOf gives the library's identity of an object.
func idOf(ref manifest.Ref) resid.ResId {
	Prepare() // the schema says which kinds have no namespace
	group, version := resid.ParseGroupVersion(ref.APIVersion)
	id := resid.NewResIdWithNamespace(resid.NewGvk(group, version, ref.Kind), ref.Name, ref.Namespace)
	id.Namespace = id.EffectiveNamespace()
	return id
}

// historyOf follows an object from the step that brings it in.
func (b *Bundle) historyOf(ref manifest.Ref, from int) history {
	id := idOf(ref)
	h := history{{id, from}}
	keepsName := id.Kind == "Namespace" || id.Kind == "CustomResourceDefinition" || id.Kind == "APIService" && id.Group == "apiregistration.k8s.io"
	for scope := range b.steps[from].layer.scopes() {
		for _, at := range scope.renames {
			if at < from {
				continue
			}
			l := b.steps[at].layer
			if l.Namespace != "" && id.Kind == "Namespace" && ref.APIVersion == "v1" {
				id.Name = l.Namespace
			} else if l.Namespace != "" && !id.IsClusterScoped() {
				id.Namespace = l.Namespace
			}
			h = append(h, identity{id, at})
			if !keepsName {
				id.Name = l.NamePrefix + id.Name
				h = append(h, identity{id, at})
				id.Name += l.NameSuffix
				h = append(h, identity{id, at})
			}
		}
	}
	return slices.CompactFunc(h, func(a, b identity) bool { return a.ResId == b.ResId })
}

// before gives the history up to a step. It has at least the first identity.
func (h history) before(step int) history {
	for len(h) > 1 && h[len(h)-1].step >= step {
		h = h[:len(h)-1]
	}
	return h
}

func (h history) last() resid.ResId { return h[len(h)-1].ResId }

func (h history) has(id resid.ResId) bool {
	return slices.ContainsFunc(h, func(own identity) bool { return own.ResId == id })
}

// names gives each name once.
func (h history) names() []string {
	names := make([]string, len(h))
	for i, id := range h {
		names[i] = id.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// hashSuffix is what a generator adds to a name.
var hashSuffix = regexp.MustCompile(`(-[24-9b-dfghkmt]{10})+$`)

// withoutHash gives an identity that is the same before and after the build adds hashes.
func withoutHash(id resid.ResId) resid.ResId {
	if id.Kind == "ConfigMap" || id.Kind == "Secret" {
		id.Name = hashSuffix.ReplaceAllString(id.Name, "")
	}
	return id
}
