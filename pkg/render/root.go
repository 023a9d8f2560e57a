package render

import (
	"context"
	"path"
	"slices"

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

// rootAs gives the root with an applied spec. If that names the entry folder, its source is no longer a guess.
func (p *pass) rootAs(applied *Object) *Owner {
	if p.root.Implied && folderOf(applied) == folderOf(p.root.Sync) {
		p.root.Source = SourceID(applied.Data.Map("spec", "sourceRef"), applied.Ref.Namespace)
	}
	return &Owner{Object: &Object{Content: applied.Content, Locate: applied.Locate}}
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
