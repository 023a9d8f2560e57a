package plan

import (
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/validate"
)

// describeUpdate reports an object that both revisions have, and says whether it changes.
func (c *comparison) describeUpdate(earlier, object *render.Object) bool {
	if earlier.Digest == object.Digest && ownerKey(earlier.Owner) == ownerKey(object.Owner) {
		if fleet.Overwrites(object.Owner) && inRelease(object) {
			c.refusals(earlier, object)
		}
		hidden := hiddenChange(earlier, object)
		if hidden {
			c.describeHidden(object)
			c.scaleDownLoss(earlier, object)
		}
		return hidden
	}
	change := c.difference(earlier, object)
	if risk := c.risks[earlier]; risk != nil {
		change.Reason = "it may be deleted on the way: " + risk.cause
	} else if f := c.fates[earlier]; f != nil {
		change.Reason = "it is not deleted on the way: " + f.cause
	}
	switch {
	case object.Hook:
		change.Reason = "it is a hook, which Helm creates anew"
	case object.InCRDsFolder && fleet.KeepsLive(object):
		change.Reason = "it is not applied over the live one unless the HelmRelease has upgrade.crds: CreateReplace"
		c.staleCRD(object)
	case fleet.KeepsLive(object):
		change.Reason, change.Restarts = "Flux leaves it as it is if it exists already", false
	default:
		c.refusals(earlier, object)
		c.scaleDownLoss(earlier, object)
		c.doubtUpdate(earlier, object)
	}
	if len(change.Fields) == 0 && change.Action == Update {
		change.Reason = "only values that are encrypted or hidden differ"
	}
	c.add(change, object)
	return true
}

// refusals reports why the server refuses an update. What it would refuse of a new object too is for check to say.
func (c *comparison) refusals(earlier, object *render.Object) {
	for _, p := range c.updateProblems(earlier, object) {
		if p.Code != validate.ImmutableField && p.Code != validate.InvalidUpdate {
			continue
		}
		f := fleet.Report(object, p)
		if fleet.Overwrites(object.Owner) {
			f.Message += "; upgrade.force sends the object whole, without what the cluster filled in"
			f.Hint = "remove upgrade.force, and keep the old value"
		}
		c.findings = append(c.findings, f)
	}
}

func (c *comparison) updateProblems(earlier, object *render.Object) validate.Problems {
	problems := c.revisions.Head.UpdateProblems(c.head.Rendered, c.headCRDs.of(object.Owner.Target), earlier, object)
	return slices.DeleteFunc(slices.Clone(problems), func(p validate.Problem) bool { return p.Severity != finding.Error })
}

// difference describes how an object differs from an earlier form of it.
func (c *comparison) difference(earlier, object *render.Object) Change {
	change := Change{Action: Update, Fields: c.fields(earlier, object), Images: c.images(earlier, object)}
	if ownerKey(earlier.Owner) != ownerKey(object.Owner) {
		change.Action, change.From = Move, earlier.Owner.Ref
	}
	spec := object.Data.Map("spec")
	change.Restarts = runsPods(object) && !reflect.DeepEqual(earlier.Data.Get("spec", "template"), spec["template"]) &&
		spec.Text("updateStrategy", "type") != "OnDelete" && !spec.Bool("paused")
	return change
}

// runsPods reports whether an object replaces its pods when their template changes.
func runsPods(object *render.Object) bool {
	id := object.Ref.ID()
	return id.Group == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, id.Kind) || id.Is("argoproj.io", "Rollout")
}
