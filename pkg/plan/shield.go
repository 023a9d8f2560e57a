package plan

import (
	"path"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/render"
)

// A shield is the reason why an object is not deleted, or "" if there is none.

func isRelease(owner *render.Owner) bool { return owner.ID().Is(render.HelmGroup, "HelmRelease") }

// shield gives the protection that an object of the base has by itself.
func (c *comparison) shield(object *render.Object) string {
	if fleet.Shield(object) == "" {
		return ""
	}
	return fleet.Shield(c.live(object))
}

// pruneShield is for an object that leaves an owner that stays. The new revision
// may reach the owner before its new spec does, so either spec can prune.
func (c *comparison) pruneShield(object *render.Object, now *render.Owner) string {
	if owner := object.Owner; owner.IsKustomization() && !owner.Spec().Bool("prune") && !now.Spec().Bool("prune") {
		return owner.ID().String() + " does not prune"
	}
	return c.shield(object)
}

// finalShield says why deleting an owner deletes nothing.
func finalShield(owner *render.Owner) string {
	spec, name := owner.Spec(), owner.ID().String()
	switch policy := spec.Text("deletionPolicy"); {
	case spec.Bool("suspend"):
		return name + " is suspended when it is deleted"
	case !owner.IsKustomization():
		return ""
	case policy == "Orphan":
		return name + " has deletionPolicy: Orphan"
	case (policy == "" || policy == "MirrorPrune") && !spec.Bool("prune"):
		return name + " does not prune"
	}
	return ""
}

// reinstall names the change for which helm-controller uninstalls a release and installs it anew.
func reinstall(owner, now *render.Owner) string {
	if !isRelease(owner) {
		return ""
	}
	switch was, is := helm.IdentityOf(owner.Data), helm.IdentityOf(now.Data); {
	case was.Namespace != is.Namespace:
		return "targetNamespace"
	case was.Name != is.Name:
		return "releaseName"
	case was.StorageNamespace != is.StorageNamespace:
		return "storageNamespace"
	}
	if was, is := chartName(owner), chartName(now); was != is && was != "" && is != "" {
		return "chart's name"
	}
	return ""
}

// chartName gives the name of a release's chart, as far as it is known.
func chartName(owner *render.Owner) string {
	if chart := owner.Spec().Map("chart", "spec"); chart.Text("sourceRef", "kind") == "HelmRepository" {
		return path.Base(chart.Text("chart"))
	}
	for _, input := range owner.Inputs {
		if input.Ref.Kind == "OCIRepository" && input.Ref.Name == owner.Spec().Text("chartRef", "name") {
			return path.Base(input.Data.Text("spec", "url"))
		}
	}
	return ""
}

// forces reports whether Flux recreates an object when the server refuses to update it.
func forces(object *render.Object) bool {
	owner := object.Owner
	return owner.IsKustomization() && owner.Spec().Bool("force") || !isRelease(owner) && fleet.Switched(object, "force", "enabled")
}

// remedy gives the order of commits that keeps an object that its owner lets go.
func (c *comparison) remedy(object *render.Object) string {
	const then = " in a commit of its own, wait until Flux has applied that, and only then make this change"
	switch {
	case c.base.Start.Unproven && fleet.Shield(object) != "":
		return "Kustodian may have deployed this without marks: first set spec.dialect, with everything still enabled," + then
	case c.base.Start.Generated != nil:
		return "first have preservation cover " + object.Ref.Kind + " while the kustomization is enabled, and generate," + then
	case isRelease(object.Owner):
		return "first annotate the " + object.Ref.Kind + " with helm.sh/resource-policy: keep, by a post-renderer," + then
	}
	return "first annotate the " + object.Ref.Kind + " with " + object.Owner.ID().Group + "/prune: disabled" + then
}
