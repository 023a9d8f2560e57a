package schema

import (
	"slices"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
)

// CRD is one CustomResourceDefinition.
type CRD struct {
	Group, Kind string
	Namespaced  bool
	// Digest stands for the definition's content.
	Digest manifest.Digest
	// Origin is the Flux release that an embedded definition comes from, and empty for any other.
	Origin string

	object func() manifest.Object
}

// IsCRD reports whether an object is a CustomResourceDefinition that a supported minor serves.
func IsCRD(object manifest.Object) bool {
	return object.Kind() == "CustomResourceDefinition" && object.APIVersion() == "apiextensions.k8s.io/v1"
}

// NewCRD wraps an object for which [IsCRD] holds. It reads only the names, so it
// is cheap. digest is any digest that differs whenever the object's spec does;
// given the zero digest, NewCRD computes one.
func NewCRD(object manifest.Object, digest manifest.Digest) *CRD {
	spec := object.Map("spec")
	if digest == (manifest.Digest{}) {
		digest = manifest.Sum(spec)
	}
	return &CRD{
		Group: spec.Text("group"), Kind: spec.Text("names", "kind"), Namespaced: spec.Text("scope") != "Cluster",
		Digest: digest, object: func() manifest.Object { return object },
	}
}

// Object returns the definition itself.
func (c *CRD) Object() manifest.Object { return c.object() }

// Version returns the entry of spec.versions with that name, or nil if it is not served.
func (c *CRD) Version(name string) manifest.Object {
	for _, version := range c.Object().Maps("spec", "versions") {
		if version.Text("name") == name && version.Bool("served") {
			return version
		}
	}
	return nil
}

// APIVersions lists the values of apiVersion that are served.
func (c *CRD) APIVersions() (served []string) {
	for _, version := range c.Object().Maps("spec", "versions") {
		if version.Bool("served") {
			served = append(served, c.Group+"/"+version.Text("name"))
		}
	}
	return served
}

// Shape converts the schema of a served version, with the standard metadata of a minor.
func (c *CRD) Shape(version string, minor Minor) *Shape {
	root := c.Version(version).Map("schema", "openAPIV3Schema").With(true, "x-kubernetes-embedded-resource").With(string(Map), "type")
	return converter{metadata: minor.release().shape("meta.v1.ObjectMeta")}.shape(root, false)
}

// CRDs is an immutable set of definitions. The nil set is empty.
type CRDs struct {
	byGroup map[string][]*CRD
	below   *CRDs
}

// With returns a set in which the given definitions replace those for the same
// kinds; among them the last counts. Its cost grows only with their number.
func (s *CRDs) With(crds ...*CRD) *CRDs {
	if len(crds) == 0 {
		return s
	}
	top := &CRDs{byGroup: map[string][]*CRD{}, below: s}
	for _, crd := range slices.Backward(crds) {
		top.byGroup[crd.Group] = append(top.byGroup[crd.Group], crd)
	}
	return top
}

// Find returns the definition of a kind, or nil.
func (s *CRDs) Find(group, kind string) *CRD {
	for ; s != nil; s = s.below {
		for _, crd := range s.byGroup[group] {
			if crd.Kind == kind {
				return crd
			}
		}
	}
	return nil
}

// Kinds lists the kinds that are defined in a group.
func (s *CRDs) Kinds(group string) (kinds []string) {
	for ; s != nil; s = s.below {
		for _, crd := range s.byGroup[group] {
			kinds = append(kinds, crd.Kind)
		}
	}
	return kinds
}

// Key stands for all that the set contributes to validating an object of a
// kind. With one minor, equal objects that have equal keys have equal results.
func (s *CRDs) Key(group, kind string) manifest.Digest {
	if crd := s.Find(group, kind); crd != nil {
		return crd.Digest
	}
	var key manifest.Digest
	for _, sibling := range s.Kinds(group) { // these decide the suggestion for a misspelt kind
		key = manifest.Sum(key, sibling)
	}
	return key
}

// Namespaced reports whether a built-in or defined kind lives in a namespace, and whether that is known.
func (s *CRDs) Namespaced(group, kind string) (namespaced, known bool) {
	if crd := s.Find(group, kind); crd != nil {
		return crd.Namespaced, true
	}
	return builtinScope(group, kind)
}

// FluxCRDs returns the embedded definitions of Flux's kinds. Each is decoded on first use.
func FluxCRDs() *CRDs { return fluxCRDs() }

var fluxCRDs = sync.OnceValue(func() *CRDs {
	var crds []*CRD
	for _, row := range rows("flux/crds.tsv") {
		crds = append(crds, &CRD{
			Group: row[0], Kind: row[1], Namespaced: true, Origin: row[2], Digest: manifest.Sum("embedded", row[0], row[1]),
			object: sync.OnceValue(func() manifest.Object {
				var object map[string]any
				mustDecode(row[3], &object)
				return object
			}),
		})
	}
	return (*CRDs)(nil).With(crds...)
})
