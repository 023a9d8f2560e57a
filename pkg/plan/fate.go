package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// fate is what becomes of an object of the base that its owner lets go, or that is deleted under it.
type fate struct {
	deleted bool
	// unsure says that Git does not show whether the deletion happens.
	unsure bool
	// cause says why it is deleted, or why it is not.
	cause string
	// remedy is the order of commits that avoids the deletion.
	remedy string
}

// because gives the fate of what a deletion takes along.
func (f fate) because(format string, args ...any) fate {
	f.cause = fmt.Sprintf(format, args...)
	return f
}

func because(format string, args ...any) fate { return fate{}.because(format, args...) }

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
			c.releaseAll(owner, fate{cause: c.abandoned}, c.ownShield)
		case now != nil:
			c.followOwner(owner, now)
		}
		for _, object := range owner.Objects {
			c.followForce(object)
		}
	}
	for _, now := range c.head.all {
		c.followRemediation(now)
	}
}

func (c *comparison) followOwner(owner, now *render.Owner) {
	if change := reinstall(owner, now); change != "" {
		c.releaseAll(owner, because("the %s of %s changes, so Helm uninstalls the release", change, owner.ID()), c.ownShield)
		c.followHooks(owner, now, "install")
		return
	}
	for _, object := range owner.Objects {
		if f := c.leaves(object, now); f.cause != "" {
			c.release(object, f, c.pruneShield(object, now))
		}
	}
	if upgrades(now) {
		c.followHooks(owner, now, "upgrade")
	}
}

// leaves says why an owner that stays lets an object go. The cause is empty if it does not.
func (c *comparison) leaves(object *render.Object, now *render.Owner) fate {
	owner, later := object.Owner, c.head.find(c.key(object), now)
	stays := later != nil && later.Owner == now
	switch {
	case stays && inRelease(object) && !inRelease(later):
		return because("it becomes a hook or moves to the crds folder, and so leaves the release of %s", now.ID())
	case stays && maySwitchOff(object, later):
		return fate{unsure: true, cause: "a Helm value that is encrypted or not in Git switches it on or off, and that may change"}
	case stays && !object.Switched && hasUnknownName(object) && hiddenChange(object, later):
		return fate{unsure: true, cause: "its name or namespace has a variable that is not in Git, and that may change"}
	case stays, now.State == render.Failed:
		return fate{}
	case !showsAbsence(now, owner):
		return fate{unsure: true, remedy: whyNotRendered(now)}.because("it is not in what could be rendered of %s", now.ID())
	case later == nil && object.Switched:
		return fate{unsure: true}.because("a Helm value that is encrypted or not in Git may have switched it on, and %s no longer applies it", now.ID())
	case later == nil && mayBeRenamed(object, now):
		return fate{unsure: true, remedy: "give the variable's value with --var"}.
			because("%s applies a %s whose name or namespace is not known, and no other", now.ID(), object.Ref.Kind)
	case later != nil:
		return because("it moves from %s to %s, and the first may prune it before the second takes it over", owner.ID(), later.Owner.ID())
	case owner.Spec().Text("targetNamespace") != now.Spec().Text("targetNamespace"):
		return because("the targetNamespace of %s changes, so what it applied before is pruned", now.ID())
	}
	return because("%s no longer applies it", now.ID())
}

// mayBeRenamed reports whether an object and one of the owner's may be the same, since a variable hides a name.
func mayBeRenamed(object *render.Object, now *render.Owner) bool {
	return slices.ContainsFunc(now.Objects, func(other *render.Object) bool {
		return other.Ref.Kind == object.Ref.Kind && hasUnknownName(other) &&
			!slices.ContainsFunc(object.Owner.Objects, func(was *render.Object) bool { return was.Ref == other.Ref })
	})
}

// release lets an object go: it is deleted unless something shields it.
func (c *comparison) release(object *render.Object, f fate, s shield) {
	if s.reason != "" && !f.unsure && c.fates[object] == nil {
		c.fates[object] = &fate{cause: s.reason}
	}
	if s.reason != "" && s.doubt == "" {
		return
	}
	if s.doubt != "" {
		f.unsure, f.cause, f.remedy = true, f.cause+", and "+s.doubt, "make sure that the live object has the mark"
	} else if f.remedy == "" {
		f.remedy = c.remedy(object)
	}
	c.delete(object, f)
}

