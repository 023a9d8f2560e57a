package render

import (
	"context"
	"path"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// renderRoot renders the first owner of a cluster, which mostly applies itself too, and then has the spec that it applies.
func (p *pass) renderRoot(ctx context.Context) *task {
	t := &task{view: &View{pass: p}, owner: &Owner{Object: p.root.Sync, Implied: p.root.Implied}}
	if p.root.Given != nil {
		for _, object := range p.root.Given {
			t.owner.Add(object.Content, object.Locate)
		}
		if p.root.Partial {
			t.owner.State = Incomplete
		}
		return t
	}
	id := t.owner.ID()
	if applied := t.view.Get(id); applied != nil {
		t.owner = p.rootAs(applied)
	}
	p.renderer.kustomization(ctx, t.view, t.owner, true)
	// flux bootstrap applies the sync file with its patches, so it may be only the unpatched spec that fails.
	own := slices.IndexFunc(t.owner.Objects, func(o *Object) bool { return o.Ref.ID() == id })
	if t.owner.State == Failed && own >= 0 && t.owner.Digest == p.root.Sync.Digest {
		t.owner = p.rootAs(t.owner.Objects[own])
		p.renderer.kustomization(ctx, t.view, t.owner, true)
	}
	return t
}

// rootAs gives the root with an applied spec.
func (p *pass) rootAs(applied *Object) *Owner {
	p.root.Source = p.root.sourceFor(applied)
	return &Owner{Object: &Object{Content: applied.Content, Locate: applied.Locate}}
}

// SourceIn gives the source that stands for the repository in a render of this root, or nil if Git lacks it.
func (r Root) SourceIn(c *Cluster) *Object { return c.Get("", r.sourceFor(c.Owners[0].Object)) }

// sourceFor gives the root's source, given its applied spec. If that names the entry folder, the source is no longer a guess.
func (r Root) sourceFor(applied *Object) manifest.ID {
	if r.Implied && folderOf(applied) == folderOf(r.Sync) {
		return SourceID(applied.Data.Map("spec", "sourceRef"), applied.Ref.Namespace)
	}
	return r.Source
}

func folderOf(kustomization *Object) string {
	return source.Resolve(kustomization.Data.Text("spec", "path"))
}

// isFromGit reports whether Flux gets only what Git has. An entry folder that Git ignores as a whole must reach it some other way.
func (r Root) isFromGit() bool {
	entry := r.Base
	if r.Sync != nil {
		entry = path.Join(entry, folderOf(r.Sync))
	}
	return r.Source.Kind == "GitRepository" && !r.Tree.IsGitIgnored(entry)
}
