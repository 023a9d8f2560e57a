//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// deployed is a namespace in which an owner has applied some objects. NS in a text stands for its name.
type deployed struct {
	*testenv.Lab
	t                 *testing.T
	namespace, dir    string
	reconcile, prompt func() bool
}

func deploy(t *testing.T, owner, objects string, chartFiles testenv.Files) *deployed {
	d := &deployed{Lab: testenv.SharedLab(t), t: t, dir: t.TempDir()}
	d.namespace = d.Namespace(t)
	files := testenv.Files{}
	for name, text := range chartFiles {
		files[name] = d.expand(text)
	}
	d.reconcile, d.prompt = startOwner(t, d.namespace, d.dir, owner, d.expand(objects), files)
	return d
}

func (d *deployed) expand(text string) string { return strings.ReplaceAll(text, "NS", d.namespace) }

// shell runs a script that has kubectl, and k for kubectl in the namespace.
func (d *deployed) shell(script string) string {
	d.t.Helper()
	cmd := d.Command(d.t, "sh", "-ec", d.expand(`k() { kubectl -n NS "$@"; }; `+script))
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(testenv.Tool(d.t, "kubectl"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = d.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

// field reads "KIND/NAME PATH", with a JSON path. What does not exist is empty.
func (d *deployed) field(watch string) string {
	d.t.Helper()
	object, path, _ := strings.Cut(watch, " ")
	return d.shell("k get --ignore-not-found " + object + " -o 'jsonpath={" + path + "}'")
}

type guardReport struct {
	guard.Result
	RequiresAck bool
	Verdicts    []guard.Verdict
	exit        int
}

// guard runs a kubectl command under the guard.
func (d *deployed) guard(command string, flags ...string) (report guardReport) {
	d.t.Helper()
	args := append(append([]string{"guard", "-o", "json"}, flags...), "--", "kubectl", "-n", d.namespace)
	got := keelson(d.t, d.dir, append(args, strings.Fields(d.expand(command))...)...)
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
		d.t.Fatalf("%v: %+v", err, got)
	}
	d.t.Log(got.stderr)
	report.exit = got.exit
	return report
}

// observe has the owner do its work, and says what became of a field.
func (d *deployed) observe(watch string) guard.Outcome {
	written := d.field(watch)
	for i, step := range []func() bool{d.reconcile, d.prompt} {
		if succeeded := step(); d.field(watch) != written {
			return []guard.Outcome{guard.Undone, guard.UndoneLater}[i]
		} else if !succeeded {
			return guard.BlocksOwner
		}
	}
	return guard.Stays
}

const (
	byFlux, byRelease = "Kustomization ", "HelmRelease "
	withDrift         = byRelease + "driftDetection: {mode: enabled}"
	asDashboard       = " --field-manager=dashboard"

	settingsMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {tier: front}}, data: {mode: prod, region: eu}}"
	backupJob   = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: backup}, spec: {schedule: "0 3 1 6 *",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: backup}]}}}}}}`
	webWithAlias = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {serviceAccount: default, containers: [{name: app, image: web, env: [{name: A, value: "1"}]}]}}}}`
	oldAutoscaler = `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, targetCPUUtilizationPercentage: 70}}`
	thingsCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.NS.test}, spec: {
  group: NS.test, scope: Namespaced, names: {kind: Thing, plural: things}, versions: [
    {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: chart, x-kubernetes-preserve-unknown-fields: true}}}]}}`
)

// These writes need evidence that the object itself does not give.
func TestGuardLooksBeyondTheObject(t *testing.T) {
	t.Parallel()
	const (
		replace  = "k create configmap settings --from-literal=mode=debug --dry-run=client -o yaml | k replace -f -"
		recreate = "k delete configmap settings; k create configmap settings --from-literal=mode=debug"
		trace    = `patch configmap settings -p {"data":{"mode":"trace"}}`
		mode     = "configmap/settings .data.mode"
		suspend  = `patch cronjob backup -p {"spec":{"suspend":true}}`
		account  = "deployment/web .spec.template.spec.serviceAccountName"
		metrics  = "hpa/web .spec.metrics"
		setCPU   = `patch hpa web --type=json -p [{"op":"replace","path":"/spec/metrics/0/resource/target/averageUtilization","value":40}]`
		memory   = `patch hpa web --type=json -p [{"op":"add","path":"/spec/metrics/-","value":{"type":"Resource","resource":{"name":"memory","target":{"type":"Utilization","averageUtilization":50}}}}]`
		behavior = `patch hpa web -p {"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":9}}}}`
		describe = `patch crd things.NS.test --type=json -p [{"op":"replace","path":"/spec/versions/0/schema/openAPIV3Schema/description","value":"hand"}]`
		schema   = "crd/things.NS.test .spec.versions[0].schema.openAPIV3Schema.description"
	)
	for name, c := range map[string]struct {
		owner, objects, before, command, watch string
		// observed is what becomes of a write that is predicted to be unknown.
		want, observed guard.Outcome
	}{
		"replaced":                   {byFlux, settingsMap, replace, trace, mode, guard.Undone, ""},
		"replaced, release":          {withDrift, settingsMap, replace, trace, mode, guard.Undone, ""},
		"replaced, helm":             {"helm ", settingsMap, replace, trace, mode, guard.BlocksOwner, ""},
		"labels removed":             {byFlux, settingsMap, "k label configmap settings kustomize.toolkit.fluxcd.io/name- kustomize.toolkit.fluxcd.io/namespace-", trace + asDashboard, mode, guard.Undone, ""},
		"removed key, release":       {withDrift, settingsMap, `k patch configmap settings -p '{"data":{"mode":null}}'`, trace + asDashboard, mode, guard.Undone, ""},
		"repeated declared":          {byRelease, settingsMap, `k patch configmap settings -p '{"data":{"mode":"trace"}}'`, trace, mode, guard.UndoneLater, ""},
		"repeated as its holder":     {byFlux, backupJob, `k patch cronjob backup -p '{"spec":{"suspend":true}}'` + asDashboard, suspend, "cronjob/backup .spec.suspend", guard.Stays, ""},
		"made again by hand":         {byFlux, settingsMap, recreate, trace + asDashboard, mode, guard.Unknown, guard.Undone},
		"made again by hand, helm":   {"helm --server-side=false", settingsMap, recreate, trace, mode, guard.UndoneLater, ""},
		"removed entry":              {byFlux, webWithAlias, "k set env deployment/web A-", "set env deployment/web A=2" + asDashboard, "deployment/web .spec.template.spec.containers[0].env", guard.Unknown, guard.Undone},
		"removed key":                {byFlux, settingsMap, `k patch configmap settings -p '{"data":{"mode":null}}'`, trace + asDashboard, mode, guard.Unknown, guard.Undone},
		"removed label":              {byFlux, settingsMap, "k label configmap settings tier-", "label configmap settings tier=back" + asDashboard, "configmap/settings .metadata.labels.tier", guard.Unknown, guard.Undone},
		"new key":                    {byFlux, settingsMap, "", `patch configmap settings -p {"data":{"new":"x"}}` + asDashboard, "configmap/settings .data.new", guard.Stays, ""},
		"repeated patch":             {byFlux, backupJob, `k patch cronjob backup -p '{"spec":{"suspend":true}}'`, suspend + asDashboard, "cronjob/backup .spec.suspend", guard.Undone, ""},
		"repeated set":               {byFlux, webWithAlias, "k set resources deployment/web --limits=memory=2Gi", "set resources deployment/web --limits=memory=2Gi" + asDashboard, "deployment/web .spec.template.spec.containers[0].resources", guard.Undone, ""},
		"repeated, release":          {byRelease, backupJob, `k patch cronjob backup -p '{"spec":{"suspend":true}}'`, suspend, "cronjob/backup .spec.suspend", guard.Stays, ""},
		"older version":              {byFlux, oldAutoscaler, "", setCPU + asDashboard, metrics, guard.Undone, ""},
		"older version, release":     {byRelease, oldAutoscaler, "", setCPU, metrics, guard.UndoneLater, ""},
		"older version, again":       {byFlux, oldAutoscaler, "k " + strings.Replace(strings.Replace(setCPU, "-p ", "-p '", 1), "40}]", "30}]'", 1) + asDashboard, setCPU + asDashboard, metrics, guard.Unknown, guard.Undone},
		"older version, undeclared":  {byFlux, oldAutoscaler, "", `patch hpa web -p {"spec":{"minReplicas":2}}` + asDashboard, "hpa/web .spec.minReplicas", guard.Stays, ""},
		"only in the newer":          {byFlux, oldAutoscaler, "", behavior + asDashboard, "hpa/web .spec.behavior", guard.Stays, ""},
		"only in the newer, list":    {byFlux, oldAutoscaler, "", memory + asDashboard, "hpa/web .spec.metrics[?(@.resource.name==\"memory\")]", guard.Stays, ""},
		"only in the newer, kubectl": {byFlux, oldAutoscaler, "", behavior, "hpa/web .spec.behavior", guard.Stays, ""},
		"in both versions, kubectl":  {byFlux, oldAutoscaler, "", `patch hpa web -p {"spec":{"minReplicas":2}}`, "hpa/web .spec.minReplicas", guard.Undone, ""},
		"alias":                      {byFlux, webWithAlias, "", "set serviceaccount deployment/web other" + asDashboard, account, guard.Stays, ""},
		"alias, kubectl":             {byFlux, webWithAlias, "", "set serviceaccount deployment/web other", account, guard.Undone, ""},
		"alias, release":             {withDrift, webWithAlias, "", "set serviceaccount deployment/web other", account, guard.Stays, ""},
		"alias, helm":                {"helm ", webWithAlias, "", "set serviceaccount deployment/web other", account, guard.BlocksOwner, ""},
		"crds folder":                {withDrift, settingsMap, "", describe, schema, guard.Stays, ""},
		"crds folder, delete":        {withDrift, settingsMap, "", "delete crd things.NS.test", schema, guard.UndoneLater, ""},
		"crds folder, replaced":      {withDrift + ", upgrade: {crds: CreateReplace}", settingsMap, "", describe, schema, guard.UndoneLater, ""},
		"crds folder, skipped":       {withDrift + ", upgrade: {crds: Skip}", settingsMap, "", "delete crd things.NS.test", schema, guard.Stays, ""},
		"CRD of a template":          {withDrift, thingsCRD, "", describe, schema, guard.Undone, ""},
		"Pod out of its selector":    {byFlux, webWithAlias, "until k get pods -o name | grep -q web; do sleep 0.2; done", "label pod -l app=web app=quarantine --overwrite", "pods .items[?(@.metadata.labels.app==\"quarantine\")].metadata.uid", guard.Stays, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var files testenv.Files
			if strings.HasPrefix(name, "crds folder") {
				files = testenv.Files{"crds/things.yaml": "---\n" + thingsCRD}
			}
			d := deploy(t, c.owner, "---\n"+c.objects, files)
			d.shell(c.before)
			got := d.guard(c.command, "--yes")
			if c.observed == "" {
				c.observed = c.want
			}
			if observed := d.observe(c.watch); got.exit != 0 || got.Outcome != c.want || observed != c.observed {
				t.Errorf("predicted %s and observed %s, want %s and %s", got.Outcome, observed, c.want, c.observed)
			}
		})
	}
}

func TestGuardKnowsOfARevisionThatFails(t *testing.T) {
	t.Parallel()
	d := deploy(t, byFlux, settingsMap, nil)
	next := testenv.Files{"all.yaml": strings.Replace(settingsMap, "region", "zone", 1), "new.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}, data: {mode: git}}"}
	next["bad.yaml"] = "{apiVersion: v1, kind: Service, metadata: {name: bad}}"
	if d.Publish(t, d.namespace, "repo", next); d.reconcile() {
		t.Fatal("the revision was applied")
	}
	for _, command := range []string{"create configmap new --from-literal=mode=hand", `patch configmap settings -p {"data":{"zone":"hand"}}` + asDashboard} {
		if got := d.guard(command, "--yes"); got.Outcome != guard.Unknown {
			t.Errorf("%s: got %+v", command, got.Result)
		}
	}
	delete(next, "bad.yaml")
	d.Publish(t, d.namespace, "repo", next)
	if !d.reconcile() || d.field("configmap/new .data.mode") != "git" || d.field("configmap/settings .data.zone") != "eu" {
		t.Error("Flux kept a write")
	}
}

func TestGuardKnowsTheGeneratedChart(t *testing.T) {
	t.Parallel()
	d := deploy(t, byFlux, settingsMap, nil)
	release := d.Apply(t, d.expand(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: made, namespace: NS},
  spec: {interval: 1h, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: unused}}}}}`))[0].Ref()
	name := d.namespace + "-made"
	d.Wait(t, manifest.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "HelmChart", Namespace: d.namespace, Name: name}, func(o manifest.Object) bool { return o != nil })
	d.PublishChart(t, d.namespace, name, testenv.Files{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}"})
	d.WaitReady(t, release)
	// No source-controller sees to the chart's new generation, so the release is not ready afterwards.
	d.reconcile = func() bool { return d.Reconcile(t, release) != nil }
	d.prompt = d.reconcile
	for field, c := range map[string]struct {
		value string
		want  guard.Outcome
	}{"reconcileStrategy": {`"Revision"`, guard.Undone}, "ignoreMissingValuesFiles": {"true", guard.Stays}} {
		got := d.guard(fmt.Sprintf(`patch helmchart %s --type=merge -p {"spec":{%q:%s}}`, name, field, c.value), "--yes")
		if observed := d.observe("helmchart/" + name + " .spec." + field); got.Outcome != c.want || observed != c.want {
			t.Errorf("%s: predicted %s and observed %s, want %s", field, got.Outcome, observed, c.want)
		}
	}
}

