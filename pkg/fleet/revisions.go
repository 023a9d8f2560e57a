package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// Revisions is one repository at two revisions. They share all work that is equal.
type Revisions struct {
	Base, Head *Fleet
	// Pairs has every selected cluster of either revision.
	Pairs []Pair

	shard Shard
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

// OpenRevisions opens two trees. The base is taken as it was deployed: in a
// project, by its committed output where it has any. A selected cluster need be in only one of them.
func OpenRevisions(base, head *source.Tree, opts Options) (*Revisions, error) {
	wanted, shard := opts.Clusters, opts.Shard
	opts.Clusters, opts.Shard = nil, Shard{}
	shared := newFleet(opts)
	var r Revisions
	var headErr, baseErr error
	if r.Head, headErr = shared.atMost(head); headErr != nil && !errors.Is(headErr, ErrNoClusters) {
		return nil, headErr
	}
	if r.Base, baseErr = shared.atMost(base); baseErr != nil && (headErr != nil || !errors.Is(baseErr, ErrNoClusters)) {
		return nil, cmp.Or(headErr, baseErr)
	}
	if err := r.reloadBase(); err != nil {
		return nil, err
	}
	r.pair()
	err := r.selectPairs(wanted)
	r.keepShard(shard)
	return &r, err
}

// atMost is like [Fleet.At], but passes over the entry paths that a tree lacks,
// and returns an empty fleet along with [ErrNoClusters].
func (f *Fleet) atMost(tree *source.Tree) (*Fleet, error) {
	lenient := *f
	present := slices.DeleteFunc(slices.Clone(f.opts.Paths), func(entry string) bool { return tree.Kind(path.Clean(entry)) != source.Folder })
	if len(present) > 0 {
		lenient.opts.Paths = present
	}
	other, err := lenient.At(tree)
	if errors.Is(err, ErrNoClusters) {
		lenient.Tree = tree
		return &lenient, err
	}
	return other, err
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
	key := func(c Cluster) string { return cmp.Or(c.Entry, c.Name) }
	index := map[string]int{}
	for _, c := range r.Head.Clusters {
		index[key(c)] = len(r.Pairs)
		r.Pairs = append(r.Pairs, Pair{Name: c.Name, Head: r.proposed(c)})
	}
	for _, c := range r.Base.Clusters {
		i, found := index[key(c)]
		if !found {
			i = len(r.Pairs)
			r.Pairs = append(r.Pairs, Pair{Name: c.Name, Head: r.continued(c)})
		}
		c.Name = r.Pairs[i].Name
		r.Pairs[i].Base = r.Base.deployed(c)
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
	for _, entry := range r.Head.opts.Paths {
		if r.Head.Tree.Kind(path.Clean(entry)) != source.Folder && r.Base.Tree.Kind(path.Clean(entry)) != source.Folder {
			return fmt.Errorf("path %s is not a folder at either revision", entry)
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
	return slices.DeleteFunc(r.shard.share(r.Head.Findings), func(f finding.Finding) bool {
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
