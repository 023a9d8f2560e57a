package guard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/keelson/keelson/pkg/manifest"
)

// hold is why an owner applies nothing for now.
type hold struct {
	// reason is a sentence, and until completes "It happens ...".
	reason, until string
	// lifted is set if the hold itself will be undone unprompted.
	lifted bool
}

// delay gives the result of a write that the owner would undo, were it not for the hold.
func (h *hold) delay(reason, when string) Result {
	switch {
	case h == nil:
		return undone(reason, when)
	case h.lifted:
		return undone(reason+" "+h.reason, h.until)
	}
	return later(reason+" "+h.reason, h.until)
}

// when says when the owner next applies.
func (h *hold) when(otherwise string) string {
	if h == nil {
		return otherwise
	}
	return h.until
}

// fluxHold says why a Flux owner is idle. Not every failure makes it so; applies tells which do not.
func (t *trial) fluxHold(applies func(ready manifest.Object) bool) *hold {
	owner, kind := t.owner.Object, string(t.owner.Kind)
	if owner.Bool("spec", "suspend") {
		return t.pauseHold("The "+kind+" is suspended", "when the "+kind+" is resumed", "spec", "suspend")
	}
	if artifact := t.owner.Artifact; artifact != nil && artifact.Map("status", "artifact") == nil {
		return &hold{reason: artifact.Kind() + " " + artifact.Name() + " has no artifact, so nothing is applied.", until: "when the source is repaired"}
	}
	for _, dependency := range t.owner.Dependencies {
		if condition(dependency, "Ready").Text("status") == "False" {
			return &hold{reason: "Its dependency " + dependency.Name() + " is not ready, so nothing is applied.", until: "when the dependency is ready"}
		}
	}
	if ready := condition(owner, "Ready"); ready.Text("status") == "False" && !applies(ready) {
		return &hold{
			reason: "The " + kind + " is failing (" + ready.Text("reason") + "), so nothing is applied.",
			until:  "when the " + kind + " is repaired",
		}
	}
	return nil
}

// pauseHold is the hold of a field of the owner, which the owner's own owner may undo.
func (t *trial) pauseHold(state, until string, keys ...string) *hold {
	h := &hold{reason: state + ".", until: until}
	owner := t.owner.Object
	if t.owner.Parent == nil || t.ownsItself() {
		return h
	}
	var p path
	for _, key := range keys {
		p = p.with(keyStep(key))
	}
	entries := entriesOf(owner)
	i := slices.IndexFunc(entries, func(e entry) bool { return e.owns(p) })
	if i < 0 {
		return h
	}
	// Judge the pause as a write that is being made now, unless the parent made it.
	byParent := func(parent Owner) bool { return entries[i].isOf(parent.Kind) }
	if slices.ContainsFunc(t.owner.Parent.Owners, byParent) {
		return h
	}
	pause := Change{Before: owner.Without(keys...), After: owner, Manager: entries[i].manager}
	if _, v := decide(pause, *t.owner.Parent); v.Outcome == Undone {
		return &hold{reason: state + ", but " + v.Owner.String() + " will undo that.", until: "once the pause is undone, " + v.When, lifted: true}
	}
	return h
}

// nextReconcile says when a Flux owner next runs unprompted.
func (t *trial) nextReconcile() string {
	text := t.owner.Object.Text("spec", "interval")
	if text == "" {
		return "at the next reconcile"
	}
	when := "at the next reconcile, within " + text
	interval, _ := time.ParseDuration(text)
	if _, end := lastReconcile(t.owner.Object); !end.IsZero() {
		if left := end.Add(interval).Sub(t.evidence.Now); left > time.Minute && left < interval-time.Minute {
			when += " (due in about " + strings.TrimSuffix(left.Round(time.Minute).String(), "0s") + ")"
		}
	}
	return when
}

// lastReconcile returns the span of a Kustomization's last reconcile, if that applied its objects.
func lastReconcile(owner manifest.Object) (start, end time.Time) {
	history := owner.Maps("status", "history")
	if len(history) == 0 || !slices.Contains([]string{"ReconciliationSucceeded", "HealthCheckFailed"}, history[0].Text("lastReconciledStatus")) {
		return start, end
	}
	took, _ := time.ParseDuration(history[0].Text("lastReconciledDuration"))
	end = timeAt(history[0], "lastReconciled")
	return end.Add(-took), end
}

