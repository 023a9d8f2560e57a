package guard

import (
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/keelson/keelson/pkg/manifest"
)

// helm mirrors Helm's upgrades and, for a HelmRelease, helm-controller's drift correction between them.
type helm struct {
	*trial
	flux bool
	hold *hold
	// ignored are the paths of the matching driftDetection.ignore rules.
	ignored []string
}

const driftMarker = helmGroup + "/driftDetection"

func newHelm(t *trial) *helm {
	h := &helm{trial: t, flux: t.owner.Kind == HelmRelease}
	own, _ := t.splitEntries()
	h.serverSide = slices.ContainsFunc(own, func(e entry) bool { return e.apply })
	if len(own) == 0 {
		h.serverSide = t.owner.Object.Get("spec", "install", "serverSideApply") != false
	}
	if source := t.owner.Source; source != nil && source.ApplyMethod != "" {
		h.serverSide = source.ApplyMethod == "ssa"
	}
	// Only a server-side upgrade is sure to have taken back every rendered field.
	var settled time.Time
	if history := t.owner.Object.Maps("status", "history"); h.serverSide && len(history) > 0 && history[0].Text("status") == "deployed" {
		settled = timeAt(history[0], "lastDeployed")
	}
	t.declared = t.declaration(settled, func(path) bool {
		// Only drift correction puts a removed field back at each reconcile.
		return h.uncorrected(t.Before) == "" && len(h.ignored) == 0 && t.unwrittenSinceReconcile()
	})
	for _, key := range []string{"meta.helm.sh/release-name", "meta.helm.sh/release-namespace"} {
		if value := t.Before.Annotation(key); value != "" {
			t.declared.withMark("annotations", key, value)
		}
	}
	t.declared.withMark("labels", "app.kubernetes.io/managed-by", "Helm")
	if !h.flux {
		return h
	}
	t.addFluxMetadata(helmGroup)
	spec := t.owner.Object.Map("spec")
	if method := spec.Text("upgrade", "serverSideApply"); method == "enabled" || method == "disabled" {
		h.serverSide = method == "enabled"
	}
	h.hold = t.fluxHold(func(manifest.Object) bool { return false })
	rendered := t.Object().With(t.declared.object.Get("metadata", "labels"), "metadata", "labels").
		With(t.declared.object.Get("metadata", "annotations"), "metadata", "annotations")
	h.ignored = FluxIgnored(spec.Maps("driftDetection", "ignore"), rendered)
	return h
}

func (h *helm) nextUpgrade() string {
	if h.flux {
		return "at the next Helm upgrade, which any change of chart or values starts"
	}
	return "at the next helm upgrade or rollback"
}

func (h *helm) exempt() (Result, bool) {
	source := h.owner.Source
	switch {
	case h.fromCRDsFolder():
		return h.keptCRD()
	case h.owner.Holds(h.id):
	case h.Before.Annotation("helm.sh/hook") != "":
		return later("The object is a Helm hook, which is created anew each time that it runs.", "when the hook next runs"), true
	case h.flux && isCRD(h.id):
		return unknown("The CRD seems to come from the chart's crds folder, which no release record holds; an upgrade may replace it."), true
	case !h.flux && source == nil:
		return unknown("The release record was not read."), true
	case !h.flux:
		return stays(capital(source.Name) + " does not have this object."), true
	}
	if h.flux {
		return h.outsideFlux()
	}
	return Result{}, false
}

// fromCRDsFolder reports whether the object is a CRD that the release holds, but no template rendered.
// Helm annotates what it renders; a replace drops that, along with helm-controller's field manager.
func (h *helm) fromCRDsFolder() bool {
	if !h.flux || !isCRD(h.id) || !h.owner.Holds(h.id) || h.Before.Annotation("meta.helm.sh/release-name") != "" {
		return false
	}
	if source := h.owner.Source; source != nil {
		return source.Object == nil
	}
	return HelmRelease.Applied(h.Before)
}

func (h *helm) crdPolicy() string { return h.owner.Object.Text("spec", "upgrade", "crds") }

// keptCRD gives the result of a write to a CRD of the crds folder, unless an upgrade undoes it.
func (h *helm) keptCRD() (Result, bool) {
	const state = "The CRD comes from the chart's crds folder, which drift detection does not cover"
	switch policy := h.crdPolicy(); {
	case policy == "Skip":
		return stays(state + ", and upgrades skip it."), true
	case policy == "CreateReplace", h.After == nil:
		return Result{}, false
	case h.serverSide && upsertsCRDs(h.owner.ControllerVersion):
		return unknown(state + ", but this version of helm-controller may apply it again at the next upgrade."), true
	}
	return stays(state + ", and upgrades create it only if it is missing."), true
}

// upsertsCRDs reports whether a helm-controller may create CRDs by a server-side apply, which also overwrites those that exist.
func upsertsCRDs(tag string) bool {
	version, err := semver.NewVersion(tag)
	return err == nil && version.LessThan(semver.MustParse("1.6.5"))
}

// uncorrected says why no reconcile corrects drift anywhere in the object, or returns "".
func (h *helm) uncorrected(live manifest.Object) string {
	switch mode := h.owner.Object.Text("spec", "driftDetection", "mode"); {
	case !h.flux:
		return "Nothing watches a Helm release for drift."
	case h.fromCRDsFolder():
		return "Drift detection does not cover the chart's crds folder."
	case mode == "warn":
		return "Drift detection only warns."
	case mode != "enabled":
		return "Drift detection is off."
	case marked(driftMarker, "disabled", h.declared.object, live), slices.Contains(h.ignored, ""):
		return "The object is exempt from drift detection, but not from upgrades."
	}
	return ""
}