func TestGuardKnowsThatDriftOfASecretIsNotCorrected(t *testing.T) {
	t.Parallel()
	for _, section := range []string{"stringData: {user: admin}", "data: {user: YWRtaW4=}"} {
		t.Run(section, func(t *testing.T) {
			t.Parallel()
			d := deploy(t, withDrift, "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, "+section+"}", nil)
			if got := d.guard(`patch secret login -p {"stringData":{"user":"root"}}`, "--yes"); got.Outcome != guard.BlocksOwner {
				t.Errorf("got %+v", got.Result)
			}
			d.shell("k annotate helmrelease app reconcile.fluxcd.io/requestedAt=now")
			d.shell("until k get events -o 'jsonpath={.items[*].reason}' | grep -q DriftCorrectionFailed; do sleep 0.3; done")
			if got := d.field("secret/login .data.user"); got != "cm9vdA==" {
				t.Errorf("the value is %s", got)
			}
		})
	}
}

func TestGuardFixesHoldInPlaceOfTheWrite(t *testing.T) {
	t.Parallel()
	const command, watch = `patch cronjob backup -p {"spec":{"suspend":true}}`, "cronjob/backup .spec.suspend"
	t.Run("field manager", func(t *testing.T) {
		t.Parallel()
		d := deploy(t, byFlux, backupJob, nil)
		manager := d.guard(command).Verdicts[0].Remedies[1].FieldManager
		if got := d.guard(command + " --field-manager=" + manager); got.exit != 0 || d.field(watch) != "true" || d.observe(watch) != guard.Stays {
			t.Errorf("under %q, got %+v", manager, got)
		}
	})
	t.Run("pause of a release", func(t *testing.T) {
		t.Parallel()
		d := deploy(t, withDrift, "---\n"+strings.Replace(backupJob, "schedule:", "suspend: false, schedule:", 1), nil)
		d.shell(d.guard(command).Verdicts[0].Remedies[1].Commands[0])
		if got := d.guard(command, "--yes"); got.Outcome != guard.UndoneLater || d.field("helmrelease/app .spec.suspend") != "true" {
			t.Errorf("got %+v", got)
		}
	})
}