// addFluxMetadata declares what a Flux owner puts on each of its objects.
func (t *trial) addFluxMetadata(group string) {
	common := t.owner.Object.Map("spec", "commonMetadata")
	t.declared.withMetadata("labels", common.Map("labels"))
	t.declared.withMetadata("annotations", common.Map("annotations"))
	t.addOwnerLabels(group)
}

func (t *trial) addOwnerLabels(group string) {
	t.declared.withMark("labels", group+"/name", t.owner.Name)
	t.declared.withMark("labels", group+"/namespace", t.owner.Namespace)
}

// overridden reports whether the owner's controller is told to take over a field manager's fields.
func (t *trial) overridden(manager string) bool {
	return slices.ContainsFunc(t.owner.Overridden, func(prefix string) bool { return strings.HasPrefix(manager, prefix) })
}

// longestUnseen bounds the reconciles that count as one moment. During a longer one, such as
// one that waits for health, someone may have written the object after Flux had applied it.
const longestUnseen = 10 * time.Second

// unwrittenSinceReconcile reports whether the object's last write came before the end of the
// Flux owner's last reconcile, which succeeded. All objects in a cluster's store take their
// resource versions from one counter, and that reconcile was the last to write the owner.
func (t *trial) unwrittenSinceReconcile() bool {
	owner := t.owner.Object
	var reconciled, edited string // times in UTC sort as text
	for _, e := range entriesOf(owner) {
		if e.subresource == "status" {
			reconciled = max(reconciled, e.time)
		} else {
			edited = max(edited, e.time)
		}
	}
	if start, end := lastReconcile(owner); Idle(owner) || reconciled != "" && edited > reconciled || end.Sub(start) > longestUnseen {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(t.Before.Text("metadata", "resourceVersion"), owner.Text("metadata", "resourceVersion"))
	return err == nil && order <= 0
}

// outsideFlux gives the result for an object that a Flux owner does not hold, or that is leaving.
func (t *trial) outsideFlux() (Result, bool) {
	kind := string(t.owner.Kind)
	switch {
	case t.owner.Object.Get("metadata", "deletionTimestamp") != nil:
		return unknown("The " + kind + " is being deleted, and may take this object with it."), true
	case t.owner.Holds(t.id):
		return Result{}, false
	case t.owner.Object.Map("status", "inventory") != nil && t.owner.MayComeToHold():
		return unknown("The object is not in the " + kind + "'s inventory, but that lags: a newer revision has yet to be applied whole, and may have it."), true
	case t.owner.Object.Map("status", "inventory") != nil:
		return stays("The object has the " + kind + "'s labels but is not in its inventory, so it is not applied."), true
	case t.owner.Source != nil:
		return stays(capital(t.owner.Source.Name) + " does not have this object."), true
	case t.owner.Kind.Applied(t.Before):
		return Result{}, false
	}
	gap, _ := t.owner.gap(NeedSource)
	return unknown(cmp.Or(gap.String(), "The "+kind+" has no inventory yet, so it is not known whether its source has this object.")), true
}

const saysFilled = "The source omits this field, but Flux fills in an empty value, which resets it."

// typedByFlux reports whether Flux passes the object's manifest through its Go type.
func (t *trial) typedByFlux() bool {
	return !t.top.custom && !slices.Contains([]string{"Role", "ClusterRole", "CustomResourceDefinition", "APIService"}, t.id.Kind)
}

// filledByFlux reports whether Flux applies an optional field that the source omits, because the Go type cannot leave it out.
func (t *trial) filledByFlux(p path) bool {
	always := map[string][]string{
		"Service": {"targetPort"}, "NetworkPolicy": {"podSelector"}, "StatefulSet": {"start"}, "EndpointSlice": {"endpoints", "ports"},
	}
	listed := slices.Contains(always[t.id.Kind], p.key(0)) || p.key(1) == "grpc" && p.key(0) == "service"
	if !listed || !t.typedByFlux() || slices.Contains([]string{"labels", "annotations"}, p.key(1)) {
		return false
	}
	_, around := p[:len(p)-1].in(t.declared.object)
	return around && !t.declared.has(p)
}

// comparedByFlux reports whether Flux looks at a field when it checks for drift.
func comparedByFlux(p path) bool {
	return p.isLabelOrAnnotation() || !p.under("metadata") && !p.under("status")
}
