//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/plan"
)

// TestPlanPredicts deploys a scenario's base, then its head. The object named by
// "live: OBJECT[=NAME IN THE PLAN]" must be lost exactly if the plan says so, and the owner
// named by "outcome:" must fail exactly if the plan has an error. A race has neither line.
func TestPlanPredicts(t *testing.T) {
	t.Parallel()
	for name, file := range scenario.Files(t, "../../pkg/plan/testdata/scenarios") {
		if expect := scenario.Read(t, file, "trial").Expect; expect["live"] == nil && expect["outcome"] == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := testenv.SharedLab(t)
			namespace := lab.Namespace(t)
			s := scenario.Read(t, file, namespace)
			p := planScenario(t, s)
			for _, files := range []map[string]string{s.First, s.Base} {
				if files != nil {
					lab.Publish(t, namespace, namespace, files)
					lab.Apply(t, files[scenario.SyncFile])
					settleScenario(t, lab, namespace, files)
				}
			}
			for _, claim := range s.Expect["bound"] {
				lab.Wait(t, scenarioRef(claim, namespace), func(o manifest.Object) bool { return o.Text("status", "phase") == "Bound" })
			}
			var checks []func()
			for _, live := range s.Expect["live"] {
				checks = append(checks, watchLoss(t, lab, namespace, live, p))
			}
			for _, owner := range s.Expect["outcome"] {
				checks = append(checks, func() {
					settleScenario(t, lab, namespace, nil)
					if ready := testenv.Ready(lab.Get(t, scenarioRef(owner, namespace))); (ready.Text("status") == "True") != (p.Summary.Errors == 0) {
						t.Errorf("%s is %v, and the plan found %+v", owner, ready, p.Findings)
					}
				})
			}

			lab.Publish(t, namespace, namespace, s.Head)
			if chart := chartOf(s.Head); chart["Chart.yaml"] != chartOf(s.Base)["Chart.yaml"] {
				lab.PublishChart(t, namespace, namespace+"-db", chart)
			}
			for _, check := range checks {
				check()
			}
		})
	}
}

func scenarioRef(object, namespace string) manifest.Ref {
	parts := strings.Split(object, "/")
	apiVersions := map[string]string{
		"Store": namespace + ".example.com/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
		"HelmRelease": testenv.HelmRelease("", "").APIVersion, "Kustomization": testenv.Kustomization("", "").APIVersion,
	}
	ref := manifest.Ref{APIVersion: cmp.Or(apiVersions[parts[0]], "v1"), Kind: parts[0], Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		ref.Namespace = parts[1]
	}
	return ref
}

// watchLoss notes a live object, and returns the check to run once the head is published.
func watchLoss(t *testing.T, lab *testenv.Lab, namespace, expectation string, p plan.Plan) func() {
	t.Helper()
	live, planned, _ := strings.Cut(expectation, "=")
	lost := slices.ContainsFunc(p.Findings, func(f finding.Finding) bool {
		return (f.Code == plan.DataLoss || f.Code == plan.PossibleLoss || f.Code == plan.Cascade) && f.Object.String() == cmp.Or(planned, live)
	})
	ref := scenarioRef(live, namespace)
	uid := lab.Wait(t, ref, func(o manifest.Object) bool { return o != nil }).Text("metadata", "uid")
	gone := func(o manifest.Object) bool {
		return o.Text("metadata", "uid") != uid || o.Text("metadata", "deletionTimestamp") != ""
	}
	return func() {
		if lost {
			lab.Wait(t, ref, gone)
			return
		}
		settleScenario(t, lab, namespace, nil)
		if gone(lab.Get(t, ref)) {
			t.Errorf("%s is lost, and the plan did not say so", live)
		}
	}
}

func chartOf(files testenv.Files) testenv.Files {
	chart := testenv.Files{}
	for name, text := range files {
		if inChart, ok := strings.CutPrefix(name, "chart/"); ok {
			chart[inChart] = text
		}
	}
	return chart
}

// settleScenario returns once every owner in the namespace has acted on the last revision, or is gone.
// Given a revision's files, it stands in for source-controller and publishes their chart.
func settleScenario(t *testing.T, lab *testenv.Lab, namespace string, files testenv.Files) {
	t.Helper()
	lab.MustReconcile(t, testenv.Kustomization(namespace, namespace))
	for _, ref := range []manifest.Ref{
		testenv.Kustomization(namespace, "one"), testenv.Kustomization(namespace, "two"),
		testenv.Kustomization(namespace, "db"), testenv.Kustomization(namespace, "store"), testenv.HelmRelease(namespace, "db"),
	} {
		switch owner := lab.Get(t, ref); {
		case owner == nil:
		case owner.Text("metadata", "deletionTimestamp") != "":
			lab.WaitGone(t, ref)
		case ref.Kind == "HelmRelease" && files != nil:
			lab.Wait(t, manifest.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "HelmChart", Namespace: namespace, Name: namespace + "-db"},
				func(o manifest.Object) bool { return o != nil })
			lab.PublishChart(t, namespace, namespace+"-db", chartOf(files))
			lab.WaitReady(t, ref)
		case owner.Bool("spec", "suspend"):
		default:
			lab.Reconcile(t, ref)
		}
	}
	if files != nil {
		return
	}
	// What the garbage collector would take along, it has queued by the time that it takes this.
	parent := lab.Apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: parent, namespace: "+namespace+"}}")[0]
	child := lab.Apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: child, namespace: "+namespace+
		", ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: "+parent.Text("metadata", "uid")+"}]}}")[0]
	lab.Delete(t, parent.Ref())
	lab.WaitGone(t, child.Ref())
}

// planScenario commits the base to a new repository, and plans the head as its working tree.
func planScenario(t *testing.T, s scenario.Scenario) plan.Plan {
	t.Helper()
	dir := t.TempDir()
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	write := func(files map[string]string) {
		for name, text := range files {
			file := filepath.Join(dir, name)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	git("init", "-q")
	write(s.Base)
	git("add", ".")
	git("commit", "-qm", "base")
	git("rm", "-qr", ".")
	write(s.Head)
	git("add", ".")
	var p plan.Plan
	got := keelson(t, dir, "plan", "--base", "HEAD", "--data-kind", "Store", "-o", "json")
	if err := json.Unmarshal([]byte(got.stdout), &p); err != nil {
		t.Fatalf("%v: %+v", err, got)
	}
	return p
}