func (h *helm) deleted() Result {
	const reason = "The release has this object, so it is created again."
	if why := h.uncorrected(nil); why != "" {
		return later(reason+" "+why, h.nextUpgrade())
	}
	return h.hold.delay(reason, h.nextReconcile())
}

func (h *helm) written(fields []field) []Result {
	uncorrected, ignored := h.uncorrected(h.standing()), parsePointers(h.ignored)
	results := make([]Result, len(fields))
	for i, f := range fields {
		why := uncorrected
		// Drift is found by a server-side dry run, however the release was applied.
		unit := f.path.serverUnit()
		filled := h.filledByFlux(unit)
		if why == "" && (h.covering(ignored, f) > 0 || !comparedByFlux(f.path) || !filled && h.omitted(unit)) {
			why = "Drift detection ignores this field, but upgrades do not."
		}
		switch {
		case h.owner.Refusal != "" && uncorrected == "":
			results[i] = blocks(h.refusal("Drift detection and upgrades fail until the chart matches."), h.hold.when(h.nextReconcile()))
		case h.owner.Refusal != "":
			results[i] = blocks(h.refusal("Upgrades fail until the chart matches."), h.nextUpgrade())
		case why == "" && h.claim(f, unit) == differs && h.id.Is("", "Secret") && f.path.under("data"):
			results[i] = blocks(h.saysDeclared(f, unit)+saysMasked, h.hold.when(h.nextReconcile()))
		case why == "" && h.claim(f, unit) == differs:
			results[i] = h.hold.delay(h.saysDeclared(f, unit)+" Drift detection is on.", h.nextReconcile())
		case why == "" && filled:
			results[i] = h.hold.delay(saysFilled+" Drift detection is on.", h.nextReconcile())
		case why == "" && h.claim(f, unit) == undeclared && h.takenOver(f, h.overridden) != "":
			results[i] = h.hold.delay(h.saysUndeclared()+", but helm-controller is told to override its field manager.", h.nextReconcile())
		default:
			results[i] = h.upgraded(f, why)
		}
	}
	return results
}

// helm-controller masks a Secret's values for its log in the very patch that it then sends.
const saysMasked = " Drift detection is on, but helm-controller cannot correct a Secret's data:" +
	" it keeps failing, and the HelmRelease is not ready until an upgrade undoes the write."

// omitted reports whether the chart gives a field an empty value that a built-in kind does
// not store. Drift detection passes manifests through the same Go types, and so loses it too.
func (h *helm) omitted(p path) bool {
	_, stored := p.in(h.Before)
	declared, _ := p.in(h.declared.object)
	empty := []any{nil, false, int64(0), "", []any{}, map[string]any{}}
	return h.typedByFlux() && !stored && slices.ContainsFunc(empty, func(value any) bool { return equal(value, declared) })
}

// reinstalls reports whether helm-controller would remediate an unfinished install.
func (h *helm) reinstalls() bool {
	release := h.owner.Object
	retries, _ := release.Get("spec", "install", "remediation", "retries").(int64)
	return retries != 0 && release.Text("status", "lastAttemptedReleaseAction") == "install" &&
		condition(release, "Released").Text("status") != "True" && condition(release, "Stalled").Text("status") != "True"
}

// upgraded judges a field that only an upgrade can undo; why says why no reconcile does.
func (h *helm) upgraded(f field, why string) Result {
	unit := f.path.serverUnit()
	if !h.serverSide {
		unit = h.clientUnit(f.path)
	}
	replaces := !h.serverSide && (h.owner.Object.Bool("spec", "upgrade", "force") || h.fromCRDsFolder())
	_, remains := unit.in(h.After)
	switch claim := h.claim(f, unit); {
	case claim == agrees:
		return h.agreed()
	case claim == undeclared && replaces && f.has:
		return later(h.saysUndeclared()+", but a forced upgrade replaces the whole object.", h.nextUpgrade())
	case claim == undeclared && !h.serverSide && !h.top.custom && h.nulled(f):
		return later(h.saysNulled(), h.nextUpgrade())
	case claim == undeclared && h.reinstalls():
		return unknown(h.saysUndeclared() + ", but the release's install has not succeeded, and a retry may uninstall it first.")
	case claim == undeclared && h.owner.behind():
		return unknown(h.saysUndeclared() + ", but the HelmRelease has yet to apply its newest chart and values, which may.")
	case claim == undeclared:
		return stays(h.saysUndeclared() + ", so Helm leaves it alone.")
	case !h.flux && h.serverSide && (remains || f.described) && !h.owner.Source.asStringData(f.path):
		return blocks(h.saysDeclared(f, unit)+" Helm applies server-side, so it fails with a conflict and marks the release failed; --force-conflicts would undo the write.",
			h.nextUpgrade())
	case !h.serverSide && h.top.custom && !replaces:
		return later(h.saysDeclared(f, unit)+" "+why+" A client-side upgrade patches only what the chart changed in a custom resource.",
			"at the first upgrade that changes this field")
	}
	return later(h.saysDeclared(f, unit)+" "+why, h.nextUpgrade())
}

func (h *helm) reapplied() []manifest.Object {
	serverSide := h.serverSide || h.uncorrected(h.After) == ""
	if !serverSide && h.top.custom {
		return nil
	}
	return []manifest.Object{h.applied(h.declared.object, !serverSide)}
}
