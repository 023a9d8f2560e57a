package guard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/pkg/manifest"
)

// TrackingAnnotation is where Argo CD names an object's Application.
const TrackingAnnotation = "argocd.argoproj.io/tracking-id"

// application mirrors Argo CD's application controller. It asks three things:
// does a sync undo the write, does the write make the object OutOfSync, and may
// automation run?
type application struct {
	*trial
	settings ArgoSettings
	// status is the object's entry in status.resources.
	status         manifest.Object
	replace, force bool
	ignore         argoRules
	// rewritten is the last-applied annotation after the write.
	rewritten manifest.Object
}

func newApplication(t *trial) *application {
	a := &application{trial: t, settings: ArgoSettings(t.owner.Settings), status: t.owner.resource(t.id), rewritten: lastApplied(t.After)}
	a.ignore = t.argoRules(a.ignoreRules())
	var settled time.Time
	if a.status.Text("status") == "Synced" && len(a.ignore.pointers)+len(a.ignore.before)+len(a.ignore.managers) == 0 {
		settled = timeAt(t.owner.Object, "status", "reconciledAt")
	}
	// Only a comparison that is up to date and ignores nothing shows that no declared field was removed.
	compared := a.status.Text("status") == "Synced" && !skips(t.owner.Object)
	t.declared = t.declaration(settled, func(p path) bool { return compared && !a.ignore.byPath(t, field{path: p, has: true}) })
	source := t.Object()
	if t.declared.manifest != nil {
		source = t.declared.object
	}
	// An object can turn only ServerSideApply off, and only it can turn Force on.
	a.replace = a.appOption("Replace=true") || hasOption("Replace=true", source, t.After)
	a.force = hasOption("Force=true", source, t.After)
	a.serverSide = !a.replace && !hasOption("ServerSideApply=false", source) && (a.appOption("ServerSideApply=true") || hasOption("ServerSideApply=true", source))
	if t.declared.manifest == nil && t.declared.loose && !a.replace && a.wroteLastApplied() {
		applied := lastApplied(t.Before)
		t.declared = declaration{object: applied, manifest: applied, proof: "Argo CD's last apply"}
	}
	if (t.owner.Source == nil || t.owner.Source.Object == nil) && a.status.Text("status") == "OutOfSync" {
		t.declared.doubtUnrecorded("it is OutOfSync, so the source is not what was last applied or a field of it was removed", anyField)
	} else if t.owner.MayComeToHold() {
		t.declared.doubtUnrecorded("the Application's newest revision does not render", anyField)
	}
	if id := t.Before.Annotation(TrackingAnnotation); id != "" {
		t.declared.withMark("annotations", TrackingAnnotation, id)
	}
	if key := a.settings.InstanceLabel(); key != "" && t.Before.Label(key) != "" {
		t.declared.withMark("labels", key, t.Before.Label(key))
	}
	return a
}

// wroteLastApplied reports whether the last-applied annotation is Argo CD's, and not that of a kubectl apply since.
func (a *application) wroteLastApplied() bool {
	applied := lastApplied(a.Before)
	own, others := a.splitEntries()
	if len(own)+len(others) == 0 {
		return applied.Annotation(TrackingAnnotation) != ""
	}
	annotation := path{keyStep("metadata"), keyStep("annotations"), keyStep(LastAppliedAnnotation)}
	// The server itself rewrites the annotation when kubectl applies server-side, and leaves its owner.
	rewritten := slices.ContainsFunc(others, func(e entry) bool { return e.apply && e.manager == "kubectl" })
	return applied != nil && !rewritten && slices.ContainsFunc(own, func(e entry) bool { return e.owns(annotation) })
}

// hasOption reports whether any of the objects is annotated with a sync option.
func hasOption(option string, objects ...manifest.Object) bool {
	return slices.ContainsFunc(objects, func(o manifest.Object) bool {
		return slices.Contains(syncOptions(o), option)
	})
}

func syncOptions(object manifest.Object) []string {
	return strings.Fields(strings.ReplaceAll(object.Annotation("argocd.argoproj.io/sync-options"), ",", " "))
}

// pruneOption gives the value of the first Prune option. The Application's is only the default for the object's.
func (a *application) pruneOption() string {
	for _, option := range slices.Concat(syncOptions(a.standing()), a.owner.Object.Texts("spec", "syncPolicy", "syncOptions")) {
		if value, ok := strings.CutPrefix(option, "Prune="); ok {
			return value
		}
	}
	return ""
}

// appOption reports whether the Application has a sync option.
func (a *application) appOption(option string) bool {
	return slices.Contains(a.owner.Object.Texts("spec", "syncPolicy", "syncOptions"), option)
}

func (a *application) ignoreRules() []manifest.Object {
	rules := a.settings.ignoreRules(a.id)
	for _, rule := range a.owner.Object.Maps("spec", "ignoreDifferences") {
		if matchesGlob(rule.Text("group"), a.id.Group) && matchesGlob(rule.Text("kind"), a.id.Kind) &&
			cmp.Or(rule.Text("name"), a.id.Name) == a.id.Name && cmp.Or(rule.Text("namespace"), a.id.Namespace) == a.id.Namespace {
			rules = append(rules, rule)
		}
	}
	return rules
}

