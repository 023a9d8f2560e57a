package fleet

import (
	"strings"

	"github.com/keelson/keelson/pkg/render"
)

// Switched reports whether an object has one of its owner's switches, such as
// prune: disabled, as a label or an annotation.
func Switched(object *render.Object, name, value string) bool {
	key := object.Owner.ID().Group + "/" + name
	return strings.EqualFold(object.Data.Annotation(key), value) || strings.EqualFold(object.Data.Label(key), value)
}

// Yields reports whether an object's owner does not apply it over one that exists already.
func Yields(object *render.Object) bool {
	if object.Owner.ID().Group == render.HelmGroup {
		return object.Hook || object.InCRDsFolder
	}
	return Switched(object, "reconcile", "disabled") || Switched(object, "ssa", "Ignore") || Switched(object, "ssa", "IfNotPresent")
}

// KeepsLive is like [Yields], but false for a chart's crds folder where the release has it replace the live CRDs.
func KeepsLive(object *render.Object) bool {
	action := "upgrade"
	if release := object.Owner.Release; release != nil && release.Action == render.Install {
		action = "install"
	}
	return Yields(object) && (!object.InCRDsFolder || object.Owner.Spec().Text(action, "crds") != "CreateReplace")
}

// Shield says what in an object keeps its owner from deleting it, or is empty.
func Shield(object *render.Object) string {
	if object.Owner.ID().Group == render.HelmGroup {
		switch {
		case strings.EqualFold(strings.TrimSpace(object.Data.Annotation("helm.sh/resource-policy")), "keep"):
			return "it has helm.sh/resource-policy: keep"
		case object.Hook:
			return "Helm does not track hooks"
		case object.InCRDsFolder:
			return "Helm never deletes what is in a chart's crds folder"
		}
		return ""
	}
	switch {
	case Switched(object, "prune", "disabled"):
		return "it has the prune mark"
	case !object.Owner.IsKustomization():
		return ""
	case Switched(object, "reconcile", "disabled"), Switched(object, "ssa", "Ignore"):
		return "Flux is told to ignore it"
	}
	return ""
}

// prunes reports whether an object's owner deletes it when it leaves the source.
func prunes(object *render.Object) bool {
	return Shield(object) == "" && (!object.Owner.IsKustomization() || object.Owner.Spec().Bool("prune"))
}
