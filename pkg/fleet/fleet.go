// Package fleet finds the clusters of a repository and runs the stages over
// them in parallel, doing equal work once. It builds on packages render and validate.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/source"
)

// Options say which clusters to take, and what to assume about them. The zero
// value takes every cluster as its own files describe it.
type Options struct {
	// Paths gives the clusters' entry folders, in place of a search. Clusters selects among them by name.
	Clusters, Paths []string
	// Shard takes a part of the selected clusters.
	Shard Shard
	// Dialect overrides a project's own. With Paths, a project is read as any Flux repository is.
	Dialect project.Dialect
	// Kubernetes overrides each cluster's own version.
	Kubernetes schema.Minor
	// CRDs are installed by other means than the repository.
	CRDs   []*schema.CRD
	Render render.Options
	// Expand says where charts and other files from outside the repository are.
	Expand expand.Options
	// Progress, if set, is called from any goroutine as each cluster starts.
	Progress func(done, total int, cluster string)

	// history is set for one revision of a change in Git.
	history *history
}

// Cluster is one cluster of a fleet, not yet rendered.
type Cluster struct {
	Name string
	// Entry is the folder that Flux starts from, unless the cluster belongs to a project.
	Entry string
	// Kubernetes is the minor that its objects are checked against.
	Kubernetes schema.Minor
	// Definition is its cluster.yaml, if it belongs to a project.
	Definition *project.Cluster
	// Start prepares it for rendering, which may be costly.
	Start func() Start
}

// key is the same at every revision.
func (c Cluster) key() string { return cmp.Or(c.Entry, c.Name) }

// Start is what is known of a cluster before it is rendered.
type Start struct {
	render.Root
	// Before holds what is wrong, or cannot be checked, already.
	Before []finding.Finding
	// Outside lists dependencies that are declared to be outside the repository, and are reported in Before.
	Outside []manifest.ID
	// Generated is what a project gives the cluster, or nil in any other repository.
	Generated *generate.Result

	// Followed is set by rendering, unless the cluster's objects are Given. Once it is set, Tree is taken as it is.
	Followed *Followed

	// Unproven says that Generated stands for a deployment that may lack its marks.
	Unproven bool

	// repeats has the codes that would say again what the project's checks have said.
	repeats []finding.Code
}

// Fleet is the selected clusters of one tree.
type Fleet struct {
	Clusters []Cluster
	// Findings concern the repository, and no single cluster.
	Findings []finding.Finding
	// Generator is nil unless the tree is a project.
	Generator *generate.Generator
	// Tree holds the repository's files.
	Tree *source.Tree

	opts Options
	// rendering is opts.Render with the expanders and sources.
	rendering render.Options
	loader    *project.Loader
	renderer  *render.Renderer
	judge     *judge
}

// Open finds the clusters of a tree. It is an error, [ErrNoClusters], if there are none.
func Open(tree *source.Tree, opts Options) (*Fleet, error) {
	return newFleet(opts).At(tree)
}

func newFleet(opts Options) *Fleet {
	rendering := opts.Expand.Into(opts.Render, opts.CRDs)
	return &Fleet{opts: opts, rendering: rendering, loader: &project.Loader{Dialect: opts.Dialect}, renderer: render.New(rendering), judge: newJudge(opts.CRDs)}
}

// with gives a fleet of other options and no clusters. It shares the work that the difference has no part in.
func (f *Fleet) with(opts Options) *Fleet {
	other := &Fleet{opts: opts, rendering: f.rendering, loader: f.loader, renderer: f.renderer, judge: f.judge}
	if opts.Dialect != f.opts.Dialect {
		other.loader = &project.Loader{Dialect: opts.Dialect}
	}
	sameCRDs := slices.EqualFunc(opts.CRDs, f.opts.CRDs, func(a, b *schema.CRD) bool { return a.Digest == b.Digest })
	if !sameCRDs {
		other.judge = newJudge(opts.CRDs)
	}
	switch was, is := f.opts.Expand, opts.Expand; {
	case !sameCRDs || was.SkipCharts != is.SkipCharts || was.Cache != is.Cache || !slices.Equal(was.Folders, is.Folders):
		other.rendering = is.Into(opts.Render, opts.CRDs)
	case opts.Render.Flux != f.opts.Render.Flux || !maps.Equal(opts.Render.Variables, f.opts.Render.Variables):
		other.rendering.Flux, other.rendering.Variables = opts.Render.Flux, opts.Render.Variables
	default:
		return other
	}
	other.renderer = f.renderer.With(other.rendering)
	return other
}

// Reopen is like [Open]. It shares with this fleet the work that other options do not change.
func (f *Fleet) Reopen(tree *source.Tree, opts Options) (*Fleet, error) { return f.with(opts).At(tree) }

