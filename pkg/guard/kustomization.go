package guard

import (
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/pkg/manifest"
)

// kustomization mirrors kustomize-controller: it skips objects that opt out,
// dry-runs the source, takes over kubectl's fields, and applies server-side.
type kustomization struct {
	*trial
	hold *hold
	// live is the object whose markers count.
	live manifest.Object
}

const (
	reconcileMarker = kustomizeGroup + "/reconcile"
	ssaMarker       = kustomizeGroup + "/ssa"
	forceMarker     = kustomizeGroup + "/force"
)

func newKustomization(t *trial) *kustomization {
	settled, _ := lastReconcile(t.owner.Object)
	intact := t.unwrittenSinceReconcile()
	if optsOut(t.Before) {
		settled, intact = time.Time{}, false // those reconciles passed the object by
	}
	t.declared, t.serverSide = t.declaration(settled, func(path) bool { return intact }), true
	if t.declared.manifest == nil && t.owner.behind() {
		t.declared.doubtUnrecorded("the Kustomization has yet to apply its newest revision", anyField)
	}
	t.declared.object = t.declared.object.Without("status") // Flux drops it before it applies
	t.addFluxMetadata(kustomizeGroup)
	return &kustomization{trial: t, live: t.standing(), hold: t.fluxHold(func(ready manifest.Object) bool {
		switch ready.Text("reason") {
		case "HealthCheckFailed", "HealthCheckCanceled", "PruneFailed":
			return true
		case "ReconciliationFailed":
			// Namespaces and CRDs are applied in a stage of their own, before the one that failed.
			first := []string{"Namespace", "CustomResourceDefinition"}
			failed, _, ok := strings.Cut(ready.Text("message"), "/")
			return slices.Contains(first, t.id.Kind) && ok && !slices.Contains(first, failed) && strings.Contains(ready.Text("message"), "dry-run failed")
		}
		return false
	})}
}

func optsOut(object manifest.Object) bool {
	return marked(reconcileMarker, "disabled", object) || marked(ssaMarker, "ignore", object)
}

func (k *kustomization) exempt() (Result, bool) {
	if result, ok := k.outsideFlux(); ok {
		return result, true
	}
	if source := k.owner.Source; source != nil && source.Object != nil && optsOut(k.declared.object) {
		return stays("The source opts this object out of reconciliation."), true
	}
	return Result{}, false
}

func (k *kustomization) deleted() Result {
	reason := "The source has this object, so Flux creates it again."
	if optsOut(k.Before) {
		reason += " The opt-out on the live object goes with it."
	}
	return k.hold.delay(reason, k.nextReconcile())
}

// skipped says why Flux passes the object by while it exists, or returns "".
func (k *kustomization) skipped() string {
	manifests := []manifest.Object{k.declared.object}
	if source := k.owner.Source; source != nil && source.Object != nil {
		manifests = []manifest.Object{source.Object, {"metadata": k.owner.Object.Get("spec", "commonMetadata")}}
	}
	switch {
	case optsOut(k.live):
		return "The object opts out of reconciliation. Flux ignores new commits to it too, until the marker is removed."
	case marked(ssaMarker, "IfNotPresent", manifests...):
		return capital(k.declared.proof) + " marks this object IfNotPresent, so Flux only ever creates it."
	}
	return ""
}

func (k *kustomization) written(fields []field) []Result {
	var all Result
	switch when := k.hold.when(k.nextReconcile()); {
	case k.skipped() != "":
		all = stays(k.skipped())
	case k.owner.Refusal == "":
	case k.owner.Object.Bool("spec", "force") || marked(forceMarker, "enabled", k.declared.object, k.live):
		all = destroys(k.refusal("With force on, Flux then deletes the object, even if it is marked not to be pruned."), when)
	default:
		all = blocks(k.refusal("The whole Kustomization stops until the source matches."), when)
	}
	if all.Outcome != "" {
		return slices.Repeat([]Result{all}, len(fields))
	}
	var ignored []pointer
	if rules := k.owner.Object.Maps("spec", "ignore"); len(rules) > 0 {
		ignored = parsePointers(FluxIgnored(rules, k.applied(k.declared.object, false)))
	}
	results := make([]Result, len(fields))
	for i, f := range fields {
		results[i] = k.field(f, k.covering(ignored, f))
	}
	return results
}

