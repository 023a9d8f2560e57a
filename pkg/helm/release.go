package helm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// Group is the API group of a HelmRelease.
const Group = "helm.toolkit.fluxcd.io"

// The labels by which helm-controller marks what a HelmRelease applied.
const (
	NameLabel      = Group + "/name"
	NamespaceLabel = Group + "/namespace"
)

// Release is all that goes into one render.
type Release struct {
	// Object is the HelmRelease. Its chart and values fields are not read.
	Object manifest.Object
	Chart  *Chart
	// Values come from [MergeValues].
	Values manifest.Object
	// Kubernetes is the newest known minor if it is zero.
	Kubernetes schema.Minor
	// APIs is what the cluster serves beyond Kubernetes itself. It may be nil.
	APIs APIs
	// Lookup answers the template function of that name, with nil for an object that is not
	// there. An empty name asks for a list under the key items. If it is nil, the cluster is empty.
	Lookup func(apiVersion, kind, namespace, name string) map[string]any
	// Upgrade renders the second revision of the release, by spec.upgrade, and not its install.
	Upgrade bool
	// Helm3Defaults is helm-controller's feature gate UseHelm3Defaults.
	Helm3Defaults bool
	// BeforeFlux29 keeps hooks from the post-renderers, unless the HelmRelease says otherwise.
	BeforeFlux29 bool
	// SkipSchema turns off the check of Values against the chart's schema.
	SkipSchema bool
}

// postRenderStrategy says what goes through the post-renderers.
type postRenderStrategy string

// The values of spec.postRenderStrategy, and one for the files of crds/.
const (
	combined        postRenderStrategy = "combined"
	separate        postRenderStrategy = "separate"
	noHooks         postRenderStrategy = "nohooks"
	notPostRendered postRenderStrategy = ""
)

func (r Release) spec() manifest.Object { return r.Object.Map("spec") }

func (r Release) strategy() postRenderStrategy {
	chosen := postRenderStrategy(r.spec().Text("postRenderStrategy"))
	if r.BeforeFlux29 || r.Helm3Defaults {
		return cmp.Or(chosen, noHooks)
	}
	return cmp.Or(chosen, combined)
}

// action is spec.install or spec.upgrade.
func (r Release) action() manifest.Object {
	if r.Upgrade {
		return r.spec().Map("upgrade")
	}
	return r.spec().Map("install")
}

func (r Release) checksSchema() bool {
	return !r.SkipSchema && !r.action().Bool("disableSchemaValidation")
}

// appliesCRDs follows the controller, whose default is Create for an upgrade too, though its API says Skip.
func (r Release) appliesCRDs() bool { return r.action().Text("crds") != "Skip" }

// hookEvents says of each event whether its hooks run.
func (r Release) hookEvents() map[string]any {
	events := map[string]any{"test": r.spec().Bool("test", "enable"), "test-success": r.spec().Bool("test", "enable")}
	for event, action := range map[string]string{"install": "install", "upgrade": "upgrade", "rollback": "rollback", "delete": "uninstall"} {
		runs := !r.spec().Bool(action, "disableHooks")
		events["pre-"+event], events["post-"+event] = runs, runs
	}
	return events
}

// runsHook says for each event that a hook names whether it runs, or nil for an unknown one.
func runsHook(hook manifest.Object, events map[string]any) (runs []any) {
	for event := range strings.SplitSeq(hook.Annotation(hookAnnotation), ",") {
		runs = append(runs, events[strings.ToLower(strings.TrimSpace(event))])
	}
	return runs
}

// knowsEvents reports whether Helm knows all of a hook's events. It drops any other hook.
func knowsEvents(hook manifest.Object) bool {
	return !slices.Contains(runsHook(hook, Release{}.hookEvents()), nil)
}

// key covers all that the output depends on, but for the cluster's answers.
func (r Release) key() manifest.Digest {
	id, spec := helmrelease.IdentityOf(r.Object), r.spec()
	return manifest.Sum(r.Chart.digest, r.Values, int64(r.Kubernetes), id.Name, id.Namespace, r.Object.Name(), r.Object.Namespace(),
		spec["postRenderers"], spec["commonMetadata"], r.Upgrade, string(r.strategy()), r.checksSchema(), r.appliesCRDs(), r.hookEvents())
}
