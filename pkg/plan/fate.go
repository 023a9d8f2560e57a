package plan

import (
	"fmt"
	"strings"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/validate"
)

// fate is what becomes of an object of the base that its owner lets go, or that is deleted under it.
type fate struct {
	deleted bool
	// cause says why it is deleted, or why it is not.
	cause string
	// remedy is the order of commits that avoids the deletion.
	remedy string
}

// follow works out the fates. Nothing happens to the objects of an owner that
// has left Git unless the owner is deleted, so it starts from the owners that remain.
func (c *comparison) follow() {
	for i, owner := range c.base.all {
		now := c.head.owners[ownerKey(owner)]
		if i == 0 && len(c.head.all) > 0 {
			now = c.head.all[0]
		}
		switch {
		case i == 0 && now == nil:
			c.releaseAll(owner, "the cluster leaves the project", c.shield)
		case now != nil:
			c.followOwner(owner, now)
		}
	}
}

func (c *comparison) followOwner(owner, now *render.Owner) {
	if change := reinstall(owner, now); change != "" {
		c.releaseAll(owner, fmt.Sprintf("the %s of %s changes, so Helm uninstalls the release", change, owner.ID()), c.shield)
		return
	}
	for _, object := range owner.Objects {
		k := c.key(object)
		later := c.head.find(k, now)
		switch {
		case later != nil && later.Owner == now:
			c.followUpdate(object, later)
		case !showsAbsence(now, owner):
		case later != nil:
			c.release(object, fmt.Sprintf("it moves from %s to %s, and the first may prune it before the second takes it over", owner.ID(), later.Owner.ID()), c.pruneShield(object, now))
		default:
			c.release(object, leaving(object, now), c.pruneShield(object, now))
		}
	}
}

// leaving says why an owner no longer applies an object.
func leaving(object *render.Object, now *render.Owner) string {
	was, is := object.Owner.Spec().Text("targetNamespace"), now.Spec().Text("targetNamespace")
	if was != is {
		return fmt.Sprintf("the targetNamespace of %s changes, so what it applied before is pruned", now.ID())
	}
	return fmt.Sprintf("%s no longer applies it", now.ID())
}

// followUpdate finds the updates that Flux forces by deleting the object. It
// takes every refusal by the server's rules for an immutable field.
func (c *comparison) followUpdate(object, later *render.Object) {
	if object.Digest == later.Digest || !forces(later) && !forces(object) || fleet.Yields(later) {
		return
	}
	for _, p := range c.updateProblems(object, later) {
		if p.Code != validate.UnknownField && p.Code != validate.WrongType {
			c.delete(object, fate{
				cause:  fmt.Sprintf("the server refuses the change to %s, and with force on Flux deletes the object to create it anew; no mark stops that", p.Path),
				remedy: "undo that change, or first turn force off in a commit of its own",
			})
			return
		}
	}
}

// release lets an object go: it is deleted unless something shields it.
func (c *comparison) release(object *render.Object, cause, shield string) {
	if shield == "" {
		c.delete(object, fate{cause: cause, remedy: c.remedy(object)})
	} else if c.fates[object] == nil {
		c.fates[object] = &fate{cause: shield}
	}
}

func (c *comparison) releaseAll(owner *render.Owner, cause string, shield func(*render.Object) string) {
	for _, object := range owner.Objects {
		c.release(object, cause, shield(object))
	}
	if owner.State != render.Whole {
		c.unseenLoss(owner, cause)
	}
}

