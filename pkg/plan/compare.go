package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// comparison is one cluster's way from base to head.
type comparison struct {
	fleet *fleet.Fleet
	opts  Options

	base, head         side
	baseCRDs, headCRDs definitions
	// live gives an object of the base with only the marks that are sure to be in the cluster.
	live   func(*render.Object) *render.Object
	masker *mask.Masker
	hide   func(string) string

	fates map[*render.Object]*fate
	// unseen holds the owners that delete objects that could not be rendered.
	unseen           map[*render.Owner]bool
	policies         map[*render.Owner][]string
	byOwnerReference map[key][]*render.Object
	changes          []Change
	findings         []finding.Finding
}

// maxRounds bounds how many levels of Kustomizations that have left Git are followed.
const maxRounds = 5

func compare(ctx context.Context, revisions *fleet.Revisions, pair fleet.Pair, opts Options) (*comparison, error) {
	f := revisions.Head
	base, err := renderIf(ctx, f, pair.Base, nil)
	if err != nil {
		return nil, err
	}
	var c *comparison
	var lingering []*render.Object
	for round := range maxRounds {
		head, err := renderIf(ctx, f, pair.Head, lingering)
		if err != nil {
			return nil, err
		}
		c = newComparison(f, base, head, opts)
		c.live = c.liveMarks(ctx, pair.Base)
		c.follow()
		// A Kustomization that is kept goes on applying, and pruning, from the new revision.
		kept := c.keptOwners()
		if len(kept) == 0 || head == nil || round == maxRounds-1 {
			break
		}
		lingering = append(lingering, kept...)
	}
	c.describe()
	c.introduced(ctx)
	for _, s := range []side{c.base, c.head} {
		if s.Rendered != nil {
			c.findings = s.Attribute(c.findings)
		}
	}
	return c, ctx.Err()
}

func renderIf(ctx context.Context, f *fleet.Fleet, cluster *fleet.Cluster, lingering []*render.Object) (*fleet.Rendered, error) {
	if cluster == nil {
		return nil, nil
	}
	c := *cluster
	c.Start = func() fleet.Start {
		start := cluster.Start()
		start.Lingering = lingering
		return start
	}
	return f.Render(ctx, c)
}

func newComparison(f *fleet.Fleet, base, head *fleet.Rendered, opts Options) *comparison {
	c := &comparison{
		fleet: f, opts: opts, fates: map[*render.Object]*fate{}, unseen: map[*render.Owner]bool{}, policies: map[*render.Owner][]string{},
		baseCRDs: newDefinitions(f, base), headCRDs: newDefinitions(f, head),
	}
	c.base, c.head = newSide(base, c.key), newSide(head, c.key)
	var clusters []*render.Cluster
	for _, r := range []*fleet.Rendered{base, head} {
		if r != nil {
			clusters = append(clusters, r.Cluster)
		}
	}
	c.masker = mask.For(clusters...)
	c.hide = c.masker.Text
	return c
}

// key drops the namespace of a kind that either revision knows to have none.
func (c *comparison) key(object *render.Object) key {
	cluster := object.Owner.Target
	id := fleet.LiveID(object, c.baseCRDs.of(cluster))
	if id.Namespace != "" {
		id = fleet.LiveID(object, c.headCRDs.of(cluster))
	}
	return key{cluster, id}
}

// liveMarks renders the base once more, without generated marks, if those may never have been deployed.
func (c *comparison) liveMarks(ctx context.Context, base *fleet.Cluster) func(*render.Object) *render.Object {
	if base == nil || !c.base.Start.Unproven {
		return func(object *render.Object) *render.Object { return object }
	}
	unmarked := sync.OnceValue(func() side {
		r, _ := c.fleet.Render(ctx, fleet.WithoutMarks(*base)) // if ctx has ended, the plan is not used
		return newSide(r, c.key)
	})
	return func(object *render.Object) *render.Object {
		if bare := unmarked().find(c.key(object), object.Owner); bare != nil {
			return bare
		}
		return &render.Object{Content: render.NewContent(nil), Owner: object.Owner}
	}
}

func (c *comparison) keptOwners() []*render.Object {
	var kept []*render.Object
	for _, owner := range c.base.all {
		if f := c.fates[owner.Object]; f != nil && !f.deleted && owner.IsKustomization() && c.head.owners[ownerKey(owner)] == nil {
			kept = append(kept, owner.Object)
		}
	}
	return kept
}

func (c *comparison) lingers(owner *render.Owner) bool {
	return c.head.Rendered != nil && slices.Contains(c.head.Start.Lingering, owner.Object)
}

// describe turns the fates of the base's objects, and the head's objects, into changes and findings.
func (c *comparison) describe() {
	seen := map[key]bool{}
	for _, owner := range c.base.all {
		for _, object := range owner.Objects {
			k := c.key(object)
			if f := c.fates[object]; f != nil && !seen[k] && (f.deleted || c.head.objects[k] == nil) {
				seen[k] = true
				c.describeFate(object, f)
			}
		}
	}
	for _, owner := range c.head.all {
		for _, object := range owner.Objects {
			k := c.key(object)
			earlier := c.base.find(k, owner)
			switch {
			case seen[k]:
			case earlier != nil:
				seen[k] = c.describeUpdate(earlier, object)
			case !c.base.hides(owner):
				seen[k] = true
				c.add(Change{Action: Create, Images: c.images(nil, object)}, object)
			}
		}
	}
	c.describeUnknown()
}

// add records a change to an object.
func (c *comparison) add(change Change, object *render.Object) {
	change.Object, change.Reason = object.Ref, c.hide(change.Reason)
	change.Object.Name, change.Object.Namespace = c.hide(object.Ref.Name), c.hide(object.Ref.Namespace)
	if owner := object.Owner; owner != nil {
		change.Object.Namespace = c.hide(c.key(object).id.Namespace)
		change.Owner = cmp.Or(change.Owner, owner.Ref)
		if owner.Spec().Bool("suspend") && change.Action != Keep && change.Action != Unknown && c.head.owners[ownerKey(owner)] == owner {
			change.Reason = strings.TrimPrefix(change.Reason+"; once "+owner.ID().String()+" is resumed", "; ")
		}
	}
	c.changes = append(c.changes, change)
}
