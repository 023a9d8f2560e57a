package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// loadSaved reads a folder of testdata/saved, which guard --save wrote beside real Flux controllers.
func loadSaved(t testing.TB, name, manager string) recording {
	t.Helper()
	load := func(file string) evidence.Saved {
		objects, err := evidence.Load(filepath.Join("testdata", "saved", name, file+".json"))
		if err != nil && (file == "objects" || !os.IsNotExist(err)) {
			t.Fatal(err)
		}
		return objects
	}
	r := recording{name: name, cluster: load("objects"), source: load("source")}
	r.change.Before, r.change.After = append(load("before"), nil)[0], append(load("after"), nil)[0]
	r.change.Manager, r.change.Subresource, _ = strings.Cut(manager, " ")
	return r
}

func addOwner(kind guard.Kind, namespace, rest string) string {
	return "add {apiVersion: " + kind.APIVersion() + ", kind: " + string(kind) + ", metadata: {name: app, namespace: " + namespace + "}, " + rest + "}"
}

func inventory(ids string) string {
	return "inventory: {entries: [{id: " + strings.ReplaceAll(ids, " ", "}, {id: ") + "}]}"
}

func TestSavedWrites(t *testing.T) {
	const (
		patch, kept = "kubectl-patch", "flux-client-side-apply"
		failing     = "conditions: [{type: Ready, status: 'False', reason: ReconciliationFailed}], lastAppliedRevision: a, lastAttemptedRevision: b, "
		refused     = "add {apiVersion: v1, kind: Status, reason: Forbidden, message: 'x is forbidden', details: "
	)
	// Each has the outcome and any loss, the folder, the writer, and steps as for vary.
	for name, c := range map[string][]string{
		"database":                      {"undone certain", "cnpg-delete", ""},
		"database that left Git":        {"stays certain", "cnpg-delete-preserved", ""},
		"scale that deletes claims":     {"stays certain", "scale-deletes-claims", "kubectl scale"},
		"reinstall":                     {"stays certain", "hr-targetnamespace", kept},
		"crds folder":                   {"stays", "crds-dir-false-undone", patch},
		"crds folder, older controller": {"unknown", "crds-dir-false-undone", patch, "add {apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, namespace: flux-system}, spec: {template: {spec: {containers: [{image: 'fluxcd/helm-controller:v1.6.3'}]}}}}"},
		"crds folder, delete":           {"undone-later possible", "crds-dir-delete", ""},
		"generated chart":               {"undone", "helmchart-patch", patch},
		"generated chart, delete":       {"undone", "helmchart-patch", "", "deleted"},
		"older version":                 {"undone", "hpa-v1-source", kept},
		"older version, no source":      {"undone", "hpa-v1-source", kept, "sourceless"},
		"Pod out of its selector":       {"stays", "quarantine-pod", "kubectl-label"},
		"Pod still selected":            {"undone-later", "quarantine-pod", "kubectl-label", "unwritten", "write metadata.labels.debug=x"},
		"removed field":                 {"unknown", "readd-removed-field", kept},
		"repeated write":                {"undone", "fix-repeat-is-noop-patch", kept},
		"Secret under drift detection":  {"blocks-owner", "secret-stringdata-drift", patch},
		"alias":                         {"stays", "serviceaccount-alias", "kubectl-set"},
		"cordon":                        {"undone", "fix-drain-no-flag", "kubectl"},
		"replace":                       {"undone", "fix-points-at-kustomization-name", "kubectl-replace"},

		// These folders have no owner, so the steps add the one that the cluster had.
		"replaced, no owners given":        {"unknown", "stays-after-replace-ks", patch},
		"new, no owners given":             {"unknown", "create-in-failing-revision", "kubectl-create"},
		"replaced":                         {"undone", "stays-after-replace-ks", patch, addOwner(guard.Kustomization, "ops", "status: {"+inventory("g17_cfg__ConfigMap")+"}")},
		"replaced, in no inventory":        {"stays", "stays-after-replace-ks", patch, addOwner(guard.Kustomization, "ops", "status: {"+inventory("g17_other__ConfigMap")+"}")},
		"replaced, release":                {"unknown", "stays-after-replace-hr", patch, addOwner(guard.HelmRelease, "g18", "status: {"+inventory("g18_cfg__ConfigMap")+"}")},
		"failing revision":                 {"unknown", "create-in-failing-revision", "kubectl-create", addOwner(guard.Kustomization, "ops", "status: {"+failing+inventory("g68_cfg__ConfigMap")+"}")},
		"failing elsewhere":                {"stays", "create-in-failing-revision", "kubectl-create", addOwner(guard.Kustomization, "ops", "status: {"+failing+inventory("far_cfg__ConfigMap")+"}")},
		"failing health check":             {"stays", "create-in-failing-revision", "kubectl-create", addOwner(guard.Kustomization, "ops", "status: {"+strings.Replace(failing, "ReconciliationFailed", "HealthCheckFailed", 1)+inventory("g68_cfg__ConfigMap")+"}")},
		"first revision fails":             {"unknown", "create-in-failing-revision", "kubectl-create", addOwner(guard.Kustomization, "ops", "spec: {targetNamespace: g68}")},
		"release not installed yet":        {"unknown", "create-in-failing-revision", "kubectl-create", addOwner(guard.HelmRelease, "g68", "spec: {}")},
		"Application that does not render": {"unknown", "create-in-failing-revision", "kubectl-create", addOwner(guard.Application, "argocd", "spec: {destination: {name: in-cluster, namespace: g68}}, status: {conditions: [{type: ComparisonError}]}")},
		"records forbidden":                {"unknown", "create-in-failing-revision", "kubectl-create", refused + "{kind: Secret}}"},
		"inventories forbidden":            {"unknown", "create-in-failing-revision", "kubectl-create", refused + "{group: kustomize.toolkit.fluxcd.io, kind: Kustomization}}"},
		"claims forbidden":                 {"unknown", "cnpg-delete-preserved", "", "live apiVersion=example.com/v1", "live spec=null", "deleted", refused + "{kind: PersistentVolumeClaim}}"},
	} {
		v := loadSaved(t, c[1], c[2]).vary(t, c[3:]...).judge(t)
		if got := strings.TrimSpace(string(v.Outcome) + " " + string(v.DataLoss)); got != c[0] {
			t.Errorf("%s: got %s, want %s: %s", name, got, c[0], v.Reason)
		}
		if loses := v.DataLoss != ""; loses != strings.Contains(v.Headline, " data.") || loses && !v.RequiresAck {
			t.Errorf("%s: with the loss %q, requiresAck is %t and the headline %q", name, v.DataLoss, v.RequiresAck, v.Headline)
		}
	}
}

