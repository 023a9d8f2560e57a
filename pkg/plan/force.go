package plan

import (
	"reflect"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/validate"
)

// followForce finds the updates that Flux forces by deleting the object. It
// takes every refusal of a value as one of an immutable field.
func (c *comparison) followForce(object *render.Object) {
	later := c.head.find(c.key(object), object.Owner)
	if later == nil || object.Digest == later.Digest || fleet.Yields(later) {
		return
	}
	sure := forces(later) || forces(object)
	if !sure && !hasUnknownForce(later.Owner) && !hasUnknownForce(object.Owner) {
		return
	}
	f := fate{unsure: !sure, remedy: "undo that change, or first turn force off in a commit of its own"}
	const then = "with force on Flux deletes the object to create it anew; no mark stops that"
	for _, p := range c.updateProblems(object, later) {
		if p.Code != validate.UnknownField && p.Code != validate.WrongType {
			c.delete(object, f.because("the server refuses the change to %s, and "+then, p.Path))
			return
		}
	}
	// An operator's webhook may refuse any change. A live claim has fields that Git lacks, but it may grow.
	was, is := object.Data.Map("spec"), later.Data.Map("spec")
	if isClaim(later) && !later.IsUnknown(specField.Key("resources")) {
		was, is = was.Without("resources"), is.Without("resources")
	}
	if c.holdsData(object) && !reflect.DeepEqual(was, is) {
		f.unsure = true
		c.delete(object, f.because("if the cluster refuses the change to its spec, "+then))
	}
}

// forces reports whether an object is recreated when the server refuses to update it.
func forces(object *render.Object) bool {
	switch owner := object.Owner; {
	case isRelease(owner):
		return false
	case owner.Spec().Bool("force"), operatorSwitch(owner, "force", "enabled"):
		return true
	}
	return fleet.Switched(object, "force", "enabled")
}

func hasUnknownForce(owner *render.Owner) bool {
	return owner.IsKustomization() && owner.IsUnknown(specField.Key("force"))
}
