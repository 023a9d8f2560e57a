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
	add := func(kind guard.Kind, namespace, name string) bool {
		if name != "" {
			found = append(found, r.owner(guard.OwnerRef{Kind: kind, Namespace: namespace, Name: name}, object))
		}
		return name != ""
	}
	byFluxLabels := func(kind guard.Kind) bool {
		group, _ := manifest.SplitAPIVersion(kind.APIVersion())
		namespace := object.Label(group + "/namespace")
		return namespace != "" && add(kind, namespace, object.Label(group+"/name"))
	}
	if controller, _ := guard.Controller(object); controller.ID().Is("argoproj.io", string(guard.ApplicationSet)) && object.Kind() == string(guard.Application) {
		add(guard.ApplicationSet, controller.Namespace, controller.Name)
	}
	fluxRelease := byFluxLabels(guard.HelmRelease)
	byFluxLabels(guard.Kustomization)
	if app, _, ok := strings.Cut(object.Annotation(guard.TrackingAnnotation), ":"); ok {
		ref := guard.ApplicationNamed(app)
		add(ref.Kind, ref.Namespace, ref.Name)
	} else if c, ok := r.byInstanceLabel(object, weak || guard.Application.Applied(object)); ok {
		found = append(found, c)
	}
	if !fluxRelease {
		namespace := object.Annotation("meta.helm.sh/release-namespace")
		if namespace == "" {
			namespace = object.Namespace()
		}
		add(guard.Release, namespace, object.Annotation("meta.helm.sh/release-name"))
	}
	return found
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

// search looks for an object in the inventories of the kinds of owner that have
// written it or, with all, of every kind. Owners that were named are passed over.
func (r *run) search(object manifest.Object, named []candidate, all bool) (found []candidate, missing *guard.Gap) {
	id := object.ID()
	for _, kind := range []guard.Kind{guard.HelmRelease, guard.Kustomization, guard.Application} {
		applied := kind.Applied(object) && !slices.ContainsFunc(named, func(c candidate) bool { return c.Kind == kind })
		if !applied && !all {
			continue
		}
		owners, err := r.Reader.List(r.ctx, Query{APIVersion: kind.APIVersion(), Kind: string(kind), Holds: id})
		for _, owner := range owners {
			if (&guard.Owner{OwnerRef: guard.OwnerRef{Kind: kind}, Object: owner}).Holds(id) && (isLocal(owner) || applied && kind == guard.Application) {
				c := r.owner(guard.OwnerRef{Kind: kind, Namespace: owner.Namespace(), Name: owner.Name()}, object)
				c.ByName = !isLocal(owner)
				found = append(found, c)
			}
		}
		switch {
		case !applied:
		case err != nil:
			missing = new(gap(guard.NeedOwner, kind.Tool()+" has written this object, but the "+string(kind)+"s", err))
		case id.Kind != "Namespace": // both tools can create one that they do not manage
			missing = &guard.Gap{Need: guard.NeedOwner, Reason: kind.Tool() + " has written this object, but no " + string(kind) + " in this cluster lists it."}
		}
	}
	return found, missing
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