// tracksAnother reports whether the object has the tracking id of another one, as a copy does.
func (a *application) tracksAnother() bool {
	_, named, ok := strings.Cut(a.Object().Annotation(TrackingAnnotation), ":")
	kind, place, _ := strings.Cut(named, ":")
	namespace, name, _ := strings.Cut(place, "/")
	return ok && a.settings.byAnnotation() &&
		(kind != a.id.Group+"/"+a.id.Kind || name != a.id.Name || a.id.Namespace != "" && namespace != a.id.Namespace)
}

func (a *application) exempt() (Result, bool) {
	object := a.Object()
	inSource := a.owner.Source != nil && a.owner.Source.Object != nil
	installation := a.settings.text("installationID")
	gap, noSettings := a.owner.gap(NeedSettings)
	switch state := a.status.Text("status"); {
	case a.excluded():
		return stays("argocd-cm excludes this kind, so Argo CD neither watches nor applies it."), true
	case a.status.Bool("hook"), state == "" && inSource && isHook(a.owner.Source.Object):
		return later("The object is a hook, which is never compared, and which a full sync creates anew.", "at the next sync that runs hooks"), true
	case state == "OutOfSync" && a.status.Bool("requiresPruning") && !inSource:
		return a.pruned("The object is no longer in the source"), true
	case state != "" || inSource:
		return Result{}, false
	case noSettings:
		return unknown("The Application does not compare this object, and how Argo CD tracks objects is not known. " + gap.String()), true
	case a.tracksAnother():
		return stays("The tracking id names another object, so Argo CD neither reverts nor prunes this one."), true
	case installation != "" && object.Annotation("argocd.argoproj.io/installation-id") != installation:
		return unknown("The object's installation id is not that of this Argo CD, so another may manage it."), true
	case a.Before == nil && (a.settings.byAnnotation() && object.Annotation(TrackingAnnotation) == ""):
		return stays("The new object has no tracking id, so Argo CD leaves it alone."), true
	case a.Before == nil:
		return a.pruned("The new object is tracked but not in the source"), true
	}
	return unknown("The object names the Application, but the Application's status does not list it."), true
}

// excluded goes by the Application's own warning too, for the exclusions that a stock argocd-cm has.
func (a *application) excluded() bool {
	return a.settings.excludes(a.id, a.owner.Object.Text("spec", "destination", "server")) ||
		a.status == nil && slices.ContainsFunc(a.owner.Object.Maps("status", "conditions"), func(c manifest.Object) bool {
			return c.Text("type") == "ExcludedResourceWarning" && strings.Contains(c.Text("message"), " "+a.id.Group+"/"+a.id.Kind+" "+a.id.Name+" ")
		})
}

func isHook(object manifest.Object) bool {
	hook := cmp.Or(object.Annotation("argocd.argoproj.io/hook"), object.Annotation("helm.sh/hook"))
	return hook != "" && hook != "Skip" && hook != "crd-install"
}

// pruned judges an object that is tracked but not in the source.
func (a *application) pruned(state string) Result {
	switch {
	case a.After == nil:
		return stays(state + ", so nothing creates it again.")
	case a.pruneOption() == "false" || !automation(a.owner.Object).Bool("prune"):
		return stays(state + ", and Argo CD does not prune it by itself. A sync with pruning would delete it.")
	case a.pruneOption() == "confirm":
		return later(state+", so Argo CD deletes it.", "when someone confirms the pruning").losing(a.lostWith(a.After))
	}
	return a.healed(state + ", so Argo CD deletes it.").losing(a.lostWith(a.After))
}

func (a *application) deleted() Result {
	return a.healed("The source has this object, so Argo CD creates it again.")
}

// effect is what one field means to Argo CD.
type effect struct {
	// seen is set if the field makes the object OutOfSync, and reset if applying the object undoes it.
	seen, reset bool
	reason      string
}

func (a *application) written(fields []field) []Result {
	effects := make([]effect, len(fields))
	outOfSync := a.status.Text("status") == "OutOfSync"
	for i, f := range fields {
		effects[i] = a.effect(f)
		outOfSync = outOfSync || effects[i].seen
	}
	healed := a.healed("")
	results := make([]Result, len(fields))
	for i, e := range effects {
		switch {
		case !outOfSync && e.reset && a.appOption("ApplyOutOfSyncOnly=true"):
			results[i] = stays(e.reason + " With ApplyOutOfSyncOnly, syncs skip the object for as long as it is Synced.")
		case outOfSync && e.reset && a.replace && a.force:
			results[i] = destroys(e.reason+" With Replace=true and Force=true, a sync deletes the object first.", a.hold().when(a.nextHeal()))
		case a.owner.Refusal != "" && a.force:
			results[i] = destroys(a.refusal("With Force=true, Argo CD then deletes the object."), "at the next sync")
		case a.owner.Refusal != "":
			results[i] = blocks(a.refusal("Syncs fail, and self-heal stops, until the source matches."), "at the next sync")
		case !e.reset:
			results[i] = stays(e.reason)
		case !outOfSync:
			results[i] = later(e.reason+" The object still counts as Synced.", "at the next full sync, or when another of its fields drifts")
		default:
			results[i] = healed
			if !e.seen {
				e.reason += " Another field makes the object OutOfSync, and it is applied whole."
			}
			results[i].Reason = e.reason + healed.Reason
		}
		if gap, ok := a.owner.gap(NeedSettings); ok && results[i].Outcome != Stays {
			results[i] = unknown(e.reason + " But argocd-cm may ignore it. " + gap.String())
		}
	}
	return results
}