// delete records a deletion, and all that it takes along.
func (c *comparison) delete(object *render.Object, f fate) {
	if earlier := c.fates[object]; earlier != nil && earlier.deleted {
		return
	}
	f.deleted = true
	c.fates[object] = &f
	k := c.key(object)
	if owner := c.base.owners[k]; owner != nil {
		c.finalize(owner, f)
	}
	along := func(what string) fate {
		return fate{cause: fmt.Sprintf("%s %s is deleted, as %s", what, object.Ref.Name, secondHand(object, f)), remedy: f.remedy}
	}
	switch {
	case k.id.Is("", "Namespace"):
		c.deleteWhere(k.cluster, along("its Namespace"), func(id manifest.ID) bool { return id.Namespace == k.id.Name })
	case k.id.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		group, kind := object.Data.Text("spec", "group"), object.Data.Text("spec", "names", "kind")
		c.deleteWhere(k.cluster, along("its CRD"), func(id manifest.ID) bool { return id.Is(group, kind) })
	}
	for _, dependent := range c.dependents()[key{k.cluster, manifest.ID{Kind: k.id.Kind, Name: k.id.Name}}] {
		if k.id.Namespace == "" || k.id.Namespace == dependent.Ref.Namespace {
			c.delete(dependent, along("its owner "+k.id.Kind))
		}
	}
}

// secondHand words a fate's cause for a sentence on another object.
func secondHand(object *render.Object, f fate) string {
	if rest, ok := strings.CutPrefix(f.cause, "it moves"); ok {
		return "that moves" + rest
	}
	return strings.Replace(f.cause, "applies it", "applies the "+object.Ref.Kind, 1)
}

func (c *comparison) deleteWhere(cluster string, f fate, test func(manifest.ID) bool) {
	for _, owner := range c.base.all {
		for _, object := range owner.Objects {
			if owner.Target == cluster && test(c.key(object).id) {
				c.delete(object, f)
			}
		}
	}
}

// finalize does what an owner's controller does when the owner is deleted.
func (c *comparison) finalize(owner *render.Owner, f fate) {
	cause := owner.ID().String() + " is deleted"
	switch renamed := c.renamed(owner); {
	case c.head.owners[ownerKey(owner)] != nil || strings.HasPrefix(f.cause, "its "):
		cause += " (" + f.cause + ")"
	case renamed != nil:
		cause = fmt.Sprintf("%s is replaced by %s, and prunes what it applied as it goes", owner.ID(), renamed.ID())
	}
	shield := c.shield
	if all := finalShield(owner); all != "" {
		shield = func(*render.Object) string { return all }
		if owner.State != render.Whole {
			return
		}
	}
	c.releaseAll(owner, cause, shield)
}

// renamed finds a new owner that applies some of what a deleted one did.
func (c *comparison) renamed(owner *render.Owner) *render.Owner {
	for _, object := range owner.Objects {
		if later := c.head.find(c.key(object), owner); later != nil && c.base.owners[ownerKey(later.Owner)] == nil {
			return later.Owner
		}
	}
	return nil
}

// dependents lists the base's objects by the kind and name in their ownerReferences.
func (c *comparison) dependents() map[key][]*render.Object {
	if c.byOwnerReference == nil {
		c.byOwnerReference = map[key][]*render.Object{}
		for _, object := range c.base.Objects() {
			for _, ref := range object.Data.Maps("metadata", "ownerReferences") {
				k := key{object.Owner.Target, manifest.ID{Kind: ref.Text("kind"), Name: ref.Text("name")}}
				c.byOwnerReference[k] = append(c.byOwnerReference[k], object)
			}
		}
	}
	return c.byOwnerReference
}

// describeFate reports an object that is deleted, or that has left Git and stays.
func (c *comparison) describeFate(object *render.Object, f *fate) {
	later := c.head.find(c.key(object), object.Owner)
	if !f.deleted {
		c.add(Change{Action: Keep, Reason: f.cause}, object)
		if !object.Hook { // most hooks delete themselves
			c.findings = append(c.findings, c.leftBehind(object, f))
		}
		return
	}
	c.findings = append(c.findings, c.losses(object, f)...)
	if later == nil {
		c.add(Change{Action: Delete, Reason: f.cause}, object)
		return
	}
	change := c.difference(object, later)
	if change.Reason, change.Restarts = f.cause, runsPods(later); change.Action != Move {
		change.Action = Replace
	}
	c.add(change, later)
}
