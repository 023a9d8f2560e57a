package helm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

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

// Identity is what Helm knows a release by. If any of it changes,
// helm-controller uninstalls the release and installs a new one.
type Identity struct {
	Name, Namespace, StorageNamespace string
}

// IdentityOf reads a HelmRelease.
func IdentityOf(helmRelease manifest.Object) Identity {
	const longest, kept = 53, 40
	spec, name := helmRelease.Map("spec"), helmRelease.Name()
	if target := spec.Text("targetNamespace"); target != "" {
		name = target + "-" + name
	}
	if name = cmp.Or(spec.Text("releaseName"), name); len(name) > longest {
		name = fmt.Sprintf("%s-%.6x", name[:kept], sha256.Sum256([]byte(name)))
	}
	own := helmRelease.Namespace()
	return Identity{name, cmp.Or(spec.Text("targetNamespace"), own), cmp.Or(spec.Text("storageNamespace"), own)}
}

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
	// BeforeFlux29 keeps hooks from the post-renderers, unless the HelmRelease says otherwise.
	BeforeFlux29 bool
	// SkipSchema turns off the check of Values against the chart's schema.
	SkipSchema bool
}

// The values of spec.postRenderStrategy.
const (
	combined = "combined"
	separate = "separate"
	noHooks  = "nohooks"
)

func (r Release) spec() manifest.Object { return r.Object.Map("spec") }

func (r Release) strategy() string {
	if r.BeforeFlux29 {
		return cmp.Or(r.spec().Text("postRenderStrategy"), noHooks)
	}
	return cmp.Or(r.spec().Text("postRenderStrategy"), combined)
}

func (r Release) checksSchema() bool {
	return !r.SkipSchema && !r.spec().Bool("install", "disableSchemaValidation")
}

func (r Release) appliesCRDs() bool { return r.spec().Text("install", "crds") != "Skip" }

// hookEvents says of each event whether its hooks run.
func (r Release) hookEvents() map[string]any {
	events := map[string]any{"test": r.spec().Bool("test", "enable"), "test-success": r.spec().Bool("test", "enable")}
	for event, action := range map[string]string{"install": "install", "upgrade": "upgrade", "rollback": "rollback", "delete": "uninstall"} {
		runs := !r.spec().Bool(action, "disableHooks")
		events["pre-"+event], events["post-"+event] = runs, runs
	}
	return events
}

// runsHook reads the annotation helm.sh/hook. Helm drops a hook that names an unknown event.
func runsHook(annotation string, events map[string]any) bool {
	var runs []any
	for event := range strings.SplitSeq(annotation, ",") {
		runs = append(runs, events[strings.ToLower(strings.TrimSpace(event))])
	}
	return slices.Contains(runs, true) && !slices.Contains(runs, nil)
}

// key covers all that the output depends on, but for the cluster's APIs.
func (r Release) key() manifest.Digest {
	id, spec := IdentityOf(r.Object), r.spec()
	return manifest.Sum(r.Chart.digest, r.Values, int64(r.Kubernetes), id.Name, id.Namespace, r.Object.Name(), r.Object.Namespace(),
		spec["postRenderers"], spec["commonMetadata"], r.strategy(), r.checksSchema(), r.appliesCRDs(), r.hookEvents())
}
