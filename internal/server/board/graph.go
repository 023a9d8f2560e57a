package board

import (
	"cmp"
	"context"

	"github.com/keelson/keelson/pkg/manifest"
)

// Graph is the owners of one cluster: its Kustomizations, HelmReleases and ResourceSets.
type Graph struct {
	Nodes []Node `json:"nodes"`
}

// Node is one owner.
type Node struct {
	ID       string       `json:"id"`
	Object   manifest.Ref `json:"object"`
	Template string       `json:"template,omitempty"`
	Objects  int          `json:"objects"`
	State    State        `json:"state,omitempty"`
	// Parent applies it, and it waits for DependsOn. Both are IDs of nodes.
	Parent    string   `json:"parent,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
}

// nodeID names an owner in the cluster that is its home.
func (c *rendered) nodeID(home string, id manifest.ID) string {
	return c.masker.Text(idOf(id) + home)
}

// Graph renders a cluster, and says what applies and waits for what.
func (b *Board) Graph(ctx context.Context, cluster string) (Graph, error) {
	c, err := b.render(ctx, cluster)
	if err != nil {
		return Graph{}, err
	}
	owners := c.Owners
	if c.Start.Generated != nil {
		owners = owners[1:] // the root applies them all, which says nothing
	}
	known := map[string]bool{}
	for _, owner := range owners {
		known[c.nodeID(owner.Home, owner.ID())] = true
	}
	g := Graph{Nodes: []Node{}}
	for _, owner := range owners {
		n := Node{ID: c.nodeID(owner.Home, owner.ID()), Object: c.shown(owner.Ref), Template: c.templates[owner], Objects: len(owner.Objects), State: stateOf(owner.State)}
		if parent := owner.Parent(); parent != nil && known[c.nodeID(parent.Home, parent.ID())] {
			n.Parent = c.nodeID(parent.Home, parent.ID())
		}
		for _, entry := range owner.Spec().Maps("dependsOn") {
			// Only a ResourceSet's entries name a kind.
			ref := manifest.Ref{
				APIVersion: cmp.Or(entry.APIVersion(), owner.Ref.APIVersion), Kind: cmp.Or(entry.Kind(), owner.Ref.Kind),
				Namespace: cmp.Or(entry.Text("namespace"), owner.Ref.Namespace), Name: entry.Text("name"),
			}
			id := c.nodeID(owner.Home, ref.ID())
			if !known[id] {
				other := Node{ID: id, Object: c.shown(ref), State: Missing}
				if c.Get(owner.Home, ref.ID()) != nil {
					other.State = Incomplete
				}
				known[id], g.Nodes = true, append(g.Nodes, other)
			}
			n.DependsOn = append(n.DependsOn, id)
		}
		g.Nodes = append(g.Nodes, n)
	}
	return g, nil
}
