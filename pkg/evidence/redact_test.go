package evidence_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
)

func TestSavedEvidenceHoldsNothingMadeOfASecret(t *testing.T) {
	const secret, hash = "Qz7vexKwyj4Tn", "9f86d081884c7d65"
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	objects := testenv.Objects(t, strings.NewReplacer("SECRET", secret, "LOWER", strings.ToLower(secret), "CUT", secret[2:10], "ENCODED", encoded, "HASH", hash).Replace(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system, tenant: CUT}
  annotations:
    checksum: HASH
    kubectl.kubernetes.io/last-applied-configuration: '{"kind": "Deployment", "spec": {"template": {"spec": {"hostname": "LOWER"}}}}'
  managedFields:
  - manager: kustomize-controller
    operation: Apply
    fieldsV1: {'f:spec': {'f:replicas': {}, 'f:template': {'f:spec': {'f:containers': {'k:{"name":"LOWER"}': {'f:image': {}}}}}}}
spec:
  replicas: 2
  template:
    spec:
      hostname: LOWER
      nodeSelector: {SECRET: a}
      containers:
      - {name: LOWER, image: 'web:1', imagePullPolicy: Always, args: [HASH], env: [{name: URL, value: 'db://SECRET@db'}, {name: AUTH, value: ENCODED}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1h
  commonMetadata: {labels: {tenant: CUT}}
  postBuild: {substituteFrom: [{kind: Secret, name: vars}]}
status:
  conditions: [{type: Ready, status: 'True', message: 'applied SECRET'}]
  inventory: {entries: [{id: shop_web_apps_Deployment, v: v1}]}
---
apiVersion: v1
kind: Secret
metadata: {name: vars, namespace: flux-system}
data: {word: ENCODED, policy: QWx3YXlz, group: YXBwcw==}
`))
	deployment, owner := objects[0], objects[1]
	change := guard.Change{Before: deployment, After: deployment.With(int64(3), "spec", "replicas"), Manager: "kubectl"}
	for name, cluster := range map[string]evidence.Saved{
		"the Secret is read": objects,
		"the Secret is gone": {deployment, owner.Without("spec", "commonMetadata").Without("status", "conditions")},
	} {
		recorder := &evidence.Recorder{Reader: cluster}
		found, dir := (&evidence.Gatherer{Reader: recorder}).Gather(t.Context(), change), filepath.Join(t.TempDir(), "saved")
		if _, err := recorder.Save(dir, change, found); err != nil {
			t.Fatal(err)
		}
		var files []string
		for _, file := range []string{"before", "after", "objects"} {
			data, err := os.ReadFile(filepath.Join(dir, file+".json"))
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, string(data))
		}
		saved := strings.Join(files, "")
		for _, trace := range []string{secret[2:10], encoded, hash} {
			if strings.Contains(strings.ToLower(saved), strings.ToLower(trace)) {
				t.Errorf("%s: %s is in %s", name, trace, saved)
			}
		}
		for _, kept := range []string{`"replicas": 3`, `"Always"`, "shop_web_apps_Deployment", `"f:replicas"`, `"kustomize.toolkit.fluxcd.io/name": "apps"`} {
			if !strings.Contains(saved, kept) {
				t.Errorf("%s: %s is not in %s", name, kept, saved)
			}
		}
	}
}
