package board

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// rendered is one cluster with all its objects.
type rendered struct {
	*fleet.Rendered
	err       error
	redactor  *mask.Redactor
	templates templates
	homes     map[string]string
	entries   []Entry
	// texts has what a search sees of each entry. It is made from what may be shown, so that no search tells a secret.
	texts func() []string
}

// Entry names a rendered object.
type Entry struct {
	// ID tells it from all others of its cluster.
	ID     string       `json:"id"`
	Object manifest.Ref `json:"object"`
	// Owner is the ID of the node of the graph that applies it.
	Owner    string `json:"owner"`
	Template string `json:"template,omitempty"`

	object *render.Object
}

func (b *Board) render(ctx context.Context, name string) (*rendered, error) {
	r := b.current()
	i := slices.IndexFunc(r.fleet.Clusters, func(c fleet.Cluster) bool { return c.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("cluster %q was %w", name, ErrNotFound)
	}
	c := r.cache.Get(name, func() *rendered {
		// Others wait for the same render, so it outlasts the request that began it.
		cluster, err := r.fleet.Render(context.WithoutCancel(ctx), r.fleet.Clusters[i])
		if err != nil {
			return &rendered{err: err}
		}
		return index(cluster)
	})
	return c, c.err
}

func index(cluster *fleet.Rendered) *rendered {
	c := &rendered{Rendered: cluster, redactor: mask.For(cluster.Cluster), homes: homesOf(cluster)}
	c.templates = templatesOf(cluster, c.redactor)
	taken := map[string]int{}
	for _, object := range cluster.Objects() {
		e := Entry{Object: c.redactor.Ref(object.Ref), Owner: c.nodeID(object.Owner.Home, object.Owner.Ref), Template: c.templates[object.Owner], object: object}
		e.ID = idOf(e.Object.ID())
		if taken[e.ID]++; taken[e.ID] > 1 {
			e.ID += "~" + strconv.Itoa(taken[e.ID])
		}
		c.entries = append(c.entries, e)
	}
	c.texts = sync.OnceValue(func() []string {
		texts := make([]string, len(c.entries))
		for i, e := range c.entries {
			var text strings.Builder
			text.WriteString(e.ID)
			for at, leaf := range c.redactor.Object(e.object).Leaves() {
				fmt.Fprintf(&text, "\n%s=%v", at, leaf)
			}
			texts[i] = strings.ToLower(text.String())
		}
		return texts
	})
	return c
}

func idOf(id manifest.ID) string {
	return strings.Join(slices.DeleteFunc([]string{id.Kind, id.Namespace, id.Name}, func(part string) bool { return part == "" }), "/")
}

// ObjectQuery picks objects of one cluster. But for that, an empty field picks all.
type ObjectQuery struct {
	Cluster, Template, Owner, Kind, Search string
	Window
}

// Objects is a part of the objects that a query picks.
type Objects struct {
	Total int     `json:"total"`
	Items []Entry `json:"items"`
	// Kinds has all of the cluster's.
	Kinds []string `json:"kinds"`
}

// Objects renders a cluster, and searches its objects' names, fields and values.
func (b *Board) Objects(ctx context.Context, q ObjectQuery) (Objects, error) {
	c, err := b.render(ctx, q.Cluster)
	if err != nil {
		return Objects{}, err
	}
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	picked, kinds, words := []Entry{}, []string{}, wordsOf(q.Search)
	for i, e := range c.entries {
		kinds = append(kinds, e.Object.Kind)
		if is(q.Template, e.Template) && is(q.Owner, e.Owner) && is(q.Kind, e.Object.Kind) && (len(words) == 0 || hasAll(c.texts()[i], words)) {
			picked = append(picked, e)
		}
	}
	slices.Sort(kinds)
	return Objects{len(picked), cut(picked, q.Window), slices.Compact(kinds)}, nil
}

// Object is a rendered object.
type Object struct {
	Entry
	// Position is where it is written.
	manifest.Position
	YAML string `json:"yaml"`
}

// Object returns one object of a cluster.
func (b *Board) Object(ctx context.Context, cluster, id string) (Object, error) {
	c, err := b.render(ctx, cluster)
	if err != nil {
		return Object{}, err
	}
	i := slices.IndexFunc(c.entries, func(e Entry) bool { return e.ID == id })
	if i < 0 {
		return Object{}, fmt.Errorf("%s was %w in cluster %s", id, ErrNotFound, cluster)
	}
	e := c.entries[i]
	text, err := c.redactor.Object(e.object).YAML()
	return Object{e, e.object.Locate(nil).Position, string(text)}, err
}
