package evidence_test

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

func recordingsByName(t testing.TB) map[string]recording {
	byName := map[string]recording{}
	for _, r := range loadRecordings(t) {
		byName[r.name] = r
	}
	return byName
}

// vary changes a recording by steps such as "owner spec.suspend=true". The first word is what a step changes.
func (r recording) vary(t testing.TB, steps ...string) recording {
	t.Helper()
	r.cluster, r.source = slices.Clone(r.cluster), slices.Clone(r.source)
	for _, step := range steps {
		what, rest, _ := strings.Cut(step, " ")
		set := func(objects ...*manifest.Object) {
			pattern, text, err := manifest.CutPattern(rest)
			for _, object := range objects {
				if err == nil {
					*object, err = pattern.Set(*object, func(manifest.Path, any) any { return testenv.Objects(t, "{v: "+text+"}")[0]["v"] })
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		switch what {
		case "owner":
			set(&r.cluster[0])
		case "second":
			set(&r.cluster[1])
		case "source":
			set(&r.source[slices.IndexFunc(r.source, func(o manifest.Object) bool { return o.Name() == r.change.Object().Name() })])
		case "live":
			set(&r.change.Before, &r.change.After)
		case "write":
			set(&r.change.After)
		case "add":
			r.cluster = append(r.cluster, testenv.Objects(t, rest)...)
		case "manager":
			r.change.Manager, r.change.Subresource = rest, ""
		case "unwritten":
			r.change.After = r.change.Before
		case "deleted":
			r.change.After = nil
		case "created":
			r.change.Before = nil
		case "sourceless":
			r.source = nil
		case "alone":
			r.cluster = nil
		default:
			t.Fatalf("unknown step %q", step)
		}
	}
	return r
}

// These follow from the controllers' documented behaviour and source code. Each varies a recorded write, but was not recorded itself.
func TestRulesBeyondTheRecordings(t *testing.T) {
	const (
		flux, argo   = "ks-patch-declared", "argo-selfheal-declared"
		marker       = `metadata.annotations["kustomize.toolkit.fluxcd.io/`
		settings     = "add {apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: "
		project      = "add {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: selfheal-declared, namespace: argocd, labels: {tier: prod}}, spec: "
		options      = "owner spec.syncPolicy.syncOptions="
		imagePointer = "jsonPointers: [/spec/template/spec/containers/0/image]"
		forbidden    = "add {apiVersion: v1, kind: Status, reason: Forbidden, message: 'x is forbidden', details: "
	)
	window := func(text string) string { return project + "{syncWindows: [" + text + "]}}" }
	recordings := recordingsByName(t)
	for name, c := range map[string][]string{
		"owner gone":                            {"unknown", flux, "alone"},
		"owner being deleted":                   {"unknown", flux, "owner metadata.deletionTimestamp=now"},
		"labels removed earlier":                {"undone", flux, "live metadata.labels=null"},
		"labels removed, owner gone":            {"unknown", flux, "live metadata.labels=null", "alone", "sourceless"},
		"a source without an owner":             {"unknown", flux, "live metadata.labels=null", "live metadata.managedFields=null", "alone"},
		"left by one owner, written by another": {"unknown", "ks-orphan-prune-disabled", "live metadata.managedFields[0].manager=argocd-controller"},
		"no inventory yet":                      {"unknown", flux, "owner status=null", "live metadata.managedFields=null", "sourceless"},
		"created by hand":                       {"undone", flux, "created", "write metadata.labels=null", "write metadata.managedFields=null"},
		"created by hand, no source":            {"unknown", flux, "created", "sourceless"},
		"write restores the source":             {"stays", "ks-second-write-declared", "write data.mode=prod"},
		"equal quantity":                        {"stays", "ks-pvc-grow", "source spec.resources.requests.storage=5120Mi"},
		"dependency not ready":                  {"undone-later", flux, "owner spec.dependsOn=[{name: base}]", "add {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: base, namespace: flux-system}, status: {conditions: [{type: Ready, status: 'False'}]}}"},
		"another object fails":                  {"undone-later", flux, "owner status.conditions=[{type: Ready, status: 'False', reason: ReconciliationFailed}]"},
		"source suspended":                      {"undone", flux, "second spec.suspend=true"},
		"opt-out as a label":                    {"stays", flux, `write metadata.labels["kustomize.toolkit.fluxcd.io/ssa"]=IGNORE`},
		"opt-out in the source, delete":         {"stays", "ks-disabled-source", "deleted"},
		"IfNotPresent, delete":                  {"undone", "ks-ifnotpresent-source", "deleted"},
		"IfNotPresent left the source":          {"undone", "ks-ifnotpresent-source", "source metadata.annotations=null"},
		"Merge added by the write":              {"stays", "ks-patch-undeclared", "write " + marker + `ssa"]=merge`},
		"before-first-apply":                    {"undone", "ks-custom-update-undeclared", "manager before-first-apply"},
		"made immutable by kubectl":             {"blocks-owner", flux, "unwritten", "write immutable=true"},
		"made immutable by another":             {"stays", flux, "unwritten", "write immutable=true", "manager dashboard"},
		"changed and made immutable":            {"blocks-owner", flux, "write immutable=true", "manager dashboard"},
		"force marker":                          {"destroys-object", "ks-pvc-grow", "source " + marker + `force"]=Enabled`},
		"spec.ignore spares no dry run":         {"blocks-owner", "ks-pvc-grow", "owner spec.ignore=[{paths: [/spec/resources]}]"},
		"ignore by selector":                    {"stays", "ks-scale-declared", "owner spec.ignore=[{paths: [/spec/replicas], target: {kind: 'Deploy.*', labelSelector: tier in (front)}}]"},
		"ignore by another selector":            {"undone", "ks-scale-declared", "owner spec.ignore=[{paths: [/spec/replicas], target: {labelSelector: tier=back}}]"},
		"ignore by index":                       {"stays", "ks-scale-declared", "unwritten", "write spec.template.spec.containers[0].image=x", "owner spec.ignore=[{paths: [/spec/template/spec/containers/0/image]}]"},
		"ignore does not cover a removal":       {"undone", "ks-scale-declared", "unwritten", "write spec.template.spec.containers[0].env[0]=null", "owner spec.ignore=[{paths: [/spec/template/spec/containers/0/env/0]}]"},
		"entries reordered":                     {"undone", "ks-scale-declared", "unwritten", "write spec.template.spec.containers[0].env=[{name: REGION, value: eu}, {name: MODE, value: prod}]"},
		"keyed custom list":                     {"stays", "ks-crd-plain-list-add", "unwritten", "write spec.peers[name=b].weight=1"},
		"suspended by the flux command":         {"undone-later", "ks-suspended-by-kubectl-under-parent", "owner metadata.managedFields[manager=kubectl-patch].manager=flux"},
		"server-side upgrade asked for":         {"undone-later", "hr-disabled-atomic-map-csa", "owner spec.upgrade.serverSideApply=enabled"},
		"force does not replace by SSA":         {"stays", "hr-disabled-undeclared", "owner spec.upgrade.force=true"},
		"Helm hook":                             {"undone-later", "hr-disabled-undeclared", "sourceless", "owner status.inventory.entries=[]", `live metadata.annotations["helm.sh/hook"]=pre-upgrade`},
		"Helm removal":                          {"undone-later", "helm-ssa-declared", "write data.mode=null"},
		"Helm release gone":                     {"unknown", "helm-ssa-undeclared", "alone", "sourceless"},
		"Helm record damaged":                   {"unknown", "helm-ssa-undeclared", "owner data.release=AAAA"},
		"Helm hook of no release":               {"unknown", "helm-ssa-undeclared", "sourceless", "live metadata.annotations={helm.sh/hook: pre-upgrade}"},
		"Flux Operator's object":                {"unknown", flux, "alone", "sourceless", "live metadata.managedFields=null", "live metadata.labels={resourceset.fluxcd.controlplane.io/name: apps}"},
		"applied by a revision that failed":     {"unknown", "ks-orphan-prune-disabled", "owner status.lastAttemptedRevision=main@sha1:next"},
		"label through the status":              {"undone", "ks-status-subresource", `write metadata.labels["kustomize.toolkit.fluxcd.io/name"]=other`},
		"scaled by an autoscaler":               {"unknown", "ks-scale-undeclared", "live metadata.managedFields[manager=kube-controller-manager]={manager: kube-controller-manager, subresource: scale, fieldsV1: {'f:spec': {'f:replicas': {}}}}"},
		"added after another's write":           {"unknown", "ks-second-write-declared", "sourceless", "unwritten", "write data.new=x", "manager dashboard"},
		"applied as false, so not stored":       {"undone-later", "hr-enabled-undeclared", "sourceless", "unwritten", "live metadata.managedFields[manager=helm-controller].fieldsV1['f:spec']['f:paused']={}", "write spec.paused=true"},
		"removal, then a status update":         {"undone", "ks-status-subresource", "manager ", "write spec.color=null"},
		"the rest of another's list":            {"undone", "ks-scale-declared", "unwritten", "manager kubectl-edit", "live spec.template.spec.tolerations=[{key: a}, {key: b}]", "source spec.template.spec.tolerations=null", "live metadata.managedFields[manager=kustomize-controller].fieldsV1['f:spec']['f:template']['f:spec']['f:tolerations']=null", "write spec.template.spec.tolerations=[{key: a}]"},
		"custom mapping, no managedFields":      {"unknown", "ks-crd-plain-list-add", "unwritten", "manager dashboard", "live metadata.managedFields=null", "source spec.selector.a=b", "live spec.selector.a=b", "write spec.selector.c=d"},
		"under the owner's field manager":       {"unknown", "helm-ssa-undeclared", "manager helm"},
		"install that will be retried":          {"unknown", "hr-disabled-undeclared", "owner spec.install.remediation.retries=3", "owner status.conditions=[]"},
		"install that succeeded":                {"stays", "hr-disabled-undeclared", "owner spec.install.remediation.retries=3"},
		"add-on manager's object":               {"unknown", flux, "alone", "sourceless", "live metadata.managedFields=null", "live metadata.labels={addonmanager.kubernetes.io/mode: Reconcile}"},
		"aggregated rules":                      {"unknown", flux, "alone", "sourceless", "live metadata={name: view}", "live apiVersion=rbac.authorization.k8s.io/v1", "live kind=ClusterRole", "live aggregationRule={}", "write rules=[{verbs: [get]}]"},
		"the same with the source":              {"stays", "ks-second-write-declared", "unwritten", "write data.new=x", "manager dashboard"},

		"Replace=false on the object":      {"undone-later", "argo-replace-app-undeclared", `source metadata.annotations["argocd.argoproj.io/sync-options"]=Replace=false`},
		"Replace and Force":                {"destroys-object", argo, `source metadata.annotations["argocd.argoproj.io/sync-options"]='Replace=true,Force=true'`},
		"a commit that had no sync":        {"undone", "argo-auto-declared", "owner status.sync.revision=next"},
		"a commit outside its paths":       {"undone-later", "argo-auto-declared", "owner status.sync.revision=next", `owner metadata.annotations["argocd.argoproj.io/manifest-generate-paths"]=.`},
		"OutOfSync, no source":             {"unknown", "argo-undeclared-annotation", "sourceless", "owner status.resources[0].status=OutOfSync"},
		"key that a patch does not retain": {"undone", argo, "unwritten", "source spec.strategy={type: RollingUpdate}", "write spec.strategy.rollingUpdate.maxSurge=3"},
		"strategy left empty":              {"stays", argo, "unwritten", "source spec.strategy={}", "write spec.strategy.rollingUpdate.maxSurge=3"},
		"null in the source":               {"undone-later", argo, "unwritten", "source spec.template.metadata={labels: {app: web}, annotations: null}", "write spec.template.metadata.annotations.a=b"},
		"null that Argo CD fills":          {"stays", "argo-undeclared-annotation", "source metadata={name: web, annotations: null}"},
		"managed Namespace":                {"unknown", argo, "alone", "sourceless", "live kind=Namespace", "live apiVersion=v1", "live metadata.annotations={argocd.argoproj.io/sync-options: ServerSideApply=true}"},
		"preserved key removed":            {"undone", "argo-appset-preserved-annotation", "unwritten", "owner spec.preservedFields.labels=[team]", "owner spec.template.metadata.labels.team=a", "live metadata.labels.team=a", "write metadata.labels.team=null"},
		"Application gone":                 {"unknown", argo, "alone"},
		"not in the status":                {"unknown", argo, "owner status.resources=null", "sourceless"},
		"tracking id removed":              {"undone", argo, "unwritten", `write metadata.annotations["argocd.argoproj.io/tracking-id"]=null`},
		"allow window closed":              {"undone-later", argo, window("{kind: allow, schedule: '0 3 * * *', duration: 1h, applications: ['*']}")},
		"allow window open in a zone":      {"undone", argo, window("{kind: allow, schedule: '0 0 * * *', duration: 1h, timeZone: Asia/Tokyo, namespaces: ['self*']}")},
		"deny beats allow":                 {"undone-later", argo, window("{kind: allow, schedule: '* * * * *', duration: 1h, applications: ['*']}, {kind: deny, schedule: '* * * * *', duration: 1h, clusters: ['https://*']}")},
		"andOperator":                      {"undone", argo, window("{kind: deny, schedule: '* * * * *', duration: 1h, applications: ['*'], namespaces: [other], andOperator: true}")},
		"window cannot be read":            {"undone-later", argo, window("{kind: allow, schedule: never, duration: 1h, applications: ['*']}")},
		"global project's window":          {"undone-later", argo, project + "{}}", settings + "{globalProjects: '[{projectName: all, labelSelector: {matchLabels: {tier: prod}}}]'}}", "add {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: all, namespace: argocd}, spec: {syncWindows: [{kind: deny, schedule: '* * * * *', duration: 1h, applications: ['*']}]}}"},
		"project forbidden":                {"unknown", argo, forbidden + "{group: argoproj.io, kind: AppProject, name: selfheal-declared}}"},
		"argocd-cm forbidden":              {"unknown", argo, forbidden + "{kind: ConfigMap, name: argocd-cm}}"},
		"cluster marked to skip":           {"undone-later", argo, "add {apiVersion: v1, kind: Secret, metadata: {name: c, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}, annotations: {argocd.argoproj.io/skip-reconcile: 'true'}}, stringData: {server: 'https://kubernetes.default.svc'}}"},
		"operation running":                {"undone-later", argo, "owner operation={sync: {}}"},
		"not included":                     {"stays", argo, settings + `{resource.inclusions: '[{apiGroups: [""], kinds: ["*"]}]'}}`},
		"excluded on another cluster":      {"undone", argo, settings + `{resource.exclusions: '[{kinds: [Deployment], clusters: ["https://far"]}]'}}`},
		"excluded by stock settings":       {"stays", "argo-cm-exclusions", "second data=null"},
		"older customizations key":         {"undone-later", argo, settings + `{resource.customizations: '{apps/Deployment: {ignoreDifferences: "` + imagePointer + `"}}'}}`},
		"manager rule for all kinds":       {"undone-later", argo, settings + `{resource.customizations.ignoreDifferences.all: 'managedFieldsManagers: [kubectl-set]'}}`},
		"manager rule and a removal":       {"undone", "argo-ssa-removed-declared", "owner spec.ignoreDifferences=[{group: apps, kind: Deployment, managedFieldsManagers: [kubectl-set]}]"},
		"rule with globs":                  {"undone-later", argo, "owner spec.ignoreDifferences=[{group: '*', kind: 'Deploy*', " + imagePointer + "}]"},
		"rule for another name":            {"undone", argo, "owner spec.ignoreDifferences=[{group: apps, kind: Deployment, name: api, " + imagePointer + "}]"},
		"jq that fails":                    {"undone", argo, "owner spec.ignoreDifferences=[{group: apps, kind: Deployment, jqPathExpressions: ['.spec[', 'error(1)']}]"},
		"jq that picks one side":           {"undone", argo, `owner spec.ignoreDifferences=[{group: apps, kind: Deployment, jqPathExpressions: ['.. | select(. == "web:2.0")']}]`},
		"ApplyOutOfSyncOnly":               {"stays", "argo-ignore-pointer", options + "[ApplyOutOfSyncOnly=true]"},
		"ApplyOutOfSyncOnly and drift":     {"undone", "argo-ignore-pointer-with-other-drift", options + "[ApplyOutOfSyncOnly=true]"},
		"Respect beside other drift":       {"stays", "argo-ignore-pointer-respect", "owner status.resources[0].status=OutOfSync"},
		"Replace on the object":            {"undone-later", "argo-undeclared-annotation", `source metadata.annotations["argocd.argoproj.io/sync-options"]=Replace=true`},
		"no migration":                     {"stays", "argo-ssa-kubectl-apply-undeclared", options + "[ServerSideApply=true, ClientSideApplyMigration=false]"},
		"status compared":                  {"undone", "argo-status-declared-no-subresource", settings + "{resource.compareoptions: 'ignoreResourceStatusField: none'}}"},
		"custom list entry appended":       {"undone", "argo-custom-resource-list-entry-key", "unwritten", "write spec.routes[1].name=b"},
		"hook deleted":                     {"undone-later", "argo-hook-edited", "deleted"},
		"left the source, pruned":          {"undone", "argo-removed-from-source-no-prune", "owner spec.syncPolicy.automated.prune=true"},
		"left the source, deleted":         {"stays", "argo-removed-from-source-no-prune", "deleted"},
		"copy with the tracking label":     {"undone", "argo-tracking-label", "created", "write metadata.name=copy", "owner spec.syncPolicy.automated.prune=true"},
		"the same without pruning":         {"stays", "argo-tracking-label", "created", "write metadata.name=copy"},
		"tracking label added":             {"unknown", "argo-tracking-label", "sourceless", "live metadata={name: other, namespace: tracking-label}", `write metadata.labels["app.kubernetes.io/instance"]=tracking-label`},
		"another label added":              {"stays", "argo-tracking-label", "sourceless", "live metadata={name: other, namespace: tracking-label}", "write metadata.labels.team=a"},
		"copy with the tracking id":        {"stays", argo, "created", "write metadata.name=copy", "owner spec.syncPolicy.automated.prune=true"},
		"another installation":             {"unknown", argo, "created", "sourceless", "owner status.resources=null", settings + "{installationID: blue}}"},
		"the source cannot be applied":     {"blocks-owner", argo, "write spec.template.spec.containers[0].env[0]={name: LOG_LEVEL, valueFrom: {fieldRef: {fieldPath: metadata.name}}}", "write metadata.managedFields=null"},
		"create-only ApplicationSet":       {"stays", "argo-appset-enabled-false", "owner spec.syncPolicy.applicationsSync=create-only"},
		"rule for another Application":     {"undone", "argo-appset-ignore-differences", "owner spec.ignoreApplicationDifferences[0].name=other"},
		"jq in an ApplicationSet":          {"stays", "argo-appset-enabled-false", "owner spec.ignoreApplicationDifferences=[{jqPathExpressions: [.spec.syncPolicy]}]"},
		"annotation not preserved":         {"undone", "argo-appset-preserved-annotation", "owner spec.preservedFields=null"},
		"refresh annotation":               {"stays", "argo-appset-enabled-false", "unwritten", `write metadata.annotations["argocd.argoproj.io/refresh"]=hard`},
	} {
		if v := recordings[c[1]].vary(t, c[2:]...).judge(t); string(v.Outcome) != c[0] {
			t.Errorf("%s: got %s, want %s: %s", name, v.Outcome, c[0], v.Reason)
		}
	}
}

func TestOwnerIsInheritedThroughWorkloads(t *testing.T) {
	r := recordingsByName(t)["ks-scale-declared"]
	made := func(kind, by string) manifest.Object {
		return testenv.Objects(t, "{apiVersion: "+kind+", metadata: {name: web, namespace: "+r.change.Before.Namespace()+
			", ownerReferences: [{apiVersion: apps/v1, kind: "+by+", name: web, controller: true}]}}")[0]
	}
	set, pod := made("apps/v1, kind: ReplicaSet", "Deployment"), made("v1, kind: Pod", "ReplicaSet")
	deployment := r.change.Before.Ref()
	r.cluster = append(r.cluster, r.change.Before, set)
	for want, change := range map[string]guard.Change{
		"undone info":             {Before: pod},
		"undone-later may-revert": {Before: pod, After: pod.With("x", "metadata", "labels", "debug")},
		"undone will-revert":      {Before: set, After: set.With(int64(9), "spec", "replicas")},
	} {
		r.change = change
		if v := r.judge(t); string(v.Outcome)+" "+string(v.Level) != want || v.Through != deployment || v.Owner.Kind != guard.Kustomization {
			t.Errorf("got %+v through %s of %s, want %s", v.Result, v.Through, v.Owner, want)
		}
	}
}

func TestSavedEvidenceGivesTheSameVerdictWithoutSecrets(t *testing.T) {
	for _, r := range loadRecordings(t) {
		recorder := &evidence.Recorder{Reader: r.cluster}
		sources, err := evidence.LoadSources(writeList(t, r.source))
		if err != nil {
			t.Fatal(err)
		}
		g := evidence.Gatherer{Reader: recorder, Sources: sources, Now: r.now}
		found, dir := g.Gather(t.Context(), r.change), filepath.Join(t.TempDir(), "saved")
		if _, err := recorder.Save(dir, r.change, found); err != nil {
			t.Fatal(err)
		}
		load := func(name string) evidence.Saved {
			objects, err := evidence.Load(filepath.Join(dir, name+".json"))
			if err != nil && !os.IsNotExist(err) {
				t.Fatal(err)
			}
			return objects
		}
		saved := r
		saved.change.Before, saved.change.After = append(load("before"), nil)[0], append(load("after"), nil)[0]
		saved.cluster, saved.source = load("objects"), load("source")
		want := guard.Judge(r.change, found)
		if got := saved.judge(t); !reflect.DeepEqual(got.Writes, want.Writes) {
			t.Errorf("%s: got %+v, want %+v", r.name, got.Writes, want.Writes)
		}
		if r.change.Object().Kind() != "Secret" {
			continue
		}
		all, _ := json.Marshal([]any{want, saved.change, saved.cluster, saved.source})
		for _, secret := range []string{"hello", base64.StdEncoding.EncodeToString([]byte("hello")), r.change.After.Text("data", "greeting")} {
			if strings.Contains(string(all), secret) {
				t.Errorf("%s: %q was saved", r.name, secret)
			}
		}
	}
}

// Whatever a file holds in place of a field, there is a verdict, and the inputs are left alone.
func TestDamagedObjectsGetAVerdict(t *testing.T) {
	recordings := loadRecordings(t)
	var damage func(rt *rapid.T, value any) any
	damage = func(rt *rapid.T, value any) any {
		descend := rapid.IntRange(0, 9).Draw(rt, "descend") > 0
		if fields, ok := value.(map[string]any); ok && descend && len(fields) > 0 {
			key := rapid.SampledFrom(slices.Sorted(maps.Keys(fields))).Draw(rt, "key")
			return map[string]any(manifest.Object(fields).With(damage(rt, fields[key]), key))
		}
		if list, ok := value.([]any); ok && descend && len(list) > 0 {
			i := rapid.IntRange(0, len(list)-1).Draw(rt, "index")
			return slices.Replace(slices.Clone(list), i, i+1, damage(rt, list[i]))
		}
		return rapid.SampledFrom([]any{nil, "", int64(-1), []any{nil, "x"}, []any{map[string]any{}}, map[string]any{"x": nil}}).Draw(rt, "value")
	}
	property.Check(t, func(rt *rapid.T) {
		for range 10 {
			r := recordings[rapid.IntRange(0, len(recordings)-1).Draw(rt, "recording")].vary(t)
			object := rapid.SampledFrom([]*manifest.Object{&r.change.Before, &r.change.After, &r.cluster[0]}).Draw(rt, "object")
			if damaged, ok := damage(rt, map[string]any(*object)).(map[string]any); ok {
				*object = damaged
			}
			sum := func() manifest.Digest { return manifest.Sum(r.change.Before, r.change.After, r.cluster[0]) }
			before := sum()
			if v := r.judge(t); v.Outcome == "" || v.Key == "" || sum() != before {
				rt.Fatalf("%s: got %+v", r.name, v)
			}
		}
	})
}

func BenchmarkVerdict(b *testing.B) {
	recordings := recordingsByName(b)
	for _, name := range []string{"ks-scale-declared", "ks-label-undeclared", "helm-ssa-declared", "argo-selfheal-declared"} {
		r := recordings[name]
		g := evidence.Gatherer{Reader: r.cluster}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				guard.Judge(r.change, g.Gather(b.Context(), r.change))
			}
		})
	}
}
