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
	if later == nil || object.Digest == later.Digest || fleet.Yields(later) || !forces(later) && !forces(object) {
		return
	}
	f := fate{remedy: "undo that change, or first turn force off in a commit of its own"}
	const then = "with force on Flux deletes the object to create it anew; no mark stops that"
	for _, p := range c.updateProblems(object, later) {
		if p.Code != validate.UnknownField && p.Code != validate.WrongType {
			c.delete(object, f.because("the server refuses the change to %s, and "+then, p.Path))
			return
		}
	}
	// An operator's webhook may refuse any change, and so may the server one whose value is not known.
	id := later.Ref.ID()
	unchecked := id.Group != "" || later.IsUnknown(specField) || object.IsUnknown(specField)
	if f.unsure = true; unchecked && c.isDataKind(id.Group, id.Kind) && !reflect.DeepEqual(object.Data["spec"], later.Data["spec"]) {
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
