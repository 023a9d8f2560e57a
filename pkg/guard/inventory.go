package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// This file reads from an owner what it has applied, what it reads, and whether it is up to date.

func isOwner(id manifest.ID) bool {
	return id.Is(kustomizeGroup, string(Kustomization)) || id.Is(helmGroup, string(HelmRelease)) ||
		id.Is(argoGroup, string(Application)) || id.Is(argoGroup, string(ApplicationSet)) || id.Group == operatorGroup
}

func isCRD(id manifest.ID) bool { return id.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

// inventoryOf lists the objects that an owner's status holds.
func inventoryOf(owner manifest.Object) (held []manifest.ID) {
	for _, entry := range owner.Maps("status", "inventory", "entries") {
		// An entry reads namespace_name_group_kind, and only the name can have underscores.
		parts := strings.Split(entry.Text("id"), "_")
		if n := len(parts); n >= 4 {
			held = append(held, manifest.ID{Namespace: parts[0], Name: strings.Join(parts[1:n-2], "_"), Group: parts[n-2], Kind: parts[n-1]})
		}
	}
	for _, r := range owner.Maps("status", "resources") {
		held = append(held, manifest.ID{Namespace: r.Text("namespace"), Name: r.Text("name"), Group: r.Text("group"), Kind: r.Text("kind")})
	}
	return held
}

// prunes reports whether an owner deletes the objects that leave its output.
func prunes(owner manifest.Object) bool {
	switch Kind(owner.Kind()) {
	case Kustomization:
		return owner.Bool("spec", "prune")
	case Application:
		return automation(owner).Bool("prune")
	case ApplicationSet:
		policy := owner.Text("spec", "syncPolicy", "applicationsSync")
		return policy != "create-only" && policy != "create-update" && !owner.Bool("spec", "syncPolicy", "preserveResourcesOnDeletion")
	default:
		return true
	}
}

// decidesOutput reports whether a field of an owner has a say in which objects it applies.
func decidesOutput(owner manifest.Object, p path) bool {
	if !isOwner(owner.ID()) || len(p) < 2 || !p.under("spec") || p.key(0) == "interval" {
		return false
	}
	return slices.Contains(map[string][]string{
		string(Kustomization):  {"path", "sourceRef", "targetNamespace", "namePrefix", "nameSuffix", "patches", "components", "postBuild", "kubeConfig"},
		string(HelmRelease):    {"chart", "chartRef", "values", "valuesFrom", "postRenderers"},
		string(Application):    {"source", "sources", "sourceHydrator", "destination"},
		string(ApplicationSet): {"generators", "template", "templatePatch"},
		"ResourceSet":          {"inputs", "inputsFrom", "resources", "resourcesTemplate"},
		"FluxInstance":         {"components", "sync"},
	}[owner.Kind()], p[1].Key)
}

// startsPruning reports whether a write lets an Application prune objects that have already left its source.
func startsPruning(app manifest.Object, f field) bool {
	return f.path.under("spec", "syncPolicy") && slices.ContainsFunc(app.Maps("status", "resources"), func(r manifest.Object) bool {
		return r.Bool("requiresPruning") && !r.Bool("hook")
	})
}

// isInput reports whether a field is one that a Flux owner's output can depend on.
func isInput(id manifest.ID, p path) bool {
	if id.Group == sourceGroup {
		return len(p) > 1 && p.under("spec") && slices.Contains([]string{
			"url", "ref", "ignore", "include", "sparseCheckout", "recurseSubmodules", "layerSelector",
			"bucketName", "endpoint", "prefix", "chart", "version", "sourceRef", "valuesFiles",
		}, p[1].Key)
	}
	return p.under("data") || p.under("binaryData")
}

// Input is an object that a Flux owner reads: its source or chart, or values or variables.
type Input struct {
	manifest.ID
	// Optional is set if the owner carries on without the object.
	Optional bool
}

// Inputs lists what a Kustomization or a HelmRelease reads.
func Inputs(owner manifest.Object) (inputs []Input) {
	spec := owner.Map("spec")
	for _, ref := range []manifest.Object{spec.Map("sourceRef"), spec.Map("chartRef"), spec.Map("chart", "spec", "sourceRef")} {
		if ref != nil {
			inputs = append(inputs, Input{ID: manifest.ID{
				Group: sourceGroup, Kind: ref.Kind(), Namespace: cmp.Or(ref.Text("namespace"), owner.Namespace()), Name: ref.Text("name"),
			}})
		}
	}
	if chart, ok := ChartOf(owner); ok {
		inputs = append(inputs, Input{ID: chart})
	}
	for _, ref := range slices.Concat(spec.Maps("postBuild", "substituteFrom"), spec.Maps("valuesFrom")) {
		inputs = append(inputs, Input{manifest.ID{Kind: ref.Kind(), Namespace: owner.Namespace(), Name: ref.Text("name")}, ref.Bool("optional")})
	}
	return inputs
}

// Idle reports whether an owner's status may not show its newest revision: a Flux
// owner is suspended or not ready, or an Application's source does not render.
func Idle(owner manifest.Object) bool {
	if owner.Kind() == string(Application) {
		return condition(owner, "ComparisonError") != nil
	}
	return owner.Bool("spec", "suspend") || condition(owner, "Ready").Text("status") != "True"
}

// NextRevision returns the revision that a Kustomization's next reconcile applies.
func (o *Owner) NextRevision() string {
	status := o.Object.Map("status")
	return cmp.Or(o.Artifact.Text("status", "artifact", "revision"), status.Text("lastAttemptedRevision"), status.Text("lastAppliedRevision"))
}

// behind reports whether an owner has something to apply that its inventory and its objects do not show yet.
func (o *Owner) behind() bool {
	status, ready := o.Object.Map("status"), condition(o.Object, "Ready")
	switch o.Kind {
	case Application:
		return Idle(o.Object)
	case HelmRelease:
		return ready.Text("status") == "False" || status.Map("inventory") == nil && status.Get("history") == nil
	case Kustomization:
		applied := status.Text("lastAppliedRevision")
		if ready.Text("reason") == "HealthCheckFailed" {
			applied = status.Text("lastAttemptedRevision")
		} else if observed := status.Get("observedGeneration"); ready.Text("status") == "False" && observed != nil && observed != o.Object.Get("metadata", "generation") {
			return true
		}
		return status.Map("inventory") == nil || o.NextRevision() != applied || cmp.Or(status.Text("lastAttemptedRevision"), applied) != applied
	default:
		return false
	}
}

// MayComeToHold reports whether the owner has yet to apply something that was not read, and
// so may hold an object that it does not list. A release record tells only of the past.
func (o *Owner) MayComeToHold() bool {
	return o.Object != nil && o.behind() && (o.Kind == HelmRelease || o.Source == nil)
}

// Reach lists the namespaces in which an owner is known to apply objects, with "" for
// objects outside of any. It is empty for an owner that gives no sign of them yet.
func Reach(owner manifest.Object) (namespaces []string) {
	target := owner.Text("spec", "targetNamespace")
	if owner.Kind() == string(HelmRelease) {
		target = cmp.Or(target, owner.Namespace())
	}
	if usual := cmp.Or(target, owner.Text("spec", "destination", "namespace")); usual != "" {
		namespaces = append(namespaces, usual)
	}
	for _, id := range inventoryOf(owner) {
		namespaces = append(namespaces, id.Namespace)
		if target == "" && id.Is("", "Namespace") {
			namespaces = append(namespaces, id.Name)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
