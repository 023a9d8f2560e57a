package plan

import (
	"cmp"
	"strings"

	"github.com/keelson/keelson/pkg/render"
)

// describe turns the fates of the base's objects, and the head's objects, into changes and findings.
func (c *comparison) describe() {
	seen := map[key]bool{}
	for _, owner := range c.base.all {
		for _, object := range owner.Objects {
			if risk := c.risks[object]; risk != nil {
				c.findings = append(c.findings, c.losses(object, *risk)...)
			}
			f := c.fates[object]
			if f == nil {
				continue
			}
			// Of two owners of one object, the one that deletes it decides.
			if k := c.key(object); !seen[k] && (f.deleted || c.head.objects[k] == nil && c.deletion(k) == nil) {
				seen[k] = true
				c.describeFate(object, f)
			}
		}
	}
	for _, owner := range c.head.all {
		for _, object := range owner.Objects {
			k := c.key(object)
			switch earlier := c.base.find(k, owner); {
			case seen[k]:
			case earlier != nil:
				if c.describeUpdate(earlier, object) {
					seen[k] = true
				}
			case !c.base.hides(owner):
				seen[k] = true
				c.add(Change{Action: Create, Images: c.images(nil, object)}, object)
			}
		}
	}
	c.describeFlux()
	c.describeNeeded()
	c.describeUnknown()
	c.describeCatchingUp()
}

// deletion gives the fate of the base's object of a key, if that is deleted.
func (c *comparison) deletion(k key) *fate {
	for _, object := range c.base.objects[k] {
		if c.isDeleted(object) {
			return c.fates[object]
		}
	}
	return nil
}

// describeFate reports an object that is deleted, or that has left Git and stays.
func (c *comparison) describeFate(object *render.Object, f *fate) {
	switch risk := c.risks[object]; {
	case risk != nil:
		c.add(Change{Action: Unknown, Reason: "it may be deleted: " + risk.cause}, object)
		return
	case !f.deleted:
		c.add(Change{Action: Keep, Reason: f.cause}, object)
		if !object.Hook { // most hooks delete themselves
			c.findings = append(c.findings, c.leftBehind(object, f))
		}
		return
	}
	c.findings = append(c.findings, c.losses(object, *f)...)
	later := c.head.find(c.key(object), object.Owner)
	if later == nil || c.losesRoot() {
		c.add(Change{Action: Delete, Reason: f.cause}, object)
		return
	}
	change := c.difference(object, later)
	if change.Reason, change.Restarts = f.cause, runsPods(later); change.Action != Move {
		change.Action = Replace
	}
	c.add(change, later)
}

// add records a change to an object.
func (c *comparison) add(change Change, object *render.Object) {
	change.Object = object.Ref
	if owner := object.Owner; owner != nil {
		change.Object.Namespace = c.key(object).id.Namespace
		change.Owner = cmp.Or(change.Owner, owner.Ref)
		if isSuspended(owner) && change.Action != Keep && change.Action != Unknown && c.head.owners[ownerKey(owner)] == owner {
			change.Reason = strings.TrimPrefix(change.Reason+"; once "+owner.ID().String()+" is resumed", "; ")
		}
	}
	c.changes = append(c.changes, c.redactChange(change))
}
