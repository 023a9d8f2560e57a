//go:build unix

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

// BenchmarkGuard times a verdict beside one kubectl get, on a real API server
// with few owners and then with many.
//
//	go test ./bench -bench Guard -benchtime 30x
//
// KUBECTL is the command of the peer.
func BenchmarkGuard(b *testing.B) {
	keelson, kubectl := build(b), os.Getenv("KUBECTL")
	cluster := testenv.Start(b)
	b.Setenv("KUBECONFIG", cluster.Kubeconfig)
	b.Setenv("KUBECACHEDIR", b.TempDir())
	cluster.Apply(b, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kustomizations.kustomize.toolkit.fluxcd.io},
		spec: {group: kustomize.toolkit.fluxcd.io, scope: Namespaced, names: {kind: Kustomization, plural: kustomizations},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	have := 0
	for _, owners := range []int{10, 1000} {
		err := parallel.Each(b.Context(), owners-have, func(i int) {
			for _, object := range ownedDeployment(b, have+i) {
				resource, err := cluster.Resource(object.Ref())
				if err == nil {
					_, err = resource.Apply(b.Context(), object.Name(), &unstructured.Unstructured{Object: object}, metav1.ApplyOptions{FieldManager: "kustomize-controller"})
				}
				if err != nil {
					b.Error(err)
				}
			}
		})
		if have = owners; err != nil || b.Failed() {
			b.Fatal(err)
		}
		// The two take turns, so that a busy machine slows both alike.
		compare := func(name, own, peer string) {
			b.Run(fmt.Sprintf("%s/owners=%d", name, owners), func(b *testing.B) {
				scripts := []string{own, peer}
				if kubectl == "" {
					scripts = scripts[:1]
				}
				var cpu, wall [2]time.Duration
				run(b, ".", "sh", "-c", strings.Join(scripts, "; "), keelson, kubectl) // fills the cache of discovery
				for b.Loop() {
					for i, script := range scripts {
						start := time.Now()
						cpu[i] += run(b, ".", "sh", "-c", script, keelson, kubectl).cpu
						wall[i] += time.Since(start)
					}
				}
				for i, who := range []string{"keelson", "kubectl"}[:len(scripts)] {
					b.ReportMetric(cpu[i].Seconds()/float64(b.N), who+"-cpu-s")
					b.ReportMetric(wall[i].Seconds()/float64(b.N), who+"-wall-s")
				}
			})
		}
		compare("verdict", `"$0" guard deployment/app1 --set spec.replicas=5; test $? = 1`, `"$1" get deployment/app1`)
		if kubectl != "" {
			const scale = `"$1" scale deployment/app2 --replicas=$$`
			compare("scale", `"$0" guard --yes -- `+scale, scale)
		}
	}
}

// ownedDeployment makes a Deployment and its Kustomization, which that of the first one manages.
func ownedDeployment(b *testing.B, n int) []manifest.Object {
	const labels = "labels: {kustomize.toolkit.fluxcd.io/namespace: default, kustomize.toolkit.fluxcd.io/name: app"
	return testenv.Objects(b, fmt.Sprintf(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app%[1]d, namespace: default, %[2]s0}}
spec: {interval: 10m, sourceRef: {kind: GitRepository, name: flux-system}}
status: {inventory: {entries: [{id: default_app%[1]d_apps_Deployment}, {id: default_app1_kustomize.toolkit.fluxcd.io_Kustomization}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app%[1]d, namespace: default, %[2]s%[1]d}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}
`, n, labels))
}
