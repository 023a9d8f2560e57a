// Package evidence gathers what package guard needs to judge a write: the
// object's owners, their policy and status, and what their sources declare.
//
// A [Gatherer] reads through a [Reader]. [Cluster] is one for a live API server
// and [Saved] for objects in files; a cache of informers can be another.
package evidence

import (
	"context"

	"github.com/keelson/keelson/pkg/manifest"
)

// Reader reads the objects of one cluster. It must be safe for concurrent use,
// and callers never change what it returns. It may answer in another version of
// the API than the one asked for. What does not exist, as an object or as a
// kind, is no error. A refusal should be the API server's own error, from which
// the missing grant is read.
type Reader interface {
	// Get returns an object with its managedFields, or nil.
	Get(ctx context.Context, ref manifest.Ref) (manifest.Object, error)
	// List returns the objects that a query matches.
	List(ctx context.Context, query Query) ([]manifest.Object, error)
}

// Query picks objects of one kind. An empty field picks all.
type Query struct {
	APIVersion, Kind, Namespace, Name string
	Labels                            map[string]string
	// Holds is a hint for a reader with an index: of the owners that are listed, only
	// those whose inventory has this object are wanted, and those that are [guard.Idle]
	// and whose [guard.Reach] has its namespace or is empty.
	Holds manifest.ID
	// Reads is such a hint too: only the owners that have this object among their [guard.Inputs] are wanted.
	Reads manifest.ID
}

// searches reports whether most of what the query picks is passed over.
func (q Query) searches() bool { return q.Holds != manifest.ID{} || q.Reads != manifest.ID{} }

// Matches reports whether an object is one that the query picks.
func (q Query) Matches(object manifest.Object) bool {
	id := object.ID()
	group, _ := manifest.SplitAPIVersion(q.APIVersion)
	if !id.Is(group, q.Kind) || q.Namespace != "" && q.Namespace != id.Namespace || q.Name != "" && q.Name != id.Name {
		return false
	}
	for key, value := range q.Labels {
		if object.Label(key) != value {
			return false
		}
	}
	return true
}
