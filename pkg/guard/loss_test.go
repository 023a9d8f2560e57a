package guard_test

import (
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestWritesThatLoseData(t *testing.T) {
	const (
		claims    = "status: {inventory: {entries: [{id: shop_data__PersistentVolumeClaim}]}}}"
		stateless = "status: {inventory: {entries: [{id: shop_web_apps_Deployment}]}}}"
		ks        = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {prune: true, path: a}, "
		release   = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a, namespace: shop}, spec: {chart: {spec: {chart: a, sourceRef: {kind: HelmRepository}}}}, "
		app       = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {syncPolicy: {automated: {prune: true}}}, status: {resources: [{kind: PersistentVolumeClaim, name: data}]}}"
		set       = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, volumeClaimTemplates: [{metadata: {name: data}}], persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}"
		volume    = "{apiVersion: v1, kind: PersistentVolume, spec: {persistentVolumeReclaimPolicy: Retain}, status: {phase: "
		source    = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: repo}}"
	)
	// A write is PATH=VALUE, or a path whose new value is not known.
	for _, c := range []struct {
		object, write string
		want          guard.Loss
	}{
		{set, "spec.replicas=1", guard.CertainLoss},
		{set, "spec.replicas", guard.PossibleLoss},
		{set, "spec.replicas=3", ""},
		{ks + claims, "spec.path=b", guard.PossibleLoss},
		{ks + claims, "spec.interval=1m", ""},
		{ks + claims, "spec.suspend=true", ""},
		{ks + claims, "spec.force=true", guard.PossibleLoss},
		{ks + stateless, "spec.path=b", ""},
		{release + claims, "spec.storageNamespace=b", guard.CertainLoss},
		{release + claims, "spec.chart.spec.chart=b", guard.CertainLoss},
		{release + claims, "spec.releaseName", guard.PossibleLoss},
		{release + claims, "spec.chart.spec.version='2'", guard.PossibleLoss},
		{release + claims, "spec.chart.spec.interval=1m", ""},
		{release + stateless, "spec.releaseName=b", guard.PossibleLoss},
		{release + stateless, "spec.values.replicas=2", ""},
		{app, "spec.source.path=b", guard.PossibleLoss},
		{app, "spec.syncPolicy.automated.selfHeal=true", ""},
		{volume + "Released}}", "spec.persistentVolumeReclaimPolicy=Delete", guard.CertainLoss},
		{volume + "Bound}}", "spec.persistentVolumeReclaimPolicy=Delete", ""},
		{"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {deletionTimestamp: now, finalizers: [a]}}", "metadata.finalizers=null", guard.CertainLoss},
		{"{apiVersion: v1, kind: PersistentVolumeClaim}", "metadata.ownerReferences=[{uid: a}]", guard.PossibleLoss},
		{source, "spec.ref.branch=next", guard.PossibleLoss},
		{source, "spec.suspend=true", ""},
	} {
		change := describe(object(c.object), fields(c.write))
		if pattern, text, err := manifest.CutPattern(c.write); err == nil {
			change.Described = nil
			if change.After, err = pattern.Set(change.Before, func(manifest.Path, any) any { return object("{v: " + text + "}")["v"] }); err != nil {
				t.Fatal(err)
			}
		}
		v := guard.Judge(change, guard.Evidence{Consumers: []manifest.Object{object(ks + claims)}})
		if loses := c.want != ""; v.DataLoss != c.want || v.RequiresAck != loses || strings.HasSuffix(v.Headline, " data.") != loses {
			t.Errorf("%s of a %s: got %q and %+v, want the loss %q", c.write, change.Before.Kind(), v.Headline, v.Result, c.want)
		}
	}
}

func TestDataThatGoesByWhatTheOwnerDoes(t *testing.T) {
	claim := object("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}")
	grow := guard.Change{Before: claim, After: claim.With("2Gi", "spec", "resources", "requests", "storage")}
	set := object("{apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 1, volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}")
	refused := func(o *guard.Owner) { o.Source.Object, o.Refusal = claim, "spec: no" }
	for name, c := range map[string]struct {
		change   guard.Change
		evidence guard.Evidence
		want     guard.Loss
	}{
		"force":                     {grow, owned(guard.Kustomization, "{force: true}", refused), guard.CertainLoss},
		"no force":                  {grow, owned(guard.Kustomization, "{}", refused), ""},
		"remediation by uninstall":  {grow, owned(guard.HelmRelease, "{upgrade: {remediation: {retries: 1, strategy: uninstall}}}", refused), guard.PossibleLoss},
		"a scale up that is undone": {guard.Change{Before: set, After: set.With(int64(2), "spec", "replicas")}, owned(guard.Kustomization, "{}", func(o *guard.Owner) { o.Source.Object = set }), guard.PossibleLoss},
	} {
		// To make the change in the source avoids the loss, so that is still offered.
		if v := guard.Judge(c.change, c.evidence); v.DataLoss != c.want || len(v.Remedies) == 0 {
			t.Errorf("%s: got %+v and %v, want the loss %q", name, v.Result, v.Remedies, c.want)
		}
	}
}

func TestFurtherDataKinds(t *testing.T) {
	remove := guard.Change{Before: object("{apiVersion: example.com/v1, kind: Ledger}")}
	if plain, named := guard.Judge(remove, guard.Evidence{}), guard.Judge(remove, guard.Evidence{DataKinds: []string{"ledgers"}}); plain.RequiresAck || named.DataLoss != guard.CertainLoss {
		t.Errorf("got %+v, and with the kind named %+v", plain.Result, named.Result)
	}
}
