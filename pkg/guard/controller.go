package guard

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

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
	case len(t.evidence.Autoscalers) > 0 && f.path.under("spec", "replicas") && f.value != int64(0):
		return "HorizontalPodAutoscaler " + t.evidence.Autoscalers[0].Name() + " sets this field. Change its bounds instead."
	case t.id.Is("rbac.authorization.k8s.io", "ClusterRole") && f.path.under("rules") && t.After.Map("aggregationRule") != nil:
		return "The control plane fills in the rules of an aggregated ClusterRole. Change a role that it selects instead."
	case !applied || !f.has || f.earlier || t.Subresource != "" || t.declared.has(f.path.serverUnit()):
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
	return t.Manager != manager && !f.earlier && f.path.under("spec") && slices.ContainsFunc(entriesOf(t.Before), func(e entry) bool {
		return e.manager == manager && e.subresource == "scale" && e.owns(f.path)
	})
}

// released reports whether a write takes the object out of its controller's selector.
func (t *trial) released() bool {
	controller := t.evidence.Controller
	if controller.Get("spec", "selector") == nil || t.After == nil || IsCustom(controller.ID()) {
		return false
	}
	selector := controller.Map("spec", "selector")
	if controller.Kind() == "ReplicationController" {
		selector = manifest.Object{"matchLabels": map[string]any(selector)}
	}
	return Selects(selector, t.Before) && !Selects(selector, t.After)
}

// Selects reports whether a label selector picks an object. One that is malformed picks none.
func Selects(selector, object manifest.Object) bool {
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(labelSet(object.Map("metadata", "labels")))
}

// deletion judges deleting the object.
func (t *trial) deletion() Result {
	l := t.lostByDeletion()
	return t.plainDeletion(!l.happens()).losing(l)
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
