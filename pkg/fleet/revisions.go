package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/source"
)

// Revisions is one repository at two revisions. They share all work that is equal.
type Revisions struct {
	Base, Head *Fleet
	// Pairs has every selected cluster of either revision.
	Pairs []Pair

	// Notes are findings about how the revisions were read.
	Notes []finding.Finding

	// selections holds the lists of entry paths that clusters are found by.
	selections [][]string
	shard      Shard
	// elsewhere tells of each selected cluster whether another shard has it.
	elsewhere map[string]bool
}

// Pair is one cluster at two revisions.
type Pair struct {
	Name string
	// Base is nil for a new cluster, and Head for one that has left a project.
	Base, Head *Cluster
	// Untouched says that no file that the cluster can read differs.
	Untouched bool
}

// Side is one revision, with the options that it is read with.
type Side struct {
	Tree    *source.Tree
	Options Options
}

// OpenRevisions opens two trees with the same options. The base is taken as it was deployed: in a
// project, by its committed output where it has any. A selected cluster need be in only one of them.
// If the base is from [source.Git.Base], each cluster is read at the ref that it follows.
func OpenRevisions(base, head *source.Tree, opts Options) (*Revisions, error) {
	return OpenSides(Side{base, opts}, Side{head, opts})
}

// OpenSides is like [OpenRevisions] for revisions with options of their own. The clusters that the Paths of
// either find are in both. Clusters, Shard and the expanders are the head's.
func OpenSides(base, head Side) (*Revisions, error) {
	wanted, shard, given := head.Options.Clusters, head.Options.Shard, head.Options.Paths
	head.Tree = head.Tree.AsCommitted(base.Tree)
	r := &Revisions{selections: [][]string{head.Options.Paths, base.Options.Paths}}
	if slices.Equal(head.Options.Paths, base.Options.Paths) || base.isProject() || head.isProject() {
		// A project's clusters cannot be mixed with others.
		r.selections = r.selections[1:]
	}
	for _, opts := range []*Options{&base.Options, &head.Options} {
		opts.Clusters, opts.Shard = nil, Shard{}
	}
	if change := base.Tree.Change(); change != nil {
		base.Options.history, head.Options.history = newHistories(change, r)
	}
	shared := newFleet(head.Options)
	var headErr, baseErr error
	if r.Head, headErr = shared.atAny(head.Tree, r.selections); headErr != nil && !errors.Is(headErr, ErrNoClusters) {
		return nil, headErr
	}
	if r.Base, baseErr = shared.with(base.Options).atAny(base.Tree, r.selections); baseErr != nil && (headErr != nil || !errors.Is(baseErr, ErrNoClusters)) {
		return nil, cmp.Or(headErr, baseErr)
	}
	for _, entry := range given {
		if !hasFolder(r.Head.Tree, entry) && !hasFolder(r.Base.Tree, entry) {
			return nil, fmt.Errorf("path %s is not a folder at either revision", entry)
		}
	}
	if err := r.reloadBase(); err != nil {
		return nil, err
	}
	r.pair()
	err := r.selectPairs(wanted)
	r.keepShard(shard)
	return r, err
}

func (s Side) isProject() bool { return len(s.Options.Paths) == 0 && project.Is(s.Tree) }

func hasFolder(tree *source.Tree, entry string) bool {
	return tree.Kind(path.Clean(filepath.ToSlash(entry))) == source.Folder
}

// within gives the options for a selection of entry paths, less those that a tree lacks.
func (f *Fleet) within(tree *source.Tree, paths []string) Options {
	opts := f.opts
	opts.Paths = slices.DeleteFunc(slices.Clone(paths), func(entry string) bool { return filepath.IsLocal(entry) && !hasFolder(tree, entry) })
	if len(opts.Paths) == 0 {
		opts.Paths = paths
	}
	return opts
}

// atAny is like [Fleet.At] for the clusters that any of the selections of entry
// paths finds. It returns an empty fleet along with [ErrNoClusters].
func (f *Fleet) atAny(tree *source.Tree, selections [][]string) (*Fleet, error) {
	var all *Fleet
	var none error
	for _, paths := range selections {
		switch one, err := f.Reopen(tree, f.within(tree, paths)); {
		case errors.Is(err, ErrNoClusters):
			none = cmp.Or(none, err)
		case err != nil:
			return nil, err
		case all == nil:
			all = one
		default:
			all.merge(one.Clusters)
		}
	}
	if all != nil {
		return all, nil
	}
	empty := f.with(f.opts)
	empty.Tree = tree
	return empty, none
}

// merge adds the clusters that the fleet lacks, and names all of them anew.
func (f *Fleet) merge(clusters []Cluster) {
	f.Clusters = append(f.Clusters, clusters...)
	slices.SortStableFunc(f.Clusters, func(a, b Cluster) int { return strings.Compare(a.Entry, b.Entry) })
	f.Clusters = slices.CompactFunc(f.Clusters, func(a, b Cluster) bool { return a.Entry == b.Entry })
	entries := make([]string, len(f.Clusters))
	for i, c := range f.Clusters {
		entries[i] = c.Entry
	}
	for i, name := range shortNames(entries) {
		f.Clusters[i].Name = name
	}
}

