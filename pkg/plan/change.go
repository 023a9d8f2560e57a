package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Action is what happens to an object.
type Action string

// The actions, from the worst.
const (
	Delete Action = "delete"
	// Replace deletes the object and creates it anew.
	Replace Action = "replace"
	// Unknown is for an owner that could not be rendered, or an object whose change Git does not show.
	Unknown Action = "unknown"
	// Move hands the object to another owner.
	Move   Action = "move"
	Update Action = "update"
	// Keep leaves in the cluster an object that has left Git.
	Keep   Action = "keep"
	Create Action = "create"
)

// Actions lists the actions, from the worst.
func Actions() []Action { return []Action{Delete, Replace, Unknown, Move, Update, Keep, Create} }

// Change is what happens to one object. It never holds a value of a Secret.
type Change struct {
	Action Action       `json:"action"`
	Object manifest.Ref `json:"object"`
	// Owner applies the object, or did. From is its earlier owner, if that is another.
	Owner    manifest.Ref `json:"owner,omitzero"`
	From     manifest.Ref `json:"from,omitzero"`
	Clusters []string     `json:"clusters"`
	Reason   string       `json:"reason,omitempty"`
	Fields   []Field      `json:"fields,omitempty"`
	// Restarts says that the object is a workload whose pods are replaced.
	Restarts bool    `json:"restarts,omitempty"`
	Images   []Image `json:"images,omitempty"`
}

// Field is one field that differs. Before is nil if it is added, and After if it is removed.
type Field struct {
	// Path names list items by their key where they have one: containers[name=app].image.
	Path   string `json:"path"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
}

// Image is a container whose image changes.
type Image struct {
	Container string `json:"container"`
	Before    string `json:"before,omitempty"`
	After     string `json:"after,omitempty"`
}

// grouping gathers equal changes of different clusters.
type grouping struct {
	changes []Change
	index   map[string]int
}

func (g *grouping) add(cluster string, changes []Change) {
	if g.index == nil {
		g.index = map[string]int{}
	}
	for _, change := range changes {
		key, _ := json.Marshal(change) // plain data, which always encodes
		i, seen := g.index[string(key)]
		if !seen {
			i = len(g.changes)
			g.index[string(key)], g.changes = i, append(g.changes, change)
		}
		g.changes[i].Clusters = append(g.changes[i].Clusters, cluster)
	}
}

func (g *grouping) sorted() []Change {
	for i := range g.changes {
		slices.Sort(g.changes[i].Clusters)
		g.changes[i].Clusters = slices.Compact(g.changes[i].Clusters)
	}
	order := Actions()
	slices.SortStableFunc(g.changes, func(a, b Change) int {
		return cmp.Or(
			slices.Index(order, a.Action)-slices.Index(order, b.Action),
			a.Object.ID().Compare(b.Object.ID()),
			slices.Compare(a.Clusters, b.Clusters),
		)
	})
	return append([]Change{}, g.changes...)
}