func TestRemediesOfSavedWrites(t *testing.T) {
	for _, c := range []struct{ name, manager, want, unwanted string }{
		{"fix-drain-no-flag", "kubectl", "annotate --overwrite node/g38 kustomize.toolkit.fluxcd.io/ssa=merge", "make it with --field-manager"},
		{"fix-repeat-is-noop-patch", "flux-client-side-apply", "pause its owner", "make it with --field-manager"},
		{"fix-points-at-kustomization-name", "kubectl-replace", "Change data.mode at", "metadata.labels"},
		{"hpa-v1-source", "kubectl-patch", "Change spec.targetCPUUtilizationPercentage at", "spec.metrics"},
		{"helmchart-patch", "kubectl-patch", "spec.chart", "values"},
		{"cnpg-delete", "", "", " "},
	} {
		var texts []string
		for _, remedy := range loadSaved(t, c.name, c.manager).judge(t).Remedies {
			texts = append(append(texts, remedy.Text), remedy.Commands...)
		}
		all := strings.Join(texts, "\n")
		if !strings.Contains(all, c.want) || strings.Contains(all, c.unwanted) {
			t.Errorf("%s: got %q, want %q and not %q", c.name, all, c.want, c.unwanted)
		}
	}
}

// Like TestRulesBeyondTheRecordings, for what other objects and the controllers' settings tell.
func TestRulesOfRelatedObjects(t *testing.T) {
	const (
		left     = "argo-removed-from-source-no-prune"
		pruning  = "owner spec.syncPolicy.automated.prune=true"
		options  = "owner spec.syncPolicy.syncOptions="
		own      = `live metadata.annotations["argocd.argoproj.io/sync-options"]=`
		override = "add {apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller, namespace: flux-system}, spec: {template: {spec: {containers: [{args: "
		params   = "add {apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm, namespace: argocd}, data: {applicationsetcontroller.policy: sync"
		never    = "owner spec.syncPolicy.applicationsSync=create-only"
	)
	recordings := recordingsByName(t)
	scaler := func(target string) string {
		return "add {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h, namespace: " + recordings["ks-scale-undeclared"].change.Before.Namespace() +
			"}, spec: {scaleTargetRef: {kind: Deployment, name: " + target + "}}}"
	}
	olderVersion := []string{"ks-custom-update-undeclared", "source apiVersion=" + recordings["ks-custom-update-undeclared"].change.Before.APIVersion() + "beta1"}
	custom := []string{"ks-crd-plain-list-add", "unwritten", "manager dashboard", "write spec.peers[name=b].weight=1",
		"source apiVersion=" + recordings["ks-crd-plain-list-add"].change.Before.APIVersion() + "beta1"}
	for name, c := range map[string][]string{
		"the object's Prune wins":         {"undone", left, pruning, options + "[Prune=false]", own + "Prune=true"},
		"the object's Prune=confirm wins": {"undone-later", left, pruning, options + "[Prune=false]", own + "Prune=confirm"},
		"the object needs no confirming":  {"undone", left, pruning, options + "[Prune=confirm]", own + "Prune=true"},
		"the Application's is a default":  {"stays", left, pruning, options + "[Prune=false]"},
		"the first Prune counts":          {"undone", left, pruning, own + "'Prune=true,Prune=false'"},
		"overridden manager":              {"undone", "ks-custom-update-undeclared", "manager dashboard", override + "[--override-manager=dash]}]}}}}"},
		"overridden in two words":         {"undone", "ks-custom-update-undeclared", "manager dashboard", override + "[--override-manager, dashboard]}]}}}}"},
		"another manager is overridden":   {"stays", "ks-custom-update-undeclared", "manager dashboard", override + "[--override-manager=lens]}]}}}}"},
		"the controller's policy wins":    {"undone", "argo-appset-enabled-false", never, params + "}}"},
		"a set may override that":         {"stays", "argo-appset-enabled-false", never, params + ", applicationsetcontroller.enable.policy.override: 'true'}}"},
		"autoscaler that has not scaled":  {"unknown", "ks-scale-undeclared", scaler(recordings["ks-scale-undeclared"].change.Before.Name())},
		"another's autoscaler":            {"stays", "ks-scale-undeclared", scaler("other")},
		"version that is not known":       append([]string{"unknown"}, olderVersion...),
		"custom versions that are alike":  append([]string{"stays"}, custom...),
		"newer revision, no source":       {"unknown", "ks-custom-update-undeclared", "sourceless", "second status.artifact.revision=next"},
		"written since, no source":        {"unknown", "ks-custom-update-undeclared", "sourceless", "live metadata.resourceVersion='99999999'", "live metadata.generation=2"},
		"long reconcile, no source":       {"unknown", "ks-custom-update-undeclared", "sourceless", "live metadata.generation=2", "owner status.history[0].lastReconciledDuration=5m"},
	} {
		if v := recordings[c[1]].vary(t, c[2:]...).judge(t); string(v.Outcome) != c[0] {
			t.Errorf("%s: got %s, want %s: %s", name, v.Outcome, c[0], v.Reason)
		}
	}

	converted := recordings[custom[0]].vary(t, custom[1:]...)
	for i, object := range converted.cluster {
		if object.Kind() == "CustomResourceDefinition" {
			converted.cluster[i] = object.With(map[string]any(manifest.Object{"strategy": "Webhook"}), "spec", "conversion")
		}
	}
	if v := converted.judge(t); v.Outcome != guard.Unknown {
		t.Errorf("with a conversion webhook, got %+v", v.Result)
	}
}
