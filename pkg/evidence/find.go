package evidence

import (
	"reflect"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// named reads the owners that an object's metadata names. With weak, that
// includes a label which Helm charts set too, though nothing else points to Argo CD.
func (r *run) named(object manifest.Object, weak bool) []candidate {
	var found []candidate
	add := func(kind guard.Kind, namespace, name string) {
		if name != "" {
			found = append(found, r.owner(guard.OwnerRef{Kind: kind, Namespace: namespace, Name: name}, object))
		}
	}
	if controller, _ := guard.Controller(object); controller.ID().Is("argoproj.io", string(guard.ApplicationSet)) && object.Kind() == string(guard.Application) {
		add(guard.ApplicationSet, controller.Namespace, controller.Name)
	}
	fluxRelease := r.fluxOwner(guard.HelmRelease, object, object)
	found = slices.Concat(found, fluxRelease, r.fluxOwner(guard.Kustomization, object, object))
	if app, _, ok := strings.Cut(object.Annotation(guard.TrackingAnnotation), ":"); ok {
		ref := guard.ApplicationNamed(app)
		add(ref.Kind, ref.Namespace, ref.Name)
	} else if c, ok := r.byInstanceLabel(object, weak || guard.Application.Applied(object)); ok {
		found = append(found, c)
	}
	if fluxRelease == nil {
		namespace := object.Annotation("meta.helm.sh/release-namespace")
		if namespace == "" {
			namespace = object.Namespace()
		}
		add(guard.Release, namespace, object.Annotation("meta.helm.sh/release-name"))
	}
	return found
}

// fluxOwner reads the owner of an object that the labels of it, or of its manifest, name. There is one at most.
func (r *run) fluxOwner(kind guard.Kind, labelled, object manifest.Object) []candidate {
	ref := labelledOwner(kind, labelled)
	if ref.Namespace == "" || ref.Name == "" {
		return nil
	}
	return []candidate{r.owner(ref, object)}
}

func labelledOwner(kind guard.Kind, object manifest.Object) guard.OwnerRef {
	group, _ := manifest.SplitAPIVersion(kind.APIVersion())
	return guard.OwnerRef{Kind: kind, Namespace: object.Label(group + "/namespace"), Name: object.Label(group + "/name")}
}

// adopters reads the Applications that a write makes track an object, and that may then prune it.
func (r *run) adopters(before, after manifest.Object) (owners []guard.Owner) {
	if _, controlled := guard.Controller(after); controlled || before == nil || after == nil ||
		before.Annotation(guard.TrackingAnnotation) == after.Annotation(guard.TrackingAnnotation) &&
			reflect.DeepEqual(before.Get("metadata", "labels"), after.Get("metadata", "labels")) {
		return nil
	}
	for _, c := range r.named(after, true) {
		if c.Kind == guard.Application && !c.gone {
			owners = append(owners, c.Owner)
		}
	}
	return owners
}

// unmodelled is the gap of an object that is applied again and again by something that has no inventory or rules here.
func unmodelled(object manifest.Object) *guard.Gap {
	var reason string
	switch {
	case object.Label("resourceset.fluxcd.controlplane.io/name") != "", object.Label("fluxcd.controlplane.io/name") != "":
		reason = "The Flux Operator manages this object, and its rules are not evaluated."
	case object.Label("addonmanager.kubernetes.io/mode") == "Reconcile":
		reason = "The cluster's add-on manager reconciles this object, and its rules are not evaluated."
	case object.Annotation("helm.sh/hook") != "" && object.Label("helm.toolkit.fluxcd.io/name") == "":
		reason = "The object is a Helm hook, which names no release, and is created anew each time that it runs."
	case object.ID().Is("", "Namespace") && guard.Application.Applied(object) && object.Annotation("argocd.argoproj.io/sync-options") != "":
		reason = "An Application's managedNamespaceMetadata seems to set this Namespace's labels and annotations, which a sync would reset."
	default:
		return nil
	}
	return &guard.Gap{Need: guard.NeedOwner, Reason: reason}
}

// isLocal reports whether an owner applies to the cluster that it is in.
func isLocal(owner manifest.Object) bool {
	destination := owner.Map("spec", "destination")
	if destination == nil {
		return owner.Map("spec", "kubeConfig") == nil
	}
	return destination.Text("name") == "in-cluster" || strings.HasPrefix(destination.Text("server"), "https://kubernetes.default.svc")
}
