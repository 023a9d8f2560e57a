package plan

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// whyNotLive says why the live object may lack what the base gives it, or is empty.
func (c *comparison) whyNotLive(object *render.Object) string {
	if object.Owner.IsKustomization() && fleet.Yields(object) {
		return "Flux is told not to update it"
	}
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		if why := c.base.heldUp(owner); why != "" {
			return why
		}
		if refused := c.refusedAtBase(owner); refused != nil {
			return owner.ID().String() + " fails at the base, where the server refuses " + refused.Ref.String()
		}
	}
	return ""
}

// refusedAtBase gives an object for which an owner of the base applies nothing, or nil.
func (c *comparison) refusedAtBase(owner *render.Owner) *render.Object {
	refused, known := c.refused[owner]
	if known || c.base.owners[ownerKey(owner)] != owner {
		return refused
	}
	if i := slices.IndexFunc(owner.Objects, c.isRefusedAtBase); i >= 0 {
		refused = owner.Objects[i]
	}
	c.refused[owner] = refused
	return refused
}

// heldUp says why an owner does not act on its revision, or is empty.
func (s side) heldUp(owner *render.Owner) string {
	if isSuspended(owner) {
		return owner.ID().String() + " is suspended"
	}
	for _, ref := range references(owner.Object) {
		switch other := s.Get(owner.Home, ref.id); {
		case other != nil && ref.id.Group == render.SourceGroup && other.Data.Bool("spec", "suspend"):
			return ref.id.String() + " is suspended"
		case other == nil && ref.purpose == forOrder && ref.id != s.all[0].ID() && !slices.Contains(s.Start.Outside, ref.id) && !s.mayHideOwners(owner.Object):
			return owner.ID().String() + " waits for " + ref.id.String() + ", which nothing creates"
		}
	}
	return ""
}

// mayHideOwners reports whether something that is not rendered could create what an object depends on. A chart seldom does.
func (s side) mayHideOwners(dependent *render.Object) bool {
	return slices.ContainsFunc(s.all, func(o *render.Owner) bool { return o.State != render.Whole && o.Object != dependent && !isRelease(o) })
}

// repaired says which refusal of the base the change may end, or is empty.
func (c *comparison) repaired(owner *render.Owner) string {
	for _, object := range owner.Objects {
		if later := c.head.find(c.key(object), owner); (later == nil || later.Digest != object.Digest) && c.isRefusedAtBase(object) {
			return "the server refuses " + object.Ref.String()
		}
	}
	return ""
}

func (c *comparison) isRefusedAtBase(object *render.Object) bool {
	return c.revisions.Base.CreateProblems(c.base.Rendered, c.baseCRDs.of(object.Owner.Target), object).Refused()
}

// describeCatchingUp warns of the owners that the change lets go on. They also apply
// the commits that came meanwhile, whose own plans have said what those destroy.
func (c *comparison) describeCatchingUp() {
	for _, now := range c.head.all {
		earlier := c.base.owners[ownerKey(now)]
		if earlier == nil || c.lingers(now) || isUnchanged(earlier, now) {
			continue
		}
		if why := cmp.Or(c.base.heldUp(earlier), c.repaired(earlier)); why != "" && c.head.heldUp(now) == "" {
			c.findings = append(c.findings, c.about(now.Object, finding.Warning, UnknownChanges,
				"Flux also applies what has changed while "+why+", and prunes what has left Git",
				"plan from the last revision that it applied, with --base"))
		}
	}
}

func isUnchanged(earlier, now *render.Owner) bool {
	return earlier.Digest == now.Digest && sameObjects(earlier, now) &&
		slices.EqualFunc(earlier.Inputs, now.Inputs, func(a, b *render.Content) bool { return a.Digest == b.Digest })
}
