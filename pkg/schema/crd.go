package schema

import (
	"maps"
	"slices"
	"strings"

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
	// byGroup holds the definitions by group and kind, and size counts them.
	byGroup map[string]map[string]*CRD
	size    int
	below   *CRDs
}

// With returns a set in which the given definitions replace those for the same
// kinds; among them the last counts. Its cost grows with their number, and
// only slowly with the size of s.
func (s *CRDs) With(crds ...*CRD) *CRDs {
	if len(crds) == 0 {
		return s
	}
	top := &CRDs{byGroup: map[string]map[string]*CRD{}, below: s}
	for _, crd := range slices.Backward(crds) {
		top.addIfAbsent(crd)
	}
	// Each layer is less than half the size of the next, so a set that grew by small steps has few.
	for ; top.below != nil && top.below.size <= 2*top.size; top.below = top.below.below {
		for _, kinds := range top.below.byGroup {
			for _, crd := range kinds {
				top.addIfAbsent(crd)
			}
		}
	}
	return top
}

func (s *CRDs) addIfAbsent(crd *CRD) {
	if s.byGroup[crd.Group] == nil {
		s.byGroup[crd.Group] = map[string]*CRD{}
	}
	if kinds := s.byGroup[crd.Group]; kinds[crd.Kind] == nil {
		kinds[crd.Kind] = crd
		s.size++
	}
}

// Find returns the definition of a kind, or nil.
func (s *CRDs) Find(group, kind string) *CRD {
	for ; s != nil; s = s.below {
		if crd := s.byGroup[group][kind]; crd != nil {
			return crd
		}
	}
	return nil
}

// Kinds lists the kinds that are defined in a group, in order.
func (s *CRDs) Kinds(group string) (kinds []string) {
	for ; s != nil; s = s.below {
		kinds = slices.AppendSeq(kinds, maps.Keys(s.byGroup[group]))
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// maxSuggestions bounds the work for an object of an unknown kind. Real groups have up to about a hundred kinds.
const maxSuggestions = 250

// Suggestions lists the kinds that a misspelt kind of a group is compared with:
// all of the group's, or none if it has hundreds.
func (s *CRDs) Suggestions(group string) []string {
	for layer := s; layer != nil; layer = layer.below {
		if len(layer.byGroup[group]) > maxSuggestions {
			return nil
		}
	}
	if kinds := s.Kinds(group); len(kinds) <= maxSuggestions {
		return kinds
	}
	return nil
}

// Key stands for all that the set contributes to validating an object of a
// kind. With one minor, equal objects that have equal keys have equal results.
func (s *CRDs) Key(group, kind string) manifest.Digest {
	if crd := s.Find(group, kind); crd != nil {
		return crd.Digest
	}
	kinds := s.Suggestions(group)
	if len(kinds) == 0 {
		return manifest.Digest{}
	}
	return manifest.Sum(strings.Join(kinds, "\n"))
}

// Namespaced reports whether a built-in or defined kind lives in a namespace, and whether that is known.
func (s *CRDs) Namespaced(group, kind string) (namespaced, known bool) {
	if crd := s.Find(group, kind); crd != nil {
		return crd.Namespaced, true
	}
	return builtinScope(group, kind)
}