func (c *comparison) releaseAll(owner *render.Owner, f fate, shieldOf func(*render.Object) shield) {
	for _, object := range owner.Objects {
		c.release(object, f, shieldOf(object))
	}
	if owner.State != render.Whole {
		c.unseenLoss(owner, f.cause)
	}
}

func (c *comparison) isDeleted(object *render.Object) bool {
	return c.fates[object] != nil && c.fates[object].deleted
}

// delete records a deletion, and all that it takes along.
func (c *comparison) delete(object *render.Object, f fate) {
	if c.isDeleted(object) || f.unsure && c.risks[object] != nil {
		return
	}
	if f.deleted = true; f.unsure {
		c.risks[object] = &f
	} else {
		c.fates[object] = &f
		delete(c.risks, object)
	}
	k := c.key(object)
	if owner := c.base.owners[k]; owner != nil {
		c.finalize(owner, f)
	}
	along := func(what string) fate {
		return f.because("%s %s is deleted, as %s", what, object.Ref.Name, secondHand(object, f))
	}
	switch {
	case isNamespace(object):
		c.deleteAll(key{k.cluster, manifest.ID{Namespace: k.id.Name}}, along("its Namespace"))
		// A root that Git does not apply is in its namespace all the same.
		if root := c.base.all[0]; k.cluster == "" && root.Ref.Namespace == k.id.Name && c.base.objects[ownerKey(root)] == nil {
			f.unsure = true
			c.finalize(root, along("its Namespace"))
		}
	case isCRD(object):
		group, kind := definedKind(object)
		c.deleteAll(key{k.cluster, manifest.ID{Group: group, Kind: kind}}, along("its CRD"))
	}
	for _, dependent := range c.dependents()[key{k.cluster, manifest.ID{Kind: k.id.Kind, Name: k.id.Name}}] {
		if k.id.Namespace == "" || k.id.Namespace == dependent.Ref.Namespace {
			c.delete(dependent, along("its owner "+k.id.Kind))
		}
	}
}

// secondHand words a fate's cause for a sentence on another object.
func secondHand(object *render.Object, f fate) string {
	if rest, ok := strings.CutPrefix(f.cause, "it "); ok {
		return "that " + rest
	}
	return strings.Replace(f.cause, "applies it", "applies the "+object.Ref.Kind, 1)
}

// deleteAll deletes the base's objects in a namespace, or those of a kind.
func (c *comparison) deleteAll(set key, f fate) {
	if c.bySet == nil {
		c.bySet = map[key][]*render.Object{}
		for _, object := range c.base.Objects() {
			k := c.key(object)
			for _, id := range []manifest.ID{{Namespace: k.id.Namespace}, {Group: k.id.Group, Kind: k.id.Kind}} {
				c.bySet[key{k.cluster, id}] = append(c.bySet[key{k.cluster, id}], object)
			}
		}
	}
	for _, object := range c.bySet[set] {
		c.delete(object, f)
	}
}

// finalize does what an owner's controller does when the owner is deleted.
func (c *comparison) finalize(owner *render.Owner, f fate) {
	cause := owner.ID().String() + " is deleted"
	switch renamed := c.renamed(owner); {
	case f.unsure:
		cause = owner.ID().String() + " may be deleted (" + f.cause + ")"
	case c.head.owners[ownerKey(owner)] != nil || strings.HasPrefix(f.cause, "its "):
		cause += " (" + f.cause + ")"
	case renamed != nil:
		cause = fmt.Sprintf("%s is replaced by %s, and prunes what it applied as it goes", owner.ID(), renamed.ID())
	}
	shieldOf := c.ownShield
	if all := finalShield(owner); all != "" {
		shieldOf = func(*render.Object) shield { return shield{reason: all} }
		if owner.State != render.Whole {
			return
		}
	}
	c.releaseAll(owner, fate{cause: cause, unsure: f.unsure}, shieldOf)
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
