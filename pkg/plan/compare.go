package plan

import (
	"context"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// comparison is one cluster's way from base to head.
type comparison struct {
	revisions *fleet.Revisions
	opts      Options
	rules     dataloss.Rules

	base, head         side
	baseCRDs, headCRDs definitions
	// live gives an object of the base with only the marks that are sure to be in the cluster.
	live func(*render.Object) *render.Object
	redaction
	// abandoned says why the head has nothing for the cluster, if so.
	abandoned string

	// fates holds what is sure, and risks the deletions that are not.
	fates, risks map[*render.Object]*fate
	// unseen holds the owners that delete objects that could not be rendered, and starved those of the head that lose what they read.
	unseen, starved map[*render.Owner]bool
	// refused remembers [comparison.refusedAtBase].
	refused map[*render.Owner]*render.Object
	// policies has the kinds that the head preserves, by Flux name, and marked those that an owner of the base marks.
	policies                map[string][]string
	marked                  map[*render.Owner][]string
	byOwnerReference, bySet map[key][]*render.Object
	changes                 []Change
	findings                []finding.Finding
}

// maxRounds bounds how many levels of Kustomizations that have left Git are followed.
const maxRounds = 5

func compare(ctx context.Context, revisions *fleet.Revisions, pair fleet.Pair, opts Options) (*comparison, error) {
	pair, abandoned := asDeployed(revisions, pair)
	base, err := renderIf(ctx, revisions.Base, adjusted(pair.Base, func(root *render.Root) { root.Running = true }))
	if err != nil {
		return nil, err
	}
	if base != nil {
		pair.Head = adjusted(pair.Head, func(root *render.Root) { root.Earlier = base.Cluster })
	}
	s := simulation{revisions, opts, pair.Base, base, abandoned}
	c, err := s.apply(ctx, pair.Head)
	if err != nil {
		return nil, err
	}
	var ahead []finding.Finding
	if slices.ContainsFunc(c.head.all, hasStaleChart) {
		next, err := s.apply(ctx, adjusted(pair.Head, func(root *render.Root) { root.NextUpgrade = true }))
		if err != nil {
			return nil, err
		}
		c.describeStaleCharts(next)
		next.redactFindings()
		ahead = next.findings
	}
	ifUpgraded, err := s.upgradedSinceInstall(ctx, c, pair.Head)
	if err != nil {
		return nil, err
	}
	c.redactFindings()
	c.adopt(ahead, "once the chart gets a new version")
	c.adopt(ifUpgraded, "if the release has been upgraded since its install")
	return c, ctx.Err()
}

// asDeployed gives a pair's sides as Flux meets them, and why the head has nothing for the cluster, if so.
func asDeployed(revisions *fleet.Revisions, pair fleet.Pair) (fleet.Pair, string) {
	folder := bootstrapOf(revisions, pair)
	switch why := folder.abandoned(); {
	case why != "":
		pair.Head = nil
		return pair, why
	case folder.changed():
		pair.Base, pair.Head = folder.asCommitted(pair.Base, folder.base), folder.asCommitted(pair.Head, folder.head)
	case pair.Base == nil:
		pair.Base = standIn(pair.Head, revisions.Base)
	case pair.Head == nil:
		pair.Head = standIn(pair.Base, revisions.Head)
	}
	return pair, "the cluster leaves the project"
}

// simulation is a running cluster, to which heads can be applied.
type simulation struct {
	revisions *fleet.Revisions
	opts      Options
	cluster   *fleet.Cluster
	base      *fleet.Rendered
	abandoned string
}

// apply follows a head, which may be nil, and describes what it does.
func (s simulation) apply(ctx context.Context, cluster *fleet.Cluster) (*comparison, error) {
	var c *comparison
	var lingering []*render.Object
	for range maxRounds {
		head, err := renderIf(ctx, s.revisions.Head, adjusted(cluster, func(root *render.Root) { root.Lingering = lingering }))
		if err != nil {
			return nil, err
		}
		c = newComparison(s.revisions, s.base, head, s.opts)
		c.live, c.abandoned = c.liveMarks(ctx, s.cluster), s.abandoned
		c.follow()
		c.followUninstalls()
		// A Kustomization that is kept goes on applying, and pruning, from the new revision.
		kept := c.keptOwners()
		if len(kept) == 0 || head == nil {
			break
		}
		lingering = append(lingering, kept...)
	}
	if cluster != nil {
		if err := c.followRaces(ctx, *cluster); err != nil {
			return nil, err
		}
	}
	c.doubtSources(ctx)
	c.describe()
	c.introduced(ctx)
	return c, nil
}

// adjusted gives a cluster, which may be nil, with a change to its root.
func adjusted(cluster *fleet.Cluster, adjust func(*render.Root)) *fleet.Cluster {
	if cluster == nil {
		return nil
	}
	c := *cluster
	c.Start = func() fleet.Start {
		start := cluster.Start()
		adjust(&start.Root)
		return start
	}
	return &c
}

func renderIf(ctx context.Context, f *fleet.Fleet, cluster *fleet.Cluster) (*fleet.Rendered, error) {
	if cluster == nil {
		return nil, nil
	}
	return f.Render(ctx, *cluster)
}

func newComparison(revisions *fleet.Revisions, base, head *fleet.Rendered, opts Options) *comparison {
	c := &comparison{
		revisions: revisions, rules: dataloss.Rules{Kinds: opts.DataKinds}, opts: opts, redaction: newRedaction(base, head),
		fates: map[*render.Object]*fate{}, risks: map[*render.Object]*fate{},
		unseen: map[*render.Owner]bool{}, starved: map[*render.Owner]bool{}, refused: map[*render.Owner]*render.Object{},
		marked:   map[*render.Owner][]string{},
		baseCRDs: newDefinitions(revisions.Base, base), headCRDs: newDefinitions(revisions.Head, head),
	}
	c.base, c.head = newSide(base, c.key), newSide(head, c.key)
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
		r, _ := c.revisions.Base.Render(ctx, fleet.WithoutMarks(*base)) // if ctx has ended, the plan is not used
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