// Fetch is [Fetch] for both revisions, at the refs that their clusters follow. Open them again afterwards.
func (r *Revisions) Fetch(ctx context.Context, progress func(done, total int, name string)) error {
	for _, f := range []*Fleet{r.Base, r.Head} {
		for _, paths := range r.selections {
			opts := f.within(f.Tree, paths)
			opts.Shard = r.shard
			if _, err := Fetch(ctx, f.Tree, opts, progress); err != nil && !errors.Is(err, ErrNoClusters) {
				return err
			}
		}
	}
	return nil
}

// reloadBase reads a project's base as whoever deployed it did.
func (r *Revisions) reloadBase() error {
	if r.Base.Generator == nil {
		return nil
	}
	p := r.Base.Generator.Project()
	if p.Dialect == "" && r.Head.Generator != nil {
		var err error
		if p, err = (&project.Loader{Dialect: r.Head.Generator.Project().Dialect}).Load(r.Base.Tree); err != nil {
			return err
		}
	}
	r.Base.Clusters = nil
	return r.Base.take(r.Base.Tree, p.AsKustodian())
}

func (r *Revisions) pair() {
	index := map[string]int{}
	for _, c := range r.Head.Clusters {
		index[c.key()] = len(r.Pairs)
		r.Pairs = append(r.Pairs, Pair{Name: c.Name, Head: r.proposed(c)})
	}
	for _, c := range r.Base.Clusters {
		i, found := index[c.key()]
		if !found {
			i = len(r.Pairs)
			r.Pairs = append(r.Pairs, Pair{Name: c.Name, Head: r.continued(c)})
		}
		c.Name = r.Pairs[i].Name
		r.Pairs[i].Base, r.Pairs[i].Head = r.Base.deployed(c), r.followInstance(c, r.Pairs[i].Head)
	}
	touched := r.touched()
	for i, pair := range r.Pairs {
		r.Pairs[i].Untouched = touched != nil && pair.Base != nil && pair.Head != nil && !touched[pair.Name]
	}
	slices.SortStableFunc(r.Pairs, func(a, b Pair) int { return strings.Compare(a.Name, b.Name) })
}

// continued gives a cluster that only the base declares. Its Flux does not know, and reads the head as before.
func (r *Revisions) continued(c Cluster) *Cluster {
	if c.Definition != nil {
		return nil
	}
	start := c.Start
	c.Kubernetes = cmp.Or(r.Head.opts.Kubernetes, schema.Newest())
	c.Start = func() Start {
		s := start()
		s.Tree = r.Head.Tree
		return s
	}
	return &c
}

func (r *Revisions) selectPairs(wanted []string) error {
	named := make([]Cluster, len(r.Pairs))
	wanted = slices.Clone(wanted)
	for i, pair := range r.Pairs {
		named[i].Name = pair.Name
		if c := cmp.Or(pair.Head, pair.Base).Definition; c != nil && c.Code() != "" {
			if at := slices.Index(wanted, c.Code()); at >= 0 {
				wanted[at] = pair.Name
			}
		}
	}
	if _, err := selectByName(named, wanted); err != nil || len(wanted) == 0 {
		return err
	}
	r.Pairs = slices.DeleteFunc(r.Pairs, func(pair Pair) bool { return !slices.Contains(wanted, pair.Name) })
	return nil
}

// Findings returns what concerns the head as a whole and is new, or is an error and so makes the comparison unsure.
func (r *Revisions) Findings() []finding.Finding {
	return slices.DeleteFunc(r.shard.share(slices.Concat(r.Head.Findings, r.Notes, r.describeChange())), func(f finding.Finding) bool {
		return f.Severity != finding.Error && slices.ContainsFunc(r.Base.Findings, func(old finding.Finding) bool {
			return old.Code == f.Code && old.File == f.File && old.Message == f.Message
		})
	})
}

// WithoutMarks gives a cluster of a project without the patches that preserve
// its data, as Kustodian would have deployed it.
func WithoutMarks(c Cluster) Cluster {
	start := c.Start
	c.Start = func() Start {
		s := start()
		for i, object := range s.Given {
			patches := slices.DeleteFunc(slices.Clone(object.Data.List("spec", "patches")), func(patch any) bool {
				fields, _ := patch.(map[string]any)
				return strings.Contains(manifest.Object(fields).Text("patch"), generate.PreserveLabel)
			})
			if patches != nil {
				s.Given[i] = &render.Object{Content: render.NewContent(object.Data.With(patches, "spec", "patches")), Locate: object.Locate}
			}
		}
		return s
	}
	return c
}