// field judges one field. ignored is the length of the spec.ignore path that covers it.
func (k *kustomization) field(f field, ignored int) Result {
	unit := f.path.serverUnit()
	switch k.claim(f, unit) {
	case agrees:
		return k.agreed()
	case undeclared:
		return k.undeclared(f)
	case differs:
	}
	const nextApply = "when Flux next has another reason to apply this object"
	// Flux keeps an ignored value by copying it over the declared one, so there must be one.
	_, copied := f.path[:ignored].in(k.declared.object)
	copied = ignored > 0 && (copied || k.doubt(f) != "")
	inStringMap := slices.Contains([]string{"data", "binaryData", "labels", "annotations", "nodeSelector", "selector"}, f.path.key(1))
	switch {
	case copied && !f.has && ignored == len(f.path) && inStringMap:
		return later("spec.ignore covers this key, but Flux cannot copy a removal: it comes back as an empty string.", nextApply)
	case copied:
		if gap, ok := k.owner.gap(NeedSchema); ok {
			return unknown("spec.ignore covers this field, but Flux's dry run may still fail on it. " + gap.String())
		}
		return stays("The Kustomization's spec.ignore covers this field.")
	case (ignored > 0 || !comparedByFlux(f.path)) && k.takesOver(f) == "":
		return later(k.saysDeclared(f, unit)+" Flux does not count it as drift.", nextApply)
	}
	return k.hold.delay(k.saysDeclared(f, unit), k.nextReconcile())
}

func (k *kustomization) undeclared(f field) Result {
	if k.filledByFlux(f.path.serverUnit()) {
		return k.hold.delay(saysFilled, k.nextReconcile())
	}
	manager := k.takesOver(f)
	if manager == "" {
		return stays(k.saysUndeclared() + ", so Flux leaves it alone.")
	}
	reason := k.saysUndeclared() + ", but Flux removes what the field manager " + manager + " sets."
	if f.path.key(0) == "kubectl.kubernetes.io/restartedAt" {
		reason += " That starts a second rollout."
	}
	return k.hold.delay(reason, k.nextReconcile())
}

// takesOver names the manager from which Flux will claim the written field, and so remove it, or returns "".
func (k *kustomization) takesOver(f field) string {
	if marked(ssaMarker, "merge", k.declared.object, k.live) {
		return ""
	}
	return k.takenOver(f, func(manager string) bool { return takenByFlux(manager) || k.overridden(manager) })
}

func takenByFlux(manager string) bool {
	return slices.ContainsFunc([]string{"kubectl", "before-first-apply", "kustomize-controller"}, func(prefix string) bool {
		return strings.HasPrefix(manager, prefix)
	})
}

// reapplied gives the dry run, which heeds neither spec.ignore nor the takeover, and then the apply.
func (k *kustomization) reapplied() []manifest.Object {
	if k.skipped() != "" {
		return nil
	}
	dryRun := k.applied(k.declared.object, false)
	final, removed := dryRun, false
	for _, f := range k.fields[:k.changed] {
		if k.takesOver(f) == "" || k.doubt(f) != "" || k.claim(f, f.path.serverUnit()) != undeclared {
			continue
		}
		// All that the write added around the field goes with it.
		gone := f.path.serverUnit()
		for len(gone) > 1 {
			_, existed := gone[:len(gone)-1].in(k.Before)
			if _, declared := gone[:len(gone)-1].in(k.declared.object); existed || declared {
				break
			}
			gone = gone[:len(gone)-1]
		}
		final, removed = gone.put(final, nil), true
	}
	if !removed || k.Before == nil {
		return []manifest.Object{dryRun}
	}
	return []manifest.Object{dryRun, final}
}
