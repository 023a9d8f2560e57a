package checkout

import (
	"context"
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/plan"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/settings"
	"github.com/keelson/keelson/pkg/source"
)

// Change names the two revisions of a plan.
type Change struct {
	// Base is what is deployed. Head is empty for the working tree.
	Base, Head string
	// Fetch, if set, has what the revisions need downloaded first, and is told the progress.
	Fetch func(done, total int, name string)
}

// Planned is a plan, and the mildest result that fails it by the head's settings.
type Planned struct {
	*plan.Plan
	FailOn finding.Threshold
}

// Plan compares two revisions, each with its own settings. A setting that would
// show less, such as a path that is taken out, has no effect until it is in both.
func (c *Checkout) Plan(ctx context.Context, change Change) (*Planned, error) {
	git, err := source.OpenGit(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	defer git.Close()
	base, head, notes, err := c.readBoth(ctx, git, change)
	if err != nil {
		return nil, err
	}
	revisions, err := fleet.OpenSides(base.Side, head.Side)
	if err == nil && change.Fetch != nil {
		if err = revisions.Fetch(ctx, change.Fetch); err == nil {
			revisions, err = fleet.OpenSides(base.Side, head.Side)
		}
	}
	if err != nil {
		return nil, err
	}
	revisions.Notes = slices.Concat(notes, head.Settings.Faults())
	made, err := plan.Make(ctx, revisions, plan.Options{
		Accept: head.texts("accept-loss"), DataKinds: slices.Concat(base.DataKinds(), head.DataKinds()),
		Silence: head.Settings.Silence, Progress: c.Options.Progress,
	})
	if err != nil {
		return nil, err
	}
	if head.isWhole() && made.Summary.Untouched == 0 {
		more := finding.NewReport(head.unmatched(revisions.Base, revisions.Head), made.Summary.Summary).Without(head.Settings.Silence)
		made.Findings, made.Summary.Summary = append(made.Findings, more.Findings...), more.Summary
	}
	return &Planned{made, head.FailOn}, nil
}

// DataKinds lists the further kinds whose deletion loses data.
func (r *Reading) DataKinds() []string { return r.texts("data-kind") }

func (r *Reading) texts(flag string) (texts []string) {
	for _, v := range r.flags[flag] {
		texts = append(texts, v.Value)
	}
	return texts
}

// readBoth reads the two revisions. The notes say what is wrong with the base's settings.
func (c *Checkout) readBoth(ctx context.Context, git *source.Git, change Change) (base, head *Reading, notes []finding.Finding, err error) {
	start, err := git.Change(ctx, change.Base, change.Head)
	if err != nil {
		return nil, nil, nil, err
	}
	disk, err := source.Dir(c.Dir)
	if err != nil {
		return nil, nil, nil, err
	}
	var tree *source.Tree
	if change.Head == "" {
		tree = disk.AsCommitted(start.Base)
	} else if tree, err = git.Tree(ctx, change.Head); err != nil {
		return nil, nil, nil, err
	}
	if head, err = c.settingsOf(tree, disk); err != nil {
		return nil, nil, nil, err
	}
	if head.Options, err = c.options(head.flags, tree); err != nil {
		return nil, nil, nil, err
	}
	// Settings that Git ignores are the user's own, and no part of the change.
	written := start.Base
	if start.Base.Kind(settings.File) == source.Missing && tree.IsGitIgnored(settings.File) {
		written = tree
	}
	if base, err = c.settingsOf(written, disk); err == nil {
		base.Tree = start.Base
		base.Options, err = c.options(base.flags, start.Base, tree)
	}
	if err != nil {
		// The change may be the one that repairs them.
		base = &Reading{Side: fleet.Side{Tree: start.Base, Options: head.Options}, flags: head.flags}
		notes = append(notes, finding.Finding{
			Severity: finding.Warning, Code: fleet.ComparedRevision, Position: manifest.Position{File: settings.File},
			Message: "the base's settings cannot be read, so the head's stand in for them: " + err.Error(),
		})
	}
	shareKnowledge(&base.Options, &head.Options)
	return base, head, notes, c.shareFolders(base, head)
}

// shareKnowledge gives each revision what only the other's settings tell about the
// clusters. To add or drop such a setting changes no cluster, and must hide nothing.
func shareKnowledge(base, head *fleet.Options) {
	all := maps.Clone(base.Render.Variables)
	maps.Copy(all, head.Render.Variables)
	earlier := maps.Clone(all)
	maps.Copy(earlier, base.Render.Variables)
	base.Render.Variables, head.Render.Variables = earlier, all

	skip := base.Expand.SkipCharts && head.Expand.SkipCharts
	base.Expand.SkipCharts, head.Expand.SkipCharts = skip, skip

	defined := map[[2]string]bool{}
	for _, crd := range head.CRDs {
		defined[[2]string{crd.Group, crd.Kind}] = true
	}
	head.CRDs = slices.Concat(slices.DeleteFunc(slices.Clone(base.CRDs), func(crd *schema.CRD) bool { return defined[[2]string{crd.Group, crd.Kind}] }), head.CRDs)
}

// shareFolders does for the folders that stand in for sources what [shareKnowledge] does
// for the rest. Each revision has its own copy of a folder in the repository.
func (c *Checkout) shareFolders(base, head *Reading) error {
	onlyIn := func(r, other *Reading) []value {
		return slices.DeleteFunc(slices.Clone(r.flags["source"]), func(v value) bool {
			return slices.ContainsFunc(other.flags["source"], func(own value) bool { return own.Value == v.Value })
		})
	}
	earlier, later := slices.Concat(onlyIn(head, base), base.flags["source"]), slices.Concat(onlyIn(base, head), head.flags["source"])
	for _, v := range base.flags["source"] {
		// A change that edits a folder cannot get past that by naming another.
		if !slices.ContainsFunc(later, v.equals) && v.in([]*source.Tree{head.Tree}) != nil && !sameFiles(base.Tree.Sub(v.Path), head.Tree.Sub(v.Path)) {
			later = append(later, v)
		}
	}
	// The disk does not stand in for a folder that the head deletes.
	later = slices.DeleteFunc(later, func(v value) bool {
		return v.Path != "" && head.Tree.Kind(v.Path) == source.Missing && base.Tree.Kind(v.Path) != source.Missing
	})
	before, err := c.folders(earlier, base.Tree, head.Tree)
	if err != nil {
		return err
	}
	after, err := c.folders(later, head.Tree)
	for i, folder := range before {
		// Equal folders are one value, so that their work is shared.
		if j := slices.IndexFunc(after, func(other expand.Folder) bool { return folder.Source == other.Source && sameFolder(folder, other) }); j >= 0 {
			before[i] = after[j]
		}
	}
	base.Options.Expand.Folders, head.Options.Expand.Folders = before, after
	return err
}

func (v value) equals(other value) bool { return v.Value == other.Value && v.onDisk == other.onDisk }

// folders opens the folders of the values. One that is a checkout of its own can give a source at its ref.
func (c *Checkout) folders(values []value, trees ...*source.Tree) ([]expand.Folder, error) {
	opts := expand.Options{Folders: slices.Clone(c.Options.Expand.Folders)}
	for _, v := range values {
		tree := v.in(trees)
		if err := addFolder(&opts, v, tree); err != nil {
			return nil, v.explain(err)
		}
		if tree == nil {
			opts.Folders[len(opts.Folders)-1].Git = source.GitAt(v.onDisk)
		}
	}
	return opts.Folders, nil
}

func sameFolder(a, b expand.Folder) bool {
	if a.OnDisk || b.OnDisk {
		return a.OnDisk == b.OnDisk && a.Label == b.Label
	}
	return sameFiles(a.Tree, b.Tree)
}

func sameFiles(a, b *source.Tree) bool {
	first, firstErr := a.Digest()
	second, secondErr := b.Digest()
	return firstErr == nil && secondErr == nil && first == second
}
