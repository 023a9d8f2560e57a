//go:build e2e

package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// TestGuardSaysWhenDataGoes compares each verdict with what becomes of a claim.
func TestGuardSaysWhenDataGoes(t *testing.T) {
	t.Parallel()
	const (
		claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
		claim     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0}, " + claimSpec + "}"
		optional  = "{{ if not .Values.stateless }}\n" + claim + "\n{{ end }}\n---\n" + settingsMap
		set       = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, ` + claimSpec + `}], persistentVolumeClaimRetentionPolicy: `
		// An operator that keelson has never heard of makes a claim for its resource.
		operator = `echo '` + thingsCRD + `' | sed '1i---' | k apply -f -; k wait --for=condition=Established crd/things.NS.test
			echo '{"apiVersion": "NS.test/v1", "kind": "Thing", "metadata": {"name": "db"}}' | k create -f -
			printf '%s\n' --- '` + claim + `' | k create -f -
			k patch pvc data-db-0 -p '{"metadata":{"ownerReferences":[{"apiVersion":"NS.test/v1","kind":"Thing","name":"db","uid":"'$(k get things.NS.test db -o 'jsonpath={.metadata.uid}')'"}]}}'`
		owned   = "until k get pvc data-db-0 -o 'jsonpath={.metadata.ownerReferences}' | grep -q db; do sleep 0.2; done"
		running = "until k get pod db-0; do sleep 0.2; done"
		release = "patch helmrelease app --type=merge -p "
	)
	for name, c := range map[string]struct {
		owner, objects, before, command string
		want                            guard.Loss
	}{
		"scale":                  {byFlux, set + "{whenScaled: Delete}}}", running, "scale statefulset db --replicas=0", guard.CertainLoss},
		"patch of the replicas":  {byRelease, set + "{whenScaled: Delete}}}", running, `patch statefulset db -p {"spec":{"replicas":0}}`, guard.CertainLoss},
		"later first ordinal":    {byRelease, set + "{whenScaled: Delete}, podManagementPolicy: Parallel}}", running, `patch statefulset db -p {"spec":{"ordinals":{"start":1}}}`, guard.CertainLoss},
		"scale that retains":     {byFlux, set + "{whenDeleted: Delete}}}", running, "scale statefulset db --replicas=0", ""},
		"delete":                 {byRelease, set + "{whenDeleted: Delete}}}", owned, "delete statefulset db", guard.CertainLoss},
		"delete that orphans":    {byRelease, set + "{whenDeleted: Delete}}}", owned, "delete statefulset db --cascade=orphan", ""},
		"an operator's resource": {byFlux, settingsMap, operator, "delete things.NS.test db", guard.CertainLoss},
		"targetNamespace":        {byRelease, claim, "", release + `{"spec":{"targetNamespace":"NS"}}`, guard.CertainLoss},
		"releaseName":            {byRelease, claim, "", release + `{"spec":{"releaseName":"other"}}`, guard.CertainLoss},
		"the same releaseName":   {byRelease, claim, "", release + `{"spec":{"releaseName":"app"}}`, ""},
		"timeout":                {byRelease, claim, "", release + `{"spec":{"timeout":"2m"}}`, ""},
		"resume":                 {byRelease, claim, "k " + release + `'{"spec":{"suspend":true,"releaseName":"other"}}'`, release + `{"spec":{"suspend":false}}`, guard.CertainLoss},
		"values":                 {byRelease, optional, "", release + `{"spec":{"values":{"stateless":true}}}`, guard.PossibleLoss},
		"values in a ConfigMap":  {byRelease + "valuesFrom: [{kind: ConfigMap, name: values, optional: true}]", optional, "", "create configmap values --from-literal=values.yaml={\"stateless\":true}", guard.PossibleLoss},
		"namePrefix":             {byFlux, claim, "", `patch kustomization app --type=merge -p {"spec":{"namePrefix":"new-"}}`, guard.PossibleLoss},
		"namePrefix, no pruning": {byFlux + "prune: false", claim, "", `patch kustomization app --type=merge -p {"spec":{"namePrefix":"new-"}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := deploy(t, c.owner, "---\n"+c.objects, nil)
			d.shell(c.before)
			ref := manifest.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: d.namespace, Name: "data-db-0"}
			uid := d.Wait(t, ref, func(o manifest.Object) bool { return o != nil }).Text("metadata", "uid")
			lost := func() bool {
				now := d.Get(t, ref)
				return now.Text("metadata", "uid") != uid || now.Get("metadata", "deletionTimestamp") != nil
			}
			if c.want != "" {
				got := d.guard(c.command)
				if verdict := got.Verdicts[0]; got.exit != 1 || !strings.Contains(verdict.Headline, "data.") || lost() {
					t.Fatalf("the write was not refused for its loss: %+v", got)
				}
			}
			if got := d.guard(c.command, "--yes"); got.exit != 0 || got.DataLoss != c.want {
				t.Fatalf("got %+v, want the loss %q", got, c.want)
			}
			if d.reconcile(); c.want == "" && lost() {
				t.Error("the claim is gone")
			}
			testenv.Eventually(t, func() error {
				if c.want != "" && !lost() {
					return errors.New("the claim is still there")
				}
				return nil
			})
		})
	}
}
