package live

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// List is the first objects of a kind whose names match.
type List struct {
	Items []Item `json:"items"`
	// More says that the cluster has further objects, which were not looked at.
	More bool `json:"more"`
}

// Item is one object of a [List].
type Item struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Tool is the product that the object's own metadata names as its owner.
	Tool string `json:"tool,omitempty"`
}

const (
	listedAtOnce = 500
	mostListed   = 500
	mostSearched = 20_000
)

// List reads the metadata of a kind's objects. The target's name is a part of theirs, and no namespace is all.
func (c *Cluster) List(ctx context.Context, t Target) (List, error) {
	kind, err := c.kind(t.Group, t.Kind)
	if err != nil {
		return List{}, err
	}
	if !kind.Namespaced {
		t.Namespace = ""
	}
	list, options := List{Items: []Item{}, More: true}, metav1.ListOptions{Limit: listedAtOnce}
	for searched := 0; list.More && len(list.Items) < mostListed && searched < mostSearched; searched += listedAtOnce {
		page, err := c.lister.Resource(kind.resource()).Namespace(t.Namespace).List(ctx, options)
		if err != nil {
			return List{}, readFailed(err)
		}
		for _, o := range page.Items {
			if strings.Contains(strings.ToLower(o.Name), strings.ToLower(t.Name)) {
				item := Item{Namespace: o.Namespace, Name: o.Name}
				if owner := namedOwner(o.Labels, o.Annotations); owner.Name != "" {
					item.Tool = owner.Kind.Tool()
				}
				list.Items = append(list.Items, item)
			}
		}
		options.Continue, list.More = page.Continue, page.Continue != ""
	}
	return list, nil
}

// Object is a live object as it may be shown and edited.
type Object struct {
	Object          manifest.Ref `json:"object"`
	ResourceVersion string       `json:"resourceVersion"`
	// YAML lacks the status and what else the server keeps up by itself.
	YAML string `json:"yaml"`
	// Basis goes with an edit of YAML, and says what was edited.
	Basis string `json:"basis"`
	// Replicas is set if the object can be scaled.
	Replicas *int64  `json:"replicas,omitempty"`
	Owners   []Owner `json:"owners"`
	// Controller is the object that it was made by, such as a Pod's ReplicaSet.
	Controller manifest.Ref `json:"controller,omitzero"`
	Missing    []guard.Gap  `json:"missing,omitempty"`
}

// Owner is one owner of an object.
type Owner struct {
	guard.OwnerRef
	Tool       string            `json:"tool"`
	Through    manifest.Ref      `json:"through,omitzero"`
	SyncPolicy *guard.SyncPolicy `json:"syncPolicy,omitempty"`
}

// Object reads an object and finds its owners.
func (c *Cluster) Object(ctx context.Context, t Target) (Object, error) {
	s, err := c.subject(ctx, t)
	if err != nil {
		return Object{}, err
	}
	o := Object{Object: s.live.Ref(), ResourceVersion: s.version(), Basis: s.basis(), Owners: []Owner{}}
	o.Controller, _ = guard.Controller(s.live)
	if s.evidence.Gap != nil {
		o.Missing = append(o.Missing, *s.evidence.Gap)
	}
	for _, owner := range s.evidence.Owners {
		o.Owners = append(o.Owners, Owner{owner.OwnerRef, owner.Kind.Tool(), owner.Through, owner.SyncPolicy()})
		o.Missing = append(o.Missing, owner.Gaps...)
	}
	if s.kind.Scalable {
		replicas, _ := s.live.Get("spec", "replicas").(int64)
		o.Replicas = &replicas
	}
	o.YAML, err = s.yaml(s.live)
	return o, err
}
