package guard

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/keelson/keelson/pkg/manifest"
)

const skipAnnotation = "argocd.argoproj.io/skip-reconcile"

// healed gives the result of a write that makes the object OutOfSync, and that a sync undoes.
func (a *application) healed(reason string) Result {
	h := a.hold()
	if h == nil {
		if gap, ok := a.owner.gap(NeedProject); ok {
			return unknown(reason + " A sync would start by itself, but a sync window may hold it back. " + gap.String())
		}
		if automation(a.owner.Object).Bool("selfHeal") {
			reason += " Self-heal is on."
		} else {
			reason += " Self-heal is off, but the newest commit has had no sync yet, so any drift starts one."
		}
	}
	return h.delay(reason, a.nextHeal())
}

// hold says why the Application does not heal itself.
func (a *application) hold() *hold {
	app := a.owner.Object
	automated := automation(app)
	switch {
	case app.Get("spec", "syncPolicy", "automated", "enabled") == false && app.Bool("spec", "syncPolicy", "automated", "selfHeal"):
		return a.pauseHold("Automated sync is paused", "at the next sync, or when it is resumed", "spec", "syncPolicy", "automated", "enabled")
	case automated == nil:
		return &hold{reason: "Automated sync is off.", until: "at the next manual sync"}
	case !automated.Bool("selfHeal") && !commitUnsynced(app):
		return &hold{reason: "Self-heal is off.", until: "at the next sync, which any new commit starts"}
	case skips(app):
		return a.pauseHold("The Application is marked skip-reconcile", "when the mark is removed", "metadata", "annotations", skipAnnotation)
	case skips(a.owner.Cluster):
		return &hold{reason: "The destination cluster is marked skip-reconcile.", until: "when the mark is removed"}
	case condition(app, "ComparisonError") != nil || condition(app, "InvalidSpecError") != nil:
		return &hold{reason: "The Application's source does not render.", until: "when the source is repaired"}
	case condition(app, "SyncError") != nil || lastSyncFailed(app):
		return &hold{reason: "The last sync of this revision failed, which stops self-heal.", until: "at the next manual sync or commit"}
	case app.Get("metadata", "deletionTimestamp") != nil:
		return &hold{reason: "The Application is being deleted, and may take this object with it.", until: "when the deletion goes through"}
	case app.Map("operation") != nil:
		return &hold{reason: "Another operation is running.", until: "when that operation ends"}
	}
	if why := closedWindow(a.owner.Projects, app, a.evidence.Now); why != "" {
		return &hold{reason: why, until: "when the sync windows next allow a sync"}
	}
	return nil
}

func skips(object manifest.Object) bool {
	skip, _ := strconv.ParseBool(object.Annotation(skipAnnotation))
	return skip
}

// syncedNewest reports whether the last sync was of the revision that the Application now compares with.
func syncedNewest(app manifest.Object) bool {
	result, sync := app.Map("status", "operationState", "syncResult"), app.Map("status", "sync")
	return result.Text("revision") == sync.Text("revision") && equal(result.Get("revisions"), sync.Get("revisions"))
}

// commitUnsynced reports whether a commit came that changed nothing in the Application, and so started no sync.
// Where manifest-generate-paths is set, Argo CD does not count such a commit.
func commitUnsynced(app manifest.Object) bool {
	return app.Map("status", "operationState", "syncResult") != nil && !syncedNewest(app) &&
		app.Annotation("argocd.argoproj.io/manifest-generate-paths") == ""
}

func lastSyncFailed(app manifest.Object) bool {
	phase := app.Text("status", "operationState", "phase")
	return (phase == "Failed" || phase == "Error") && syncedNewest(app)
}

// nextHeal mirrors self-heal's back-off: 2 s, tripled for each attempt, and at most 5 minutes.
func (a *application) nextHeal() string {
	if a.id.Kind == "CustomResourceDefinition" {
		return "at the next periodic refresh, within about 3 minutes"
	}
	state := a.owner.Object.Map("status", "operationState")
	if attempts, _ := state.Get("operation", "sync", "autoHealAttemptsCount").(int64); attempts > 0 {
		backoff := time.Duration(min(2*math.Pow(3, float64(attempts-1)), 300)) * time.Second
		if left := timeAt(state, "finishedAt").Add(backoff).Sub(a.evidence.Now); left > 5*time.Second && left <= backoff {
			return "after self-heal's back-off, in about " + left.Round(time.Second).String()
		}
	}
	return "within seconds"
}

// closedWindow says why the projects' sync windows allow no automated sync now, or returns "".
func closedWindow(projects []manifest.Object, app manifest.Object, now time.Time) string {
	var open, shut bool
	for _, project := range projects {
		for _, window := range project.Maps("spec", "syncWindows") {
			if !windowMatches(window, app) {
				continue
			}
			active, err := windowActive(window, now)
			switch kind := window.Text("kind"); {
			case err != nil:
				return "A sync window of AppProject " + project.Name() + " cannot be read, which blocks syncs."
			case kind == "deny" && active:
				return "A deny window of AppProject " + project.Name() + " is active."
			case kind == "allow":
				open, shut = open || active, shut || !active
			}
		}
	}
	if shut && !open {
		return "No allow window of the AppProject is open."
	}
	return ""
}

func windowMatches(window, app manifest.Object) bool {
	destination := app.Map("spec", "destination")
	var matches []bool
	for list, names := range map[string][]string{
		"applications": {app.Name()},
		"namespaces":   {destination.Text("namespace")},
		"clusters":     slices.DeleteFunc([]string{destination.Text("name"), destination.Text("server")}, func(s string) bool { return s == "" }),
	} {
		if patterns := window.Texts(list); len(patterns) > 0 {
			matches = append(matches, matchesAnyGlob(patterns, names...))
		}
	}
	return slices.Contains(matches, true) && (!window.Bool("andOperator") || !slices.Contains(matches, false))
}

func windowActive(window manifest.Object, now time.Time) (bool, error) {
	schedule, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(window.Text("schedule"))
	if err != nil {
		return false, err
	}
	duration, err := time.ParseDuration(window.Text("duration"))
	if err != nil {
		return false, err
	}
	zone, _ := time.LoadLocation(window.Text("timeZone")) // Argo CD falls back to UTC too
	start := schedule.Next(now.In(cmp.Or(zone, time.UTC)).Add(-duration))
	return !start.IsZero() && !start.After(now), nil
}