func (a *application) unit(f field) path {
	if a.serverSide {
		return f.path.serverUnit()
	}
	return a.clientUnit(f.path)
}

func (a *application) effect(f field) effect {
	unit := a.unit(f)
	claim := a.claim(f, unit)
	e := a.unignored(f, unit, claim)
	if !e.reset {
		return e
	}
	_, remains := unit.in(a.After)
	// A manager's rule covers what that manager changed, which a removal is not.
	byManager := claim == differs && (remains || f.described) && slices.Contains(a.ignore.managers, a.Manager)
	respect := a.appOption("RespectIgnoreDifferences=true")
	switch ignored := byManager || a.ignore.byPath(a.trial, f); {
	case ignored && respect:
		return effect{reason: "An ignore rule covers this field, and with RespectIgnoreDifferences syncs keep it too."}
	case ignored:
		return effect{reset: true, reason: e.reason + " An ignore rule hides it from self-heal, but without RespectIgnoreDifferences not from a sync."}
	case respect && a.frozen(f):
		return effect{seen: e.seen, reason: "An ignore rule reaches into this list, so with RespectIgnoreDifferences a sync keeps all of it. The Application stays OutOfSync."}
	case f.path.under("status") && a.settings.ignoresStatus(a.id):
		e.seen = false
	}
	return e
}

// frozen reports whether the field is in a list that syncs copy whole from the live object, to keep an ignored part.
func (a *application) frozen(f field) bool {
	list := f.path.clientList(a.top.custom)
	entries, _ := list.in(a.After)
	prefix := pointerTo(list.at(a.After))
	return len(list) < len(f.path) && slices.ContainsFunc(slices.Concat(a.ignore.pointers, a.ignore.after), func(p pointer) bool {
		return len(p) > len(prefix) && prefix.covers(p) && p[len(prefix):].existsIn(entries)
	})
}

// unignored gives a field's effect as if there were no ignore rules.
func (a *application) unignored(f field, unit path, claim claim) effect {
	_, inLastApplied := unit.in(a.rewritten)
	_, remains := unit.in(a.After)
	switch {
	case claim == agrees:
		return effect{reason: a.agreed().Reason}
	case claim == differs:
		// The client-side comparison drops live keys that a custom resource's declared list entries lack.
		addedKey := a.top.custom && !a.serverSide && len(unit) < len(f.path) && f.has && a.lacksKey(f.path)
		return effect{seen: !addedKey, reset: true, reason: a.saysDeclared(f, unit)}
	case !f.has && !remains:
	case !a.serverSide && inLastApplied:
		return effect{seen: true, reset: true, reason: a.saysUndeclared() + ", but kubectl apply puts it in the last-applied annotation, so Argo CD takes it for its own and removes it."}
	case !a.serverSide && !a.replace && a.nulled(f):
		return effect{seen: a.top.custom, reset: true, reason: a.saysNulled()}
	case a.replace:
		return effect{reset: true, reason: a.saysUndeclared() + ", but Replace=true replaces the whole object."}
	case a.serverSide && a.takenOver(f, func(manager string) bool { return manager == a.migratedManager() }) != "":
		return effect{reset: true, reason: a.saysUndeclared() + ", but a server-side sync takes over and removes the fields of " + a.migratedManager() + "."}
	}
	return effect{reason: a.saysUndeclared() + ", so Argo CD leaves it alone."}
}

// lacksKey reports whether the first step of a path that is not declared is a key, and not a list entry.
func (a *application) lacksKey(p path) bool {
	for i := range p {
		if _, ok := p[:i+1].in(a.declared.object); !ok {
			return !p[i].InList
		}
	}
	return false
}

// migratedManager names the field manager whose fields a server-side sync takes over.
func (a *application) migratedManager() string {
	if a.appOption("ClientSideApplyMigration=false") {
		return ""
	}
	return cmp.Or(a.owner.Object.Annotation("argocd.argoproj.io/client-side-apply-migration-manager"), "kubectl-client-side-apply")
}

func (a *application) reapplied() []manifest.Object {
	declared, resets := a.declared.object, false
	for _, f := range a.fields[:a.changed] {
		if a.effect(f).reset {
			resets = true
		} else if unit := a.unit(f); a.claim(f, unit) == differs {
			kept, _ := unit.in(a.After)
			declared = unit.put(declared, kept)
		}
	}
	// A replace leaves nothing of the write to clash with, and only a server can tell what it would keep.
	if !resets || a.replace {
		return nil
	}
	return []manifest.Object{a.applied(declared, !a.serverSide)}
}
