package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

const (
	// maxPasses ends a render in which owners keep changing each other's input.
	maxPasses = 12
	// maxDepth ends a chain of owners that each declare a new one.
	maxDepth = 50
	// maxOwners ends a tree of owners that multiply.
	maxOwners = 100_000
)

// Render renders one cluster. It fails only if ctx ends: all else is a finding
// of the owner that it concerns.
//
// Owners read objects that other owners, or they themselves, apply. So, like the
// controllers, it goes over the cluster until nothing changes any more.
func (r *Renderer) Render(ctx context.Context, root Root) (*Cluster, error) {
	present := newIndex()
	for _, object := range root.Present {
		present.add("", object)
	}
	if !root.Implied {
		present.add("", root.Sync)
	}
	// The first pass is lenient, so that a failure cannot hide the objects that say which Flux this is.
	p := &pass{renderer: r, root: root, earlier: &Cluster{index: newIndex(), present: present}, patient: true}
	for n := 1; ; n++ {
		if err := p.run(ctx); err != nil {
			return nil, err
		}
		next := &pass{renderer: r, root: root, earlier: p.now, settings: p.settings, detected: p.detected, expand: p.expand}
		stale := p.stale()
		if stale == nil && !p.detected {
			next.settings, next.detected = r.settingsOf(root, p.now), true
			if next.settings.behaviour != p.settings.behaviour {
				stale = p.firstThat(func(v *View) bool { return v.usedSettings })
			}
		}
		p.now.Flux = cmp.Or(next.settings.version, NewestFlux)
		switch {
		case stale == nil && (p.expand || !p.unexpanded):
			return p.now, nil
		case stale == nil:
			next.expand = true
		case n >= maxPasses:
			stale.Fail(stale.Finding(finding.Error, Unsettled, nil, "what this applies keeps changing its own input, so Flux would never settle"))
			return p.now, nil
		}
		p = next
	}
}

// pass is one walk over a cluster, from its root.
type pass struct {
	renderer     *Renderer
	root         Root
	earlier, now *Cluster
	settings     settings
	detected     bool
	// patient makes an owner wait for what it lacks, as long as others can go on.
	patient bool
	// expand turns on the expanders; unexpanded says that there was work for them.
	expand, unexpanded bool
	views              []*View // of now.Owners
}

// task is an owner that has yet to be rendered.
type task struct {
	object   *Object
	expander Expander
	owner    *Owner
	view     *View
}

func (p *pass) run(ctx context.Context) error {
	p.now = &Cluster{Name: p.root.Name, index: newIndex(), present: p.earlier.present, owners: map[objectKey]*Owner{}, supplied: p.renderer.opts.Variables}
	pending := []*task{p.renderRoot(ctx)}
	for _, object := range p.root.Lingering {
		pending = append(pending, &task{object: object})
	}
	for force := false; len(pending) > 0; {
		// Expanders go last, since they read what all the Kustomizations apply.
		ready := slices.DeleteFunc(slices.Clone(pending), func(t *task) bool { return t.owner != nil || t.expander != nil })
		if len(ready) == 0 && !slices.ContainsFunc(pending, func(t *task) bool { return t.owner != nil }) {
			ready = pending
		}
		if err := parallel.Each(ctx, len(ready), func(i int) { p.render(ctx, ready[i], force || !p.patient) }); err != nil {
			return err
		}
		var waiting []*task
		force = true
		for _, t := range pending {
			if t.owner == nil {
				waiting = append(waiting, t)
			} else {
				waiting, force = append(waiting, p.record(t)...), false
			}
		}
		pending = waiting
	}
	return nil
}

// render sets the task's owner, unless it has to wait.
func (p *pass) render(ctx context.Context, t *task, force bool) {
	home := t.object.Owner.Target
	owner := &Owner{Object: t.object, Home: home, Target: home}
	if config := owner.Spec().Map("kubeConfig"); config != nil {
		owner.Target += "/" + owner.Ref.Namespace + "/" + cmp.Or(config.Text("secretRef", "name"), config.Text("configMapRef", "name"))
	}
	t.view = &View{pass: p, home: home}
	depth := 0
	for above := owner.Parent(); above != nil; above = above.Parent() {
		depth++
	}
	switch {
	case depth > maxDepth || len(p.now.Owners) > maxOwners:
		owner.Fail(owner.Finding(finding.Error, IncludeCycle, nil,
			fmt.Sprintf("owners declare new ones without end: the limits are %d levels and %d owners", maxDepth, maxOwners)))
	case t.expander != nil:
		t.expander.Expand(ctx, t.view, owner)
	case !p.renderer.kustomization(ctx, t.view, owner, force):
		return
	}
	t.owner = owner
}

// record adds a rendered owner to the cluster, and returns the owners that it declares.
func (p *pass) record(t *task) []*task {
	owner := t.owner
	owner.Inputs = t.view.read
	if owner.State == Failed {
		owner.Objects = nil
	}
	p.now.Owners, p.views = append(p.now.Owners, owner), append(p.views, t.view)
	p.now.owners[objectKey{owner.Home, owner.ID()}] = owner
	var declared []*task
	for _, object := range owner.Objects {
		id := object.Ref.ID()
		if !p.now.index.add(owner.Target, object) || owner.Target == "" && id == p.root.Sync.Ref.ID() {
			continue
		}
		if isKustomization(id) {
			declared = append(declared, &task{object: object})
		} else if expander := p.renderer.expanderOf(id); expander != nil && p.expand {
			declared = append(declared, &task{object: object, expander: expander})
		} else if expander != nil {
			p.unexpanded = true
		}
	}
	return declared
}

func (r *Renderer) expanderOf(id manifest.ID) Expander {
	for _, expander := range r.opts.Expanders {
		if expander.Expands(id) {
			return expander
		}
	}
	return nil
}

// stale returns an owner that read something that the finished pass has otherwise.
func (p *pass) stale() *Owner {
	return p.firstThat(func(v *View) bool {
		return slices.ContainsFunc(v.holds, func(holds func(*Cluster) bool) bool { return !holds(p.now) })
	})
}

func (p *pass) firstThat(test func(*View) bool) *Owner {
	if i := slices.IndexFunc(p.views, test); i >= 0 {
		return p.now.Owners[i]
	}
	return nil
}