// A fix that is printed with --yes is run after the write, and must hold then.
func TestGuardFixesHoldAfterTheWrite(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ objects, command, watch string }{
		"patch": {backupJob, `patch cronjob backup -p {"spec":{"suspend":true}}`, "cronjob/backup .spec.suspend"},
		"set":   {webWithAlias, "set env deployment/web B=2", "deployment/web .spec.template.spec.containers[0].env"},
		"drain": {"{apiVersion: v1, kind: Node, metadata: {name: NS}}", "drain NS", "node/NS .spec.unschedulable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := deploy(t, byFlux, c.objects, nil)
			for _, remedy := range d.guard(c.command, "--dry-run").Verdicts[0].Remedies {
				if remedy.FieldManager != "" && name == "drain" {
					t.Errorf("kubectl drain has no such flag: %s", remedy.Text)
				}
			}
			// The first is the source, and the last the pause.
			remedies := d.guard(c.command, "--yes", "--kubeconfig", d.Kubeconfig).Verdicts[0].Remedies
			if len(remedies) != 3 || len(remedies[1].Commands) != 1 {
				t.Fatalf("got %+v", remedies)
			}
			d.shell("export KUBECONFIG=/dev/null; " + remedies[1].Commands[0])
			if observed := d.observe(c.watch); observed != guard.Stays {
				t.Errorf("after %s, the write is %s", remedies[1].Commands[0], observed)
			}
		})
	}
}
