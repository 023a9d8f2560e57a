package fleet

import (
	"context"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
)

// The codes of the checks that look across objects.
const (
	MissingDependency finding.Code = "missing-dependency"
	DependencyCycle   finding.Code = "dependency-cycle"
	DuplicateObject   finding.Code = "duplicate-object"
	MissingNamespace  finding.Code = "missing-namespace"
	NoNamespace       finding.Code = "no-namespace"
	TypeChanged       finding.Code = "type-changed"
	EmptyCluster      finding.Code = "empty-cluster"
	NothingRendered   finding.Code = "nothing-rendered"
	UnusedSync        finding.Code = "unused-sync"
)

// Check renders every cluster, validates each object as its API server would,
// and checks the objects against each other.
func (f *Fleet) Check(ctx context.Context) (finding.Report, error) {
	findings := f.opts.Shard.share(f.Findings)
	var tally Tally
	// Validators of different minors take turns, so the clusters of one go together.
	clusters := slices.Clone(f.Clusters)
	slices.SortStableFunc(clusters, func(a, b Cluster) int { return int(a.Kubernetes - b.Kubernetes) })
	err := f.each(ctx, clusters, func(r *Rendered) func() error {
		found := f.CheckCluster(ctx, r)
		return func() error {
			findings = append(findings, found...)
			tally.Add(r)
			return nil
		}
	})
	if err != nil {
		return finding.Report{}, err
	}
	return finding.NewReport(findings, tally.Summary()), nil
}

// CheckCluster returns all findings of one rendered cluster. If ctx ends, they are incomplete.
func (f *Fleet) CheckCluster(ctx context.Context, r *Rendered) []finding.Finding {
	return f.CheckSome(ctx, r, func(*render.Object) bool { return true })
}

// CheckSome is like [Fleet.CheckCluster], but validates only the objects that include returns true for.
func (f *Fleet) CheckSome(ctx context.Context, r *Rendered, include func(*render.Object) bool) []finding.Finding {
	c := f.inspect(r)
	return append(r.Findings(), r.Attribute(r.Start.unrepeated(slices.Concat(
		c.validate(ctx, slices.DeleteFunc(slices.Clone(c.objects), func(o *render.Object) bool { return !include(o) })),
		c.dependencies(),
		c.lockdown(),
		c.duplicates(),
		c.namespaces(),
		c.sources(),
		c.ingressClasses(),
		c.preservation(),
		c.emptiness(),
		c.nothingRendered(),
		f.staleOutput(r),
	)))...)
}

// inspection is a rendered cluster with the schemas that it has.
type inspection struct {
	*Rendered
	judge   *judge
	objects []*render.Object
	// crds has a set for each cluster that owners apply to.
	crds map[string]*schema.CRDs
}

func (f *Fleet) inspect(r *Rendered) *inspection {
	c := &inspection{Rendered: r, judge: f.judge, objects: r.Objects(), crds: map[string]*schema.CRDs{}}
	for _, owner := range r.Owners {
		if c.crds[owner.Target] == nil {
			c.crds[owner.Target] = f.CRDs(r, owner.Target)
		}
	}
	return c
}

// liveID gives an object's identity in the cluster, which ignores the namespace of a kind that has none.
func (c *inspection) liveID(object *render.Object) manifest.ID {
	return LiveID(object, c.crds[object.Owner.Target])
}

// LiveID gives an object's identity in a cluster with the given CRDs. The
// server ignores the namespace that kustomize may put on a kind that has none.
func LiveID(object *render.Object, crds *schema.CRDs) manifest.ID {
	id := object.Ref.ID()
	if namespaced, known := crds.Namespaced(id.Group, id.Kind); known && !namespaced {
		id.Namespace = ""
	}
	return id
}