// Matched reports whether a folder of the options has stood in for a source in the renders so far.
func (f *Fleet) Matched(folder expand.Folder) bool { return expand.Matched(f.rendering, folder) }

// StandIns lists the folders of the options that an owner's files come from.
func (f *Fleet) StandIns(owner *render.Owner) []expand.StandIn { return f.opts.Expand.StandIns(owner) }

// At opens another tree, such as another revision, with the same options. The
// two fleets share all work that is equal.
func (f *Fleet) At(tree *source.Tree) (*Fleet, error) {
	tree = tree.AsCommitted(nil)
	other := &Fleet{Tree: tree, opts: f.opts, rendering: f.rendering, loader: f.loader, renderer: f.renderer, judge: f.judge}
	if project.Is(tree) && len(f.opts.Paths) == 0 {
		err := other.openProject(tree)
		other.Clusters = slices.DeleteFunc(other.Clusters, f.opts.Shard.lacks)
		return other, err
	}
	var err error
	if other.Clusters, other.Findings, err = discover(tree, f.opts.Paths); err != nil {
		return nil, err
	}
	if other.Clusters, err = selectByName(other.Clusters, f.opts.Clusters); err != nil {
		return nil, err
	}
	other.Clusters = slices.DeleteFunc(other.Clusters, f.opts.Shard.lacks)
	for i, c := range other.Clusters {
		other.Clusters[i].Kubernetes = cmp.Or(f.opts.Kubernetes, c.Kubernetes, schema.Newest())
	}
	return other, nil
}

func selectByName(clusters []Cluster, wanted []string) ([]Cluster, error) {
	if len(wanted) == 0 {
		return clusters, nil
	}
	names := make([]string, len(clusters))
	for i, c := range clusters {
		names[i] = c.Name
	}
	for _, name := range wanted {
		if slices.Contains(names, name) {
			continue
		}
		if near := finding.Closest(name, names); near != "" {
			return nil, fmt.Errorf("there is no cluster %q; did you mean %s?", name, near)
		}
		return nil, fmt.Errorf("there is no cluster %q; there are: %s", name, strings.Join(names, ", "))
	}
	return slices.DeleteFunc(clusters, func(c Cluster) bool { return !slices.Contains(wanted, c.Name) }), nil
}

// Rendered is a cluster with all that Flux applies to it.
type Rendered struct {
	*render.Cluster
	Kubernetes schema.Minor
	Start      Start
}

// Findings returns what went wrong, or was left out, up to and in rendering.
func (r *Rendered) Findings() []finding.Finding {
	return r.Attribute(slices.Concat(r.Start.Before, r.Start.unrepeated(r.Cluster.Findings())))
}

// Render renders one cluster of the fleet. In a fleet of [Revisions], it does so at the ref that the cluster follows.
func (f *Fleet) Render(ctx context.Context, c Cluster) (*Rendered, error) {
	start := c.Start()
	start.Name, start.Kubernetes = c.Name, c.Kubernetes
	follow := f.follower(ctx, c)
	if start.Refs == nil && f.opts.history != nil {
		start.Refs = follow.refs
	}
	cluster, err := f.renderer.Render(ctx, start.Root)
	if err == nil && start.Given == nil && start.Followed == nil {
		// Only a render tells the ref, which a patch may set.
		var pinned *source.Tree
		if start.Followed, pinned = follow.root(start.SourceIn(cluster)); pinned != nil {
			// A fault in the revision's own root may hide another ref.
			start.Tree, start.Before = pinned, slices.Concat(start.Before, onlyErrors(cluster.Owners[0].Findings))
			cluster, err = f.renderer.Render(ctx, start.Root)
		}
	}
	if err != nil {
		return nil, err
	}
	return &Rendered{Cluster: cluster, Kubernetes: c.Kubernetes, Start: start}, nil
}

// Each renders the clusters in parallel and hands each to work, on the goroutine
// that rendered it. It then calls what work returned, if not nil, one at a time
// and in the order of Clusters. Only a few clusters are in memory at once.
func (f *Fleet) Each(ctx context.Context, work func(*Rendered) (inOrder func() error)) error {
	return f.each(ctx, f.Clusters, work)
}

func (f *Fleet) each(ctx context.Context, clusters []Cluster, work func(*Rendered) func() error) error {
	var done atomic.Int64
	return parallel.Ordered(ctx, len(clusters), func(ctx context.Context, i int) func() error {
		if f.opts.Progress != nil {
			f.opts.Progress(int(done.Load()), len(clusters), clusters[i].Name)
		}
		defer done.Add(1)
		rendered, err := f.Render(ctx, clusters[i])
		if err != nil {
			return func() error { return err }
		}
		return work(rendered)
	})
}
