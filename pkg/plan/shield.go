package plan

import (
	"strings"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// shield is what keeps an object from being deleted. The zero value is none.
type shield struct {
	reason string
	// doubt says why the live object may lack the mark that Git shows.
	doubt string
}

// ownShield gives the protection that an object of the base has by itself.
func (c *comparison) ownShield(object *render.Object) shield {
	if fleet.Shield(object) == "" {
		return shield{}
	}
	live := c.live(object)
	switch reason := fleet.Shield(live); {
	case reason == "" || !inRelease(object):
		return shield{reason: reason}
	case object.Owner.IsKustomization() && !fleet.Switched(live, "prune", "disabled"):
		// An annotation that has Flux skip an object is skipped with it, and never reaches the cluster.
		return shield{}
	case c.whyNotLive(object) != "":
		return shield{reason, "its mark may never have been applied, because " + c.whyNotLive(object)}
	default:
		return shield{reason: reason}
	}
}

// pruneShield is for an object that leaves an owner that stays. The new revision
// may reach the owner before its new spec does, so either spec can prune.
func (c *comparison) pruneShield(object *render.Object, now *render.Owner) shield {
	switch owner := object.Owner; {
	case owner.IsKustomization() && !mayPrune(owner) && !mayPrune(now):
		return shield{reason: owner.ID().String() + " does not prune"}
	case isRelease(owner) && inRelease(object) && object.Data.Annotation("helm.sh/resource-policy") != "keep":
		return shield{} // only an uninstall takes other spellings
	}
	return c.ownShield(object)
}

// finalShield says why deleting an owner deletes nothing, or is empty.
func finalShield(owner *render.Owner) string {
	name := owner.ID().String()
	switch {
	case dataloss.Cascades(forLoss(owner.Object)):
		return ""
	case isSuspended(owner):
		return name + " is suspended when it is deleted"
	case owner.Spec().Text("deletionPolicy") == "Orphan":
		return name + " has deletionPolicy: Orphan"
	}
	return name + " does not prune"
}

// mayPrune takes a value that is not in Git for true: like a mark, it protects only if Git shows it.
func mayPrune(owner *render.Owner) bool {
	return owner.Spec().Bool("prune") || owner.IsUnknown(specField.Key("prune"))
}

func isSuspended(owner *render.Owner) bool {
	return owner.Spec().Bool("suspend") || operatorSwitch(owner, "reconcile", "disabled")
}

// operatorSwitch reads what a ResourceSet has as an annotation, and other owners in their spec.
func operatorSwitch(owner *render.Owner, name, value string) bool {
	return owner.ID().Group == render.OperatorGroup && strings.EqualFold(owner.Data.Annotation(render.OperatorGroup+"/"+name), value)
}

// remedy gives the order of commits that keeps an object that its owner lets go.
func (c *comparison) remedy(object *render.Object) string {
	const then = " in a commit of its own, wait until Flux has applied that, and only then make this change"
	switch kind := object.Ref.Kind; {
	case object.Owner.IsKustomization() && fleet.Yields(object):
		return "Flux is told not to update it, so no annotation in Git reaches it: first replace that switch by " + render.KustomizeGroup + "/prune: disabled" + then
	case c.base.Start.Unproven && fleet.Shield(object) != "":
		return "Kustodian may have deployed this without marks: first set spec.dialect, with everything still enabled," + then
	case c.base.Start.Generated != nil:
		return "first have preservation cover " + kind + " while the kustomization is enabled, and generate," + then
	case isRelease(object.Owner):
		return "first annotate the " + kind + " with helm.sh/resource-policy: keep, by a post-renderer," + then
	default:
		return "first annotate the " + kind + " with " + object.Owner.ID().Group + "/prune: disabled" + then
	}
}
