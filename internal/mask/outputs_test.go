package mask_test

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/internal/server/board"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/checkout"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/plan"
)

// The secret of the base and that of the head. No file but the one with the secret has any piece of them.
const alpha, bravo = "Qz7vexKwyj4Tn", "Hm3pluGdof8Rb"

// commit is two revisions of a repository.
type commit struct {
	base, head testenv.Files
	opts       fleet.Options
}

// newCommit changes the secret in some files. CANARY stands for it, and CANARY64 for it in base64.
func newCommit(files ...testenv.Files) commit {
	c := commit{base: testenv.Files{}, head: testenv.Files{}}
	for secret, revision := range map[string]testenv.Files{alpha: c.base, bravo: c.head} {
		fill := strings.NewReplacer("CANARY64", encode(secret), "CANARY", secret, "canary", strings.ToLower(secret))
		for _, some := range files {
			for name, text := range some {
				revision[name] = fill.Replace(text)
			}
		}
	}
	return c
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c commit) plan(ctx context.Context, opts plan.Options) *plan.Plan {
	return must(plan.Make(ctx, must(fleet.OpenRevisions(scenario.Tree(c.base), scenario.Tree(c.head), c.opts)), opts))
}

// outputs gives what check and plan print in every format, and all that the page's API answers.
func (c commit) outputs(t *testing.T) map[string]string {
	t.Helper()
	checked := must(must(fleet.Open(scenario.Tree(c.head), c.opts)).Check(t.Context()))
	planned, outputs := c.plan(t.Context(), plan.Options{}), map[string]string{"page": c.page(t)}
	for format := range strings.SplitSeq(report.PlanFormats(), ", ") {
		var ofCheck, ofPlan strings.Builder
		if write, err := report.For(format); err == nil {
			must(0, write(&ofCheck, checked))
		}
		must(0, must(report.ForPlan(format))(&ofPlan, planned))
		outputs["check "+format], outputs["plan "+format] = ofCheck.String(), ofPlan.String()
	}
	return outputs
}

func (c commit) page(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	c.head.Write(t, dir)
	flags := map[string][]string{}
	for name, value := range c.opts.Render.Variables {
		flags["var"] = append(flags["var"], name+"="+value)
	}
	b := must(board.Open(&checkout.Checkout{Dir: dir, Flags: flags}))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go b.Run(ctx)
	status := b.Status(ctx, -1)
	for status.Checked < len(status.Clusters) {
		status = b.Status(ctx, status.Version)
	}
	all := board.Window{Limit: 1000}
	answers := []any{status, b.Overview(), b.Findings(board.FindingQuery{Window: all})}
	for _, cluster := range status.Clusters {
		objects := must(b.Objects(ctx, board.ObjectQuery{Cluster: cluster, Window: all}))
		answers = append(answers, objects, must(b.Graph(ctx, cluster)))
		for _, entry := range objects.Items {
			answers = append(answers, must(b.Object(ctx, cluster, entry.ID)))
		}
		if found := must(b.Objects(ctx, board.ObjectQuery{Cluster: cluster, Search: bravo[:5], Window: all})); found.Total > 0 {
			answers = append(answers, "a search finds "+bravo)
		}
	}
	var text strings.Builder
	must(0, report.JSON(&text, answers))
	return text.String()
}

// traces lists what gives a secret away: a few characters of it, as they are or encoded.
func traces(secret string) (all []string) {
	for _, form := range []string{secret, strings.ToUpper(secret), strings.ToLower(secret), encode(secret)} {
		for i := 0; i+6 <= len(form); i++ {
			all = append(all, form[i:i+5], encode(form[i:i+6]), hex.EncodeToString([]byte(form[i:i+5])))
		}
	}
	return all
}

// leak says where some outputs have a trace, or gives nothing.
func leak(outputs map[string]string, traces []string) string {
	for name, text := range outputs {
		lower := strings.ToLower(text)
		for _, trace := range traces {
			if i := strings.Index(lower, strings.ToLower(trace)); i >= 0 {
				return fmt.Sprintf("%s shows %s: %s", name, trace, lower[max(i-200, 0):min(i+200, len(lower))])
			}
		}
	}
	return ""
}

// cluster has a Kustomization apps with more in its spec, which reads the variable p from a Secret.
func cluster(spec, secret string) testenv.Files {
	return testenv.Files{
		"clusters/prod/flux-system/gotk-sync.yaml": kustomization("flux-system", "./clusters/prod", ""),
		"clusters/prod/apps.yaml":                  kustomization("apps", "./apps", spec),
		"clusters/prod/vars.yaml":                  "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\nstringData:\n  p: " + secret + "\n",
	}
}

const fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"

func kustomization(name, path, spec string) string {
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system") +
		"spec:\n  interval: 1h\n  prune: true\n  path: " + path + "\n  sourceRef: {kind: GitRepository, name: flux-system}\n  " + spec + "\n"
}

func object(apiVersion, kind, name, namespace string) string {
	return "\n---\napiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata:\n  name: " + name + "\n  namespace: " + namespace + "\n"
}

func core(kind, name, rest string) string { return object("v1", kind, name, "default") + rest + "\n" }

func deployment(container string) string {
	return object("apps/v1", "Deployment", "web", "default") + `spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - ` + strings.ReplaceAll(container, "\n", "\n        ") + "\n"
}

// release installs a chart of one template.
func release(spec, template string, more ...string) testenv.Files {
	return testenv.Files{
		"apps/release.yaml": object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "default") +
			"spec:\n  interval: 1h\n  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n  " + spec + "\n" + strings.Join(more, ""),
		"chart/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}",
		"chart/templates/all.yaml": template,
	}
}

func resourceSet(inputs, template string) testenv.Files {
	return testenv.Files{"apps/set.yaml": object("fluxcd.controlplane.io/v1", "ResourceSet", "set", "default") +
		"spec:\n  inputs:\n  - " + inputs + "\n  resourcesTemplate: |" + strings.ReplaceAll("\n"+strings.TrimSpace(template), "\n", "\n    ") + "\n"}
}

func apps(objects ...string) testenv.Files {
	return testenv.Files{"apps/all.yaml": strings.Join(objects, "")}
}

func merged(all ...testenv.Files) testenv.Files {
	files := testenv.Files{}
	for _, some := range all {
		maps.Copy(files, some)
	}
	return files
}
