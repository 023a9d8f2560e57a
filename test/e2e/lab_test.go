//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestBinaryRuns(t *testing.T) {
	t.Parallel()
	if got := keelson(t, t.TempDir(), "--no-such-flag"); got.exit != 2 || got.stdout != "" || !strings.Contains(got.stderr, "unknown flag") {
		t.Errorf("got %+v", got)
	}
}

// The other tests would pass wrongly in a lab that applies or deletes nothing.
func TestLabAppliesUpgradesAndPrunes(t *testing.T) {
	t.Parallel()
	lab := testenv.SharedLab(t)
	namespace := lab.Namespace(t)
	publishChart := func(version string) {
		lab.PublishChart(t, namespace, "store", testenv.Files{
			"Chart.yaml": "{apiVersion: v2, name: store, version: " + version + "}",
			"templates/store.yaml": `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store, labels: {version: {{ .Chart.Version }}, revision: "{{ .Release.Revision }}"}}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec: {containers: [{name: store, image: store}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`,
		})
	}
	publishChart("1.0.0")
	lab.Publish(t, namespace, "repo", testenv.Files{"release.yaml": `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: store}
spec:
  interval: 1h
  chartRef: {kind: HelmChart, name: store}
  install: {disableWait: true}
  upgrade: {disableWait: true}
  uninstall: {disableWait: true}
`})
	apps := lab.Apply(t, fmt.Sprintf(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: %s}
spec: {interval: 1h, prune: true, targetNamespace: %[1]s, sourceRef: {kind: GitRepository, name: repo}}
`, namespace))[0].Ref()
	release := testenv.HelmRelease(namespace, "store")
	store := manifest.Ref{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: namespace, Name: "store"}
	claim := manifest.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: namespace, Name: "data-store-0"}
	lab.WaitReady(t, release)
	lab.Wait(t, claim, func(o manifest.Object) bool { return len(o.List("metadata", "ownerReferences")) > 0 })

	publishChart("1.1.0")
	lab.MustReconcile(t, release)
	lab.ForceUpgrade(t, release)
	if got := lab.Get(t, store); got.Label("version") != "1.1.0" || got.Label("revision") != "3" {
		t.Errorf("labels after two upgrades: %v", got.Get("metadata", "labels"))
	}

	revision := lab.Publish(t, namespace, "repo", testenv.Files{"README.md": "nothing is left"})
	if got := lab.MustReconcile(t, testenv.Kustomization(namespace, apps.Name)).Text("status", "lastAppliedRevision"); got != revision {
		t.Errorf("applied %s, want %s", got, revision)
	}
	lab.WaitGone(t, claim)
}
