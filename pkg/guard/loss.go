package guard

import (
	"slices"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/pkg/manifest"
)

// loss is stored data that goes because of a write. The zero value is none.
type loss struct {
	certainty dataloss.Certainty
	// reason is a sentence.
	reason string
}

func (l loss) happens() bool { return l.certainty != dataloss.None }

// losing adds a loss to a result, which then needs acknowledgment whatever its outcome.
func (r Result) losing(l loss) Result {
	if !l.happens() {
		return r
	}
	if r.Level.rank() < MayRevert.rank() {
		r.Level = MayRevert
	}
	if l.certainty == dataloss.Certain {
		r.DataLoss = CertainLoss
	} else if r.DataLoss == "" {
		r.DataLoss = PossibleLoss
	}
	r.Reason += " " + l.reason
	return r
}

func (t *trial) dataRules() dataloss.Rules { return dataloss.Rules{Kinds: t.evidence.DataKinds} }

// lostWith says what goes when the object, in the given state, is deleted.
func (t *trial) lostWith(object manifest.Object) loss {
	subject, deleting := dataloss.Object{Object: object}, "Deleting this "+t.id.Kind+" deletes "
	own := t.dataRules().OnDelete(subject)
	switch {
	case t.Orphan && t.id.Is("apps", "StatefulSet"):
		return loss{}
	case own.Certainty != dataloss.Certain && len(t.evidence.Claims) > 0 && !t.Orphan:
		return loss{dataloss.Certain, deleting + "the claim " + t.evidence.Claims[0].Name() + ", which it owns, and its data."}
	case own.Certainty != dataloss.None:
		return loss{own.Certainty, deleting + own.What + "."}
	case dataloss.Cascades(subject):
		return loss{dataloss.Possible, deleting + "the objects that it applied, claims included."}
	}
	return loss{}
}

// lostBy says what goes because a field of the object gets its new value.
func (t *trial) lostBy(f field) loss {
	if t.Before == nil || t.After == nil || f.earlier || t.throughStatus(f) {
		return t.lostByConsumers(f)
	}
	for _, rule := range []func(field) loss{t.lostByScaling, t.lostByRelease, t.lostByReinstall, t.lostByOwner} {
		if l := rule(f); l.happens() {
			if f.described {
				l.certainty = dataloss.Possible
			}
			return l
		}
	}
	return t.lostByConsumers(f)
}

func (t *trial) lostByScaling(f field) loss {
	if !f.path.under("spec", "replicas") && !f.path.under("spec", "ordinals") {
		return loss{}
	}
	after := t.After
	if f.described {
		after = after.With(int64(0), "spec", "replicas")
	}
	gone := dataloss.OnScale(dataloss.Object{Object: t.Before}, dataloss.Object{Object: after})
	return loss{gone.Certainty, "With whenScaled: Delete, the pods that go take their claims and data with them: " + gone.What + "."}
}

// lostByRelease is for a write that lets a deletion go ahead which was held back.
func (t *trial) lostByRelease(f field) loss {
	switch {
	case f.path.under("metadata", "finalizers") && f.had && t.Before.Get("metadata", "deletionTimestamp") != nil:
		if own := t.dataRules().OnDelete(dataloss.Object{Object: t.After}); own.Certainty != dataloss.None {
			return loss{own.Certainty, "The " + t.id.Kind + " is being deleted, and the finalizer holds that back. Deleting it deletes " + own.What + "."}
		}
	case f.path.under("spec", "persistentVolumeReclaimPolicy") && t.Before.Text("status", "phase") == "Released" && (f.described || f.value == "Delete"):
		return loss{dataloss.Certain, "No claim holds this volume, so with the policy Delete it is deleted at once, with its data."}
	case f.path.under("metadata", "ownerReferences") && f.has && !f.had && t.dataRules().HoldsData(t.id.Group, t.id.Kind):
		return loss{dataloss.Possible, "The " + t.id.Kind + " and its data are deleted with the new owner, and at once if that does not exist."}
	}
	return loss{}
}

func (t *trial) lostByReinstall(f field) loss {
	if !t.id.Is(helmGroup, string(HelmRelease)) || len(f.path) < 2 || !f.path.under("spec") {
		return loss{}
	}
	var cause string
	switch key := f.path[1].Key; key {
	case "targetNamespace", "releaseName", "storageNamespace", "chart":
		cause = helmrelease.Reinstall(t.Before, t.After, helmrelease.PublishedName(t.Before, nil), helmrelease.PublishedName(t.After, nil))
		if f.described && key != "chart" {
			cause = key
		}
	case "suspend":
		if installed := asInstalled(t.Before); installed != nil && !t.After.Bool("spec", "suspend") {
			cause = helmrelease.Reinstall(installed, t.After, "", "")
		}
	}
	if cause == "" {
		return loss{}
	}
	l := loss{dataloss.Possible, "This changes what Helm knows the release by, so helm-controller uninstalls it and installs a new one. That deletes its objects, claims included."}
	if slices.ContainsFunc(inventoryOf(t.Before), func(id manifest.ID) bool { return t.dataRules().HoldsData(id.Group, id.Kind) }) {
		l.certainty = dataloss.Certain
	}
	return l
}

