package manifest

import (
	"cmp"
	"strings"
)

// Ref names an object as its manifest does.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

// ID drops the version: two manifests with one ID are one object in a cluster.
func (r Ref) ID() ID {
	group, _ := SplitAPIVersion(r.APIVersion)
	return ID{Group: group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// String gives Kind/namespace/name, as Flux prints objects.
func (r Ref) String() string { return r.ID().String() }

// ID identifies an object within a cluster.
type ID struct {
	Group, Kind, Namespace, Name string
}

// String gives Kind/namespace/name, as Flux prints objects.
func (id ID) String() string {
	s := id.Kind
	if id.Namespace != "" {
		s += "/" + id.Namespace
	}
	if id.Name != "" {
		s += "/" + id.Name
	}
	return s
}

// Is reports whether the object is of the given group and kind.
func (id ID) Is(group, kind string) bool { return id.Kind == kind && id.Group == group }

// Compare orders identities by namespace, kind, name and group.
func (id ID) Compare(other ID) int {
	return cmp.Or(
		cmp.Compare(id.Namespace, other.Namespace),
		cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Name, other.Name),
		cmp.Compare(id.Group, other.Group),
	)
}

// SplitAPIVersion splits "apps/v1". The core group is empty.
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}
