package guard

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// controlled judges a field of an object that a controller made and no source declares.
func (t *trial) controlled(f field) Result {
	controller, _ := Controller(t.Before)
	who := controller.Kind + " " + controller.Name
	switch {
	case t.id.Is("apps", "ReplicaSet") && controller.ID().Is("apps", "Deployment") && f.path.under("spec", "replicas"):
		return undone(who+" sets the replicas of its ReplicaSets; scale that instead.", "at once")
	case t.id.Is("", "Pod") && !IsCustom(controller.ID()), t.id.Is("apps", "ReplicaSet"), t.id.Is("batch", "Job"):
		return later(who+" made this "+t.id.Kind+" from its template, and the next one will not have the change.",
			"when the "+t.id.Kind+" is replaced")
	}
	return unknown(who + " controls this object, and only its controller knows which fields it resets.")
}

// contested says why a field may be reset although no source declares it, or returns "".
// applied says that an owner applies the object.
func (t *trial) contested(f field, applied bool) string {
	switch {
	case t.autoscaled(f):
		return "An autoscaler last set this field, and may set it again. Change its bounds instead."
	case t.id.Is("rbac.authorization.k8s.io", "ClusterRole") && f.path.under("rules") && t.After.Map("aggregationRule") != nil:
		return "The control plane fills in the rules of an aggregated ClusterRole. Change a role that it selects instead."
	case !applied || !f.has || t.Subresource != "" || t.declared.has(f.path.serverUnit()):
	case t.serverSide && t.top.custom && len(t.top.nodes) == 0 && len(f.path) > 2 && !f.path.under("metadata") && t.declared.has(f.path[:2]):
		return "The source declares a mapping around this field, and only managedFields tell whether that is applied whole. Save the object with --show-managed-fields."
	case t.owner.Kind != Kustomization && KindOfManager(t.Manager) == t.owner.Kind:
		return "The write uses the field manager of " + t.owner.Kind.Tool() + ", whose next apply may remove the field as one that it no longer declares."
	}
	return ""
}

// autoscaled reports whether a HorizontalPodAutoscaler made the last write to a field, and not this one.
func (t *trial) autoscaled(f field) bool {
	const manager = "kube-controller-manager"
	return t.Manager != manager && f.path.under("spec") && slices.ContainsFunc(entriesOf(t.Before), func(e entry) bool {
		return e.manager == manager && e.subresource == "scale" && e.owns(f.path)
	})
}

// deletion judges deleting the object.
func (t *trial) deletion() Result {
	loss := lostWith(t.Before)
	result := t.plainDeletion(loss == "")
	switch {
	case loss == "":
		return result
	case result.Outcome == Stays:
		result.Reason += " " + loss + "; if it is created again, it comes back empty."
	default:
		result.Reason += " " + loss + ", so what comes back is empty."
	}
	if result.Level.rank() < MayRevert.rank() {
		result.Level = MayRevert
	}
	return result
}

func (t *trial) plainDeletion(stateless bool) Result {
	controller, controlled := Controller(t.Before)
	if controlled && !controller.ID().Is(argoGroup, string(ApplicationSet)) {
		who := controller.Kind + " " + controller.Name
		if controller.ID().Is("batch", "CronJob") || controller.ID().Is("batch", "Job") && t.Before.Text("status", "phase") == "Succeeded" {
			return stays(who + " does not repeat this run.")
		}
		result := undone(who+" will create another "+t.id.Kind+".", "at once")
		if stateless {
			result.Level = Info
		}
		return result
	}
	if result, ok := t.whole(); ok {
		return result
	}
	if t.rules == nil {
		return unknown("The " + controller.Kind + " that controls this object was not read.")
	}
	if t.ownsItself() {
		return stays("It manages itself, so nothing is left to create it again.")
	}
	return t.rules.deleted()
}

// lostWith says what goes when the object is deleted, if anything does.
func lostWith(object manifest.Object) string {
	id, spec := object.ID(), object.Map("spec")
	prunes := false
	switch {
	case id.Is("", "PersistentVolumeClaim"):
		return "Deleting a claim gives up its volume and data"
	case id.Is("", "PersistentVolume") && spec.Text("persistentVolumeReclaimPolicy") == "Delete":
		return "Deleting this volume deletes its data, once no claim holds it"
	case id.Is("apps", "StatefulSet") && spec.Text("persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
		return "Deleting this StatefulSet deletes its claims and their data"
	case id.Is("", "Namespace"):
		return "Deleting a Namespace deletes all that is in it"
	case id.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		return "Deleting a CustomResourceDefinition deletes every object of its kind"
	case id.Is(kustomizeGroup, string(Kustomization)):
		policy := spec.Text("deletionPolicy")
		prunes = !spec.Bool("suspend") && policy != "Orphan" && (spec.Bool("prune") || policy == "Delete" || policy == "WaitForTermination")
	case id.Is(helmGroup, string(HelmRelease)):
		prunes = !spec.Bool("suspend")
	case id.Is(argoGroup, string(Application)):
		prunes = slices.ContainsFunc(object.Texts("metadata", "finalizers"), func(name string) bool {
			return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io")
		})
	case id.Is(argoGroup, string(ApplicationSet)):
		prunes = !spec.Bool("syncPolicy", "preserveResourcesOnDeletion")
	}
	if !prunes {
		return ""
	}
	return "Deleting this " + id.Kind + " deletes the objects that it applied, claims included"
}
