//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

const guardedObjects = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {disk: ssd}
      containers: [{name: app, image: "web:1", env: [{name: MODE, value: prod}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app: worker}}
  minReadySeconds: 0
  template:
    metadata: {labels: {app: worker}, annotations: null}
    spec: {nodeSelector: null, containers: [{name: app, image: "worker:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: prod}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {user: admin}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
`

// guardedWrite is a kubectl command, and the field by which to tell what became of it.
type guardedWrite struct {
	// owner is a Kustomization or a HelmRelease with further spec, or helm with further flags.
	// Of commands that are joined by " ; ", only the last is guarded.
	owner, command string
	// watch is the kind and name of an object, and a field of it.
	watch string
	want  guard.Outcome
}

// TestGuardPredicts asks, writes, has the owner do its work, and compares.
func TestGuardPredicts(t *testing.T) {
	t.Parallel()
	const (
		flux, drift = "Kustomization ", "HelmRelease driftDetection: {mode: enabled}"
		replicas    = "Deployment web spec.replicas"
		env         = "Deployment web spec.template.spec.containers[0].env"
		mode        = "ConfigMap settings data.mode"
		setMode     = `patch configmap settings -p {"data":{"mode":"debug"}}`
		fromField   = `patch deployment web -p {"spec":{"template":{"spec":{"containers":[{"name":"app","env":[{"name":"MODE","value":null,"valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}]}]}}}}`
		setSurge    = `patch deployment worker --field-manager=dashboard -p {"spec":{"strategy":{"rollingUpdate":{"maxSurge":3}}}}`
		surge       = "Deployment worker spec.strategy.rollingUpdate.maxSurge"
		restart     = "rollout restart deployment/worker"
		restarted   = "Deployment worker spec.template.metadata.annotations"
		fillNull    = `patch deployment worker -p {"spec":{"template":{"spec":{"nodeSelector":{"zone":"a"}}}}}`
		null        = "Deployment worker spec.template.spec.nodeSelector"
		setTarget   = `patch service web --field-manager=dashboard -p {"spec":{"ports":[{"port":80,"targetPort":81}]}}`
		target      = "Service web spec.ports[0].targetPort"
		addSelector = `patch deployment web --field-manager=dashboard -p {"spec":{"template":{"spec":{"nodeSelector":{"zone":"a"}}}}}`
	)
	for name, c := range map[string]guardedWrite{
		"scale":                      {flux, "scale deployment/web --replicas=5", replicas, guard.Undone},
		"scale undeclared":           {flux, "scale deployment/worker --replicas=5", "Deployment worker spec.replicas", guard.Stays},
		"patch undeclared":           {flux, `patch deployment worker -p {"spec":{"replicas":5}}`, "Deployment worker spec.replicas", guard.Undone},
		"edit":                       {flux, "edit configmap settings", mode, guard.Undone},
		"set image":                  {flux, "set image deployment/web app=web:2", "Deployment web spec.template.spec.containers[0].image", guard.Undone},
		"set env as another":         {flux, "set env deployment/web DEBUG=1 --field-manager=flux-client-side-apply", env, guard.Stays},
		"label":                      {flux, "label deployment/web debug=on", "Deployment web metadata.labels.debug", guard.Undone},
		"label removed":              {flux, "label deployment/web tier-", "Deployment web metadata.labels.tier", guard.Undone},
		"annotate to opt out":        {flux, "annotate configmap/settings kustomize.toolkit.fluxcd.io/reconcile=disabled", "ConfigMap settings metadata.annotations", guard.Stays},
		"apply":                      {flux, "apply -f settings.yaml", mode, guard.Undone},
		"apply server-side":          {flux, "apply --server-side --force-conflicts -f settings.yaml", mode, guard.Undone},
		"rollout restart":            {flux, "rollout restart deployment/web", "Deployment web spec.template.metadata.annotations", guard.Undone},
		"delete":                     {flux, "delete configmap settings", mode, guard.Undone},
		"create":                     {flux, "create configmap extra --from-literal=a=b", "ConfigMap extra data.a", guard.Stays},
		"atomic map":                 {flux, addSelector, "Deployment web spec.template.spec.nodeSelector", guard.Undone},
		"service type":               {flux, `patch service web -p {"spec":{"type":"NodePort"}}`, "Service web spec.type", guard.Undone},
		"ignored":                    {flux + "ignore: [{paths: [/spec/replicas]}]", "scale deployment/web --replicas=5", replicas, guard.Stays},
		"suspended":                  {flux + "suspend: true", setMode, mode, guard.UndoneLater},
		"value to valueFrom":         {flux, fromField, env, guard.BlocksOwner},
		"made immutable":             {flux, `patch configmap settings -p {"immutable":true}`, "ConfigMap settings immutable", guard.BlocksOwner},
		"forced":                     {flux + "force: true", fromField, env, guard.DestroysObject},
		"drift":                      {drift, "scale deployment/web --replicas=5", replicas, guard.Undone},
		"drift, undeclared":          {drift, "set env deployment/web DEBUG=1", env, guard.Stays},
		"drift, null":                {drift, fillNull, null, guard.UndoneLater},
		"drift, zero":                {drift, `patch deployment worker -p {"spec":{"minReadySeconds":5}}`, "Deployment worker spec.minReadySeconds", guard.UndoneLater},
		"helm, null applied whole":   {"helm ", fillNull, null, guard.BlocksOwner},
		"null that Flux drops":       {flux, fillNull + " --field-manager=dashboard", null, guard.Stays},
		"drift, filled in":           {drift, setTarget, target, guard.Undone},
		"filled in":                  {flux, setTarget, target, guard.Undone},
		"helm, not filled in":        {"helm ", setTarget, target, guard.Stays},
		"drift, delete":              {drift, "delete configmap settings", mode, guard.Undone},
		"no drift detection":         {"HelmRelease ", setMode, mode, guard.UndoneLater},
		"release blocked":            {"HelmRelease ", fromField, env, guard.BlocksOwner},
		"helm":                       {"helm ", setMode, mode, guard.BlocksOwner},
		"helm, undeclared":           {"helm ", "label configmap/settings debug=on", "ConfigMap settings metadata.labels.debug", guard.Stays},
		"the rest of a mapping":      {flux, `patch deployment worker --field-manager=dashboard -p {"spec":{"template":{"spec":{"nodeSelector":{"a":"1","b":"2"}}}}} ; patch deployment worker -p {"spec":{"template":{"spec":{"nodeSelector":{"b":null}}}}}`, null, guard.Undone},
		"in kubectl's entry":         {flux, "set env deployment/web DEBUG=1 ; set env deployment/web DEBUG=2 --field-manager=dashboard", env, guard.Undone},
		"helm, stringData":           {"helm ", `patch secret login -p {"data":{"user":"cm9vdA=="}}`, "Secret login data.user", guard.UndoneLater},
		"helm, strategy":             {"helm ", setSurge, surge, guard.Stays},
		"helm, null":                 {"helm ", restart, restarted, guard.Stays},
		"helm client-side, strategy": {"helm --server-side=false", setSurge, surge, guard.UndoneLater},
		"helm client-side, null":     {"helm --server-side=false", restart, restarted, guard.UndoneLater},
		"helm client-side, budget":   {"helm --server-side=false", `patch pdb web --type=merge -p {"spec":{"selector":{"matchLabels":{"a":"b"}}}}`, "PodDisruptionBudget web spec.selector", guard.UndoneLater},
		"helm client-side":           {"helm --server-side=false", setMode, mode, guard.UndoneLater},
		"helm client-side, map":      {"helm --server-side=false", addSelector, "Deployment web spec.template.spec.nodeSelector", guard.Stays},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

func (c guardedWrite) run(t *testing.T) {
	lab, dir := testenv.SharedLab(t), t.TempDir()
	namespace := lab.Namespace(t)
	reconcile, prompt := startOwner(t, namespace, dir, c.owner, guardedObjects, nil)
	writeGuardFile(t, dir, "settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {mode: debug}\n")
	if earlier, last, ok := strings.Cut(c.command, " ; "); ok {
		lab.Kubectl(t, strings.Fields("-n "+namespace+" "+earlier)...)
		c.command = last
	}
	watch := strings.Fields(c.watch)
	observe := func() (value any, uid string) {
		apiVersion := cmp.Or(map[string]string{"Deployment": "apps/v1", "PodDisruptionBudget": "policy/v1"}[watch[0]], "v1")
		object := lab.Get(t, manifest.Ref{APIVersion: apiVersion, Kind: watch[0], Namespace: namespace, Name: watch[1]})
		pattern, _ := manifest.ParsePattern(watch[2])
		_, _ = pattern.Set(object, func(_ manifest.Path, old any) any { value = old; return old })
		return value, object.Text("metadata", "uid")
	}
	guarded := func(flags ...string) (guard.Outcome, outcome) {
		args := append(append([]string{"guard", "-o", "json"}, flags...), "--", "kubectl", "-n", namespace)
		cmd := lab.Command(t, binary, append(args, strings.Fields(c.command)...)...)
		cmd.Env = append(cmd.Env, "KUBE_EDITOR=perl -pi -e s/prod/debug/", "PATH="+filepath.Dir(testenv.Tool(t, "kubectl"))+string(os.PathListSeparator)+os.Getenv("PATH"), "TMPDIR="+dir)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = dir, &stderr
		stdout, _ := cmd.Output()
		var verdict guard.Result
		if err := json.Unmarshal(stdout, &verdict); err != nil {
			t.Fatalf("%v\n%s", err, &stderr)
		}
		return verdict.Outcome, outcome{string(stdout), stderr.String(), cmd.ProcessState.ExitCode()}
	}

	original, uid := observe()
	attempts := [][]string{{"--dry-run"}}
	if c.want != guard.Stays {
		attempts = append(attempts, nil) // with no terminal and no --yes, it is refused
	}
	for _, flags := range attempts {
		predicted, got := guarded(flags...)
		if now, _ := observe(); predicted != c.want || got.exit != len(attempts)-1 || !reflect.DeepEqual(now, original) {
			t.Fatalf("with %v, predicted %s, want %s; the field went from %v to %v\n%+v", flags, predicted, c.want, original, now, got)
		}
	}
	predicted, got := guarded("--yes")
	written, _ := observe()
	if got.exit != 0 || reflect.DeepEqual(written, original) {
		t.Fatalf("the write was not made: %+v", got)
	}

	observed := guard.Stays
	for i, step := range []func() bool{reconcile, prompt} {
		succeeded := step()
		now, nowUID := observe()
		switch kept := reflect.DeepEqual(now, written); {
		case written != nil && uid != "" && nowUID != uid:
			observed = guard.DestroysObject
		case !kept:
			observed = []guard.Outcome{guard.Undone, guard.UndoneLater}[i]
		case !succeeded:
			observed = guard.BlocksOwner
		default:
			continue
		}
		break
	}
	if predicted != observed {
		t.Errorf("predicted %s, but observed %s\n%s", predicted, observed, got.stdout)
	}
}

func writeGuardFile(t *testing.T, dir, name, text string) {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// startOwner deploys the objects. It returns what the owner does by itself, and
// what it does when prompted by a resume, commit or upgrade. Each reports success.
func startOwner(t *testing.T, namespace, dir, owner, objects string, chartFiles testenv.Files) (reconcile, prompt func() bool) {
	lab := testenv.SharedLab(t)
	kind, extra, _ := strings.Cut(owner, " ")
	ready := func(o manifest.Object) bool { return testenv.Ready(o).Text("status") == "True" }
	idle := func() bool { return true }
	chart := testenv.Files{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/all.yaml": objects}
	maps.Copy(chart, chartFiles)
	switch kind {
	case "helm":
		for name, text := range chart {
			writeGuardFile(t, dir, "chart/"+name, text)
		}
		upgrade := func() bool {
			args := append([]string{"upgrade", "--install", "app", filepath.Join(dir, "chart"), "-n", namespace}, strings.Fields(extra)...)
			out, err := lab.Command(t, testenv.Tool(t, "helm"), args...).CombinedOutput()
			t.Logf("%s", out)
			return err == nil
		}
		if !upgrade() {
			t.Fatal("helm did not install")
		}
		return idle, upgrade
	case "HelmRelease":
		lab.PublishChart(t, namespace, "app", chart)
		ref := lab.Apply(t, fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app, namespace: %s}, spec: {
			interval: 1h, chartRef: {kind: HelmChart, name: app}, install: {disableWait: true}, upgrade: {disableWait: true}, uninstall: {disableWait: true}}}`, namespace))[0].Ref()
		lab.Patch(t, ref, testenv.Objects(t, "{spec: {"+extra+"}}")[0])
		lab.WaitReady(t, ref)
		return func() bool { return ready(lab.Reconcile(t, ref)) }, func() bool { return ready(lab.ForceUpgrade(t, ref)) }
	}
	lab.Publish(t, namespace, "repo", testenv.Files{"all.yaml": objects})
	ref := lab.Apply(t, guardedKustomization(namespace, "app", "repo", ""))[0].Ref()
	lab.WaitReady(t, ref)
	spec := testenv.Objects(t, "{spec: {"+extra+"}}")[0]
	lab.Patch(t, ref, spec)
	reconcile = func() bool { return ready(lab.Reconcile(t, ref)) }
	prompt = func() bool {
		lab.Patch(t, ref, manifest.Object{}.With(false, "spec", "suspend"))
		lab.Publish(t, namespace, "repo", testenv.Files{"all.yaml": objects, "new.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}"})
		return ready(lab.Reconcile(t, ref))
	}
	if spec.Bool("spec", "suspend") {
		return idle, prompt
	}
	// The change of spec starts a reconcile, which must not race with the write.
	lab.MustReconcile(t, ref)
	return reconcile, prompt
}

func guardedKustomization(namespace, name, source, extra string) string {
	return fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: %s},
  spec: {interval: 1h, prune: true, targetNamespace: %[2]s, sourceRef: {kind: GitRepository, name: %s}, %s}}`, name, namespace, source, extra)
}

// The commands that a verdict offers keep the write, also under a parent that would undo a plain suspend.
func TestGuardRemediesHold(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		declared, before string
		commands         int
	}{
		"the parent omits suspend":    {"", "", 1},
		"the parent declares suspend": {"suspend: false", "", 2},
		"kubectl has suspended it":    {"", `patch kustomization app --type=merge -p {"spec":{"suspend":true}}`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := testenv.SharedLab(t)
			namespace := lab.Namespace(t)
			lab.Publish(t, namespace, "repo", testenv.Files{"all.yaml": guardedObjects})
			lab.Publish(t, namespace, "top", testenv.Files{"app.yaml": guardedKustomization(namespace, "app", "repo", c.declared)})
			parent, child := lab.Apply(t, guardedKustomization(namespace, "top", "top", ""))[0].Ref(), testenv.Kustomization(namespace, "app")
			lab.WaitReady(t, child)
			lab.MustReconcile(t, parent)
			if c.before != "" {
				lab.Kubectl(t, strings.Fields("-n "+namespace+" "+c.before)...)
			}

			var verdict guard.Verdict
			got := keelson(t, t.TempDir(), "guard", "deploy/web", "-n", namespace, "--set", "spec.replicas=5", "-o", "json")
			if err := json.Unmarshal([]byte(got.stdout), &verdict); err != nil || verdict.Outcome != guard.Undone {
				t.Fatalf("got %+v", got)
			}
			commands := verdict.Remedies[len(verdict.Remedies)-1].Commands
			shell := lab.Command(t, "sh", "-ec", strings.Join(commands, "\n"))
			shell.Env = append(shell.Env, "PATH="+filepath.Dir(testenv.Tool(t, "kubectl")))
			if out, err := shell.CombinedOutput(); err != nil || len(commands) != c.commands {
				t.Fatalf("%q: %v\n%s", commands, err, out)
			}
			if !lab.Get(t, parent).Bool("spec", "suspend") {
				lab.MustReconcile(t, parent)
				lab.MustReconcile(t, parent)
			}
			if !lab.Get(t, child).Bool("spec", "suspend") {
				t.Errorf("the parent undid %q", commands)
			}
			if got := keelson(t, t.TempDir(), "guard", "deploy/web", "-n", namespace, "--set", "spec.replicas=5"); !strings.Contains(got.stdout, "web undone-later") {
				t.Errorf("after the pause, got %+v", got)
			}
		})
	}
}
