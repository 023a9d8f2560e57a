// Package dataloss says what stored data goes when an object is deleted or changed.
// The plan and the guard both ask it. It is pure, and builds on package manifest alone.
package dataloss

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// Certainty says how sure a loss is.
type Certainty int

// The certainties, from the mildest.
const (
	None Certainty = iota
	// Possible is for what may hold data: the object alone does not tell.
	Possible
	Certain
)

// Loss is what a write destroys. The zero value is no loss.
type Loss struct {
	Certainty Certainty
	// What ends the sentence "Deleting it deletes …".
	What string
}

// Object is a live object or a manifest.
type Object struct {
	manifest.Object
	// Unknown, if set, tells of a field that its value is not known. Such a field protects nothing.
	Unknown func(manifest.Path) bool
}

func (o Object) isUnknown(keys ...string) bool {
	return o.Unknown != nil && o.Unknown(manifest.Keys(keys...))
}

// has reports whether a field is sure to have a value.
func (o Object) has(value any, keys ...string) bool {
	return o.Get(keys...) == value && !o.isUnknown(keys...)
}

// mayHave reports whether a field has a value, or is set to one that is not known.
func (o Object) mayHave(value any, keys ...string) bool {
	actual := o.Get(keys...)
	return actual == value || actual != nil && o.isUnknown(keys...)
}

// OnDelete says what goes with an object itself. For what a Kustomization, a HelmRelease
// or an Application deletes along with it, see [Cascades].
func (r Rules) OnDelete(o Object) Loss {
	switch id := o.ID(); {
	case id.Is("", "Namespace"), holdsOthers(id) && !Retains(o):
		return Loss{Possible, "all that is in it"}
	case id.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		group, kind := o.Text("spec", "group"), o.Text("spec", "names", "kind")
		if r.HoldsData(group, kind) {
			return Loss{Certain, "every " + kind + ", with its data"}
		}
		return Loss{Possible, "every " + kind}
	case id.Is("apps", "StatefulSet"):
		return claimLoss(o, whenDeleted, "its claims and their data")
	case Retains(o):
		return Loss{}
	case r.HoldsData(id.Group, id.Kind):
		return Loss{Certain, "its data"}
	case destroysInfrastructure(o):
		return Loss{Possible, "the infrastructure that it manages"}
	}
	if sign := storageSign(o.Object); sign != "" {
		return Loss{Possible, "any data that it holds (" + sign + ")"}
	}
	return Loss{}
}

// Cascades reports whether deleting an owner has its controller delete what the owner applied.
func Cascades(owner Object) bool {
	switch id := owner.ID(); {
	case id.Is("kustomize.toolkit.fluxcd.io", "Kustomization"):
		policy := owner.Text("spec", "deletionPolicy")
		mirrors := policy == "" || policy == "MirrorPrune"
		return !owner.has(true, "spec", "suspend") && policy != "Orphan" && (!mirrors || owner.mayHave(true, "spec", "prune"))
	case id.Is("helm.toolkit.fluxcd.io", "HelmRelease"):
		return !owner.has(true, "spec", "suspend")
	case id.Is("fluxcd.controlplane.io", "ResourceSet"), id.Is("fluxcd.controlplane.io", "FluxInstance"):
		return !strings.EqualFold(owner.Annotation("fluxcd.controlplane.io/reconcile"), "disabled")
	case id.Is("argoproj.io", "Application"):
		return slices.ContainsFunc(owner.Texts("metadata", "finalizers"), func(name string) bool {
			return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io")
		})
	case id.Is("argoproj.io", "ApplicationSet"):
		return !owner.has(true, "spec", "syncPolicy", "preserveResourcesOnDeletion")
	}
	return false
}