// asInstalled returns a HelmRelease with the name and namespaces of the release that it last made, or nil.
func asInstalled(release manifest.Object) manifest.Object {
	history := release.Maps("status", "history")
	if len(history) == 0 {
		return nil
	}
	return release.With(map[string]any{
		"releaseName": history[0].Text("name"), "targetNamespace": history[0].Text("namespace"), "storageNamespace": release.Text("status", "storageNamespace"),
	}, "spec")
}

// lostByOwner is for a write to an owner, which then applies something else and deletes the rest.
func (t *trial) lostByOwner(f field) loss {
	switch {
	case decidesOutput(t.After, f.path), startsPruning(t.After, f):
		return t.lostWithOutput(t.After, "This field decides what the "+t.id.Kind+" applies.")
	case t.id.Is(kustomizeGroup, string(Kustomization)) && f.path.under("spec", "force") && f.value != false && f.has && Idle(t.Before):
		if id, ok := t.atRisk(t.Before); ok {
			return loss{dataloss.Possible, "With force, Flux deletes each object that it fails to update, and the Kustomization holds " + id.String() + "."}
		}
	}
	return loss{}
}

// lostByConsumers is for a write to a source, or to values or variables, that owners read.
func (t *trial) lostByConsumers(f field) loss {
	if f.earlier || !isInput(t.id, f.path) {
		return loss{}
	}
	return t.lostByAnyConsumer()
}

func (t *trial) lostByAnyConsumer() loss {
	for _, consumer := range t.evidence.Consumers {
		if l := t.lostWithOutput(consumer, consumer.Ref().String()+" reads this object."); l.happens() {
			return l
		}
	}
	return loss{}
}

// lostWithOutput says what is at risk when an owner's output changes in a way that is not rendered here.
func (t *trial) lostWithOutput(owner manifest.Object, cause string) loss {
	if !prunes(owner) {
		return loss{}
	}
	const consequence = " What it no longer applies is deleted, and it holds "
	if id, ok := t.atRisk(owner); ok {
		return loss{dataloss.Possible, cause + consequence + id.String() + "."}
	}
	if owner.Map("status", "inventory") == nil && len(owner.List("status", "history")) > 0 && owner.Kind() == string(HelmRelease) {
		return loss{dataloss.Possible, cause + consequence + "objects that its status does not list."}
	}
	return loss{}
}

// atRisk finds an object in an owner's inventory whose deletion can destroy data.
func (t *trial) atRisk(owner manifest.Object) (manifest.ID, bool) {
	found := t.risks.Get(owner.ID(), func() manifest.ID {
		for _, id := range inventoryOf(owner) {
			if MayHoldData(id, t.evidence.DataKinds) {
				return id
			}
		}
		return manifest.ID{}
	})
	return found, found != manifest.ID{}
}

// MayHoldData reports whether deleting an object can destroy data, as far as its identity
// tells. dataKinds are further kinds that hold data, as in [Evidence].
func MayHoldData(id manifest.ID, dataKinds []string) bool {
	rules, bare := dataloss.Rules{Kinds: dataKinds}, manifest.Object{"apiVersion": id.Group + "/", "kind": id.Kind}
	return rules.HoldsData(id.Group, id.Kind) || isOwner(id) || id.Is("apps", "StatefulSet") ||
		rules.OnDelete(dataloss.Object{Object: bare}).Certainty != dataloss.None
}

// lostByOutcome says what goes because of what the owner does about a field.
func (t *trial) lostByOutcome(f field, r Result) loss {
	switch r.Outcome {
	case DestroysObject:
		return t.lostWith(t.After)
	case BlocksOwner:
		if t.owner.Refusal != "" && t.owner.Kind == HelmRelease && helmrelease.UninstallsOnFailure(t.owner.Object, false) {
			return loss{dataloss.Possible, "When an upgrade fails, the HelmRelease's remediation uninstalls the release, claims included."}
		}
	case Undone, UndoneLater:
		if f.path.under("spec", "replicas") && t.Before != nil {
			gone := dataloss.OnScale(dataloss.Object{Object: t.After}, dataloss.Object{Object: t.Before})
			return loss{min(gone.Certainty, dataloss.Possible), "With whenScaled: Delete, scaling back deletes the new pods' claims: " + gone.What + "."}
		}
	case Stays, Unknown:
	}
	return loss{}
}

// withLosses adds to each field's result the data that goes because of it.
func (t *trial) withLosses(results []Result) []Result {
	for i, f := range t.fields {
		l := t.lostBy(f)
		if !l.happens() {
			l = t.lostByOutcome(f, results[i])
		}
		results[i] = results[i].losing(l)
	}
	return results
}

// ownLoss gives the worst loss that the change causes by itself, and so would cause in the source too.
func (t *trial) ownLoss() dataloss.Certainty {
	var worst dataloss.Certainty
	if t.After == nil || slices.ContainsFunc(t.Described, func(w Write) bool { return w.Scope == ScopeDelete }) {
		worst = t.lostByDeletion().certainty
	}
	for _, f := range t.fields {
		worst = max(worst, t.lostBy(f).certainty)
	}
	return worst
}

func (t *trial) lostByDeletion() loss {
	if l := t.lostWith(t.Before); l.happens() {
		l.reason += " If it is created again, it comes back empty."
		return l
	}
	return t.lostByAnyConsumer()
}
