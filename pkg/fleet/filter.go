package fleet

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/keelson/keelson/pkg/render"
)

// Filter selects objects. One must match some entry of each list that is not empty.
type Filter struct {
	// Kustomizations and Releases hold NAME or NAMESPACE/NAME. A Kustomization has
	// the objects of its releases and ResourceSets too, but not those of other Kustomizations.
	Kustomizations, Releases []string
	// Kinds are compared without regard to case.
	Kinds, Namespaces []string
}

// IsZero reports whether the filter selects everything.
func (f Filter) IsZero() bool {
	return len(f.Kustomizations)+len(f.Releases)+len(f.Kinds)+len(f.Namespaces) == 0
}

// Objects returns an owner's objects that match.
func (f Filter) Objects(owner *render.Owner) []*render.Object {
	nearest := owner
	for !nearest.IsKustomization() && nearest.Parent() != nil {
		nearest = nearest.Parent()
	}
	if !named(f.Kustomizations, nearest) || !named(f.Releases, owner) || len(f.Releases) > 0 && owner.Ref.Kind != "HelmRelease" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(owner.Objects), func(o *render.Object) bool {
		return !anyOrNone(f.Kinds, func(kind string) bool { return strings.EqualFold(kind, o.Ref.Kind) }) ||
			!anyOrNone(f.Namespaces, func(namespace string) bool { return namespace == o.Ref.Namespace })
	})
}

func anyOrNone(list []string, matches func(string) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
}

func named(names []string, owner *render.Owner) bool {
	return anyOrNone(names, func(name string) bool {
		return name == owner.Ref.Name || name == owner.Ref.Namespace+"/"+owner.Ref.Name
	})
}

// Selection passes the objects that match its filter to an encoder, and counts them.
type Selection struct {
	Filter
	matched atomic.Int64
}

// Encode wraps an encoder.
func (s *Selection) Encode(encode Encoder) Encoder {
	return func(cluster *Rendered, owner *render.Owner) ([]byte, error) {
		narrowed := *owner
		narrowed.Objects = s.Objects(owner)
		s.matched.Add(int64(len(narrowed.Objects)))
		return encode(cluster, &narrowed)
	}
}

// MatchedNothing reports whether a filter was given, and no object has passed it.
func (s *Selection) MatchedNothing() bool { return !s.IsZero() && s.matched.Load() == 0 }
