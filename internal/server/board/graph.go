package board

import (
	"cmp"
	"context"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/fleet"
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
func (c *rendered) nodeID(home string, ref manifest.Ref) string {
	return idOf(c.redactor.Ref(ref).ID()) + c.homes[home]
}

// homesOf gives what tells apart the other clusters that owners apply to. Their names may be secret, so they are numbered.
func homesOf(cluster *fleet.Rendered) map[string]string {
	homes := map[string]string{"": ""}
	for _, owner := range cluster.Owners {
		if _, known := homes[owner.Target]; known {
			continue
		}
		homes[owner.Target] = owner.Target
		if owner.IsSensitive(manifest.Keys("spec", "kubeConfig")) || owner.IsSensitive(manifest.Keys("metadata", "namespace")) || homes[owner.Home] != owner.Home {
			homes[owner.Target] = "/" + mask.HiddenKey(len(homes)-1)
		}
	}
	return homes
}

// dependency names an entry of an owner's dependsOn. Only a ResourceSet's entries name a kind.
func dependency(owner manifest.Ref, entry manifest.Object) manifest.Ref {
	return manifest.Ref{
		APIVersion: cmp.Or(entry.APIVersion(), owner.APIVersion), Kind: cmp.Or(entry.Kind(), owner.Kind),
		Namespace: cmp.Or(entry.Text("namespace"), owner.Namespace), Name: entry.Text("name"),
	}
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
		known[c.nodeID(owner.Home, owner.Ref)] = true
	}
	g := Graph{Nodes: []Node{}}
	for _, owner := range owners {
		n := Node{ID: c.nodeID(owner.Home, owner.Ref), Object: c.redactor.Ref(owner.Ref), Template: c.templates[owner], Objects: len(owner.Objects), State: stateOf(owner.State)}
		if parent := owner.Parent(); parent != nil && known[c.nodeID(parent.Home, parent.Ref)] {
			n.Parent = c.nodeID(parent.Home, parent.Ref)
		}
		for i, entry := range owner.Spec().Maps("dependsOn") {
			ref, state := dependency(owner.Ref, entry), Incomplete
			if c.Get(owner.Home, ref.ID()) == nil {
				state = Missing
			}
			if field := manifest.Keys("spec", "dependsOn").Index(i); owner.IsSensitive(field) && state == Missing {
				ref = dependency(n.Object, manifest.Object{"name": mask.HiddenKey(len(known))})
			}
			id := c.nodeID(owner.Home, ref)
			if !known[id] {
				known[id], g.Nodes = true, append(g.Nodes, Node{ID: id, Object: c.redactor.Ref(ref), State: state})
			}
			n.DependsOn = append(n.DependsOn, id)
		}
		g.Nodes = append(g.Nodes, n)
	}
	return g, nil
}
