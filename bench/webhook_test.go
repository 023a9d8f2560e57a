//go:build unix

package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

// BenchmarkWebhook sends the binary 1,000 reviews a second over TLS on loopback,
// while it watches a real API server with 5,000 Kustomizations of 20 objects each.
//
//	go test ./bench -run '^$' -bench Webhook -benchtime 1x
//
// Each review changes the image of another owner's Deployment, and gets a warning.
// Latency counts from when a review was due, so a stall is not hidden. sent-late-p99-ms is
// the share of that which passed before it was sent: if that is large, the machine is busy
// and the run says little. OWNERS and RATE change the sizes.
func BenchmarkWebhook(b *testing.B) {
	const seconds = 15
	size := func(variable string, usual int) int {
		n, _ := strconv.Atoi(os.Getenv(variable))
		return cmp.Or(n, usual)
	}
	owners, rate := size("OWNERS", 5000), size("RATE", 1000)
	keelson := build(b)
	cluster := testenv.Start(b)
	createOwners(b, cluster, owners)
	review := webhookReview(b, cluster)
	hook := cluster.StartWebhook(b, keelson, "../deploy/webhook")

	transport := cluster.Transport()
	transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = 64, 64
	client := &http.Client{Transport: transport, Timeout: time.Minute}
	send := func(i int) {
		body := bytes.ReplaceAll(review, []byte("app-00000"), []byte(ownerName(i*7919%owners)))
		response, err := client.Post("https://"+hook.Reviews+"/review", "application/json", bytes.NewReader(body))
		if err == nil {
			body, err = io.ReadAll(response.Body)
			response.Body.Close()
		}
		if (err != nil || !bytes.Contains(body, []byte("will undo")) && !bytes.Contains(body, []byte("could not judge"))) && !b.Failed() {
			b.Errorf("%v: %.300s", err, body)
		}
	}
	// An API server keeps its connections, so the handshakes of a first burst are not measured.
	sendAtRate(b, 100*rate, transport.MaxConnsPerHost, send)
	sendAtRate(b, rate, rate, send)
	// The sender's own collections would count as the webhook's delay.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var sent, answered []time.Duration
	cpu := hook.Metric(b, "process_cpu_seconds_total")
	for b.Loop() {
		runtime.GC()
		s, a := sendAtRate(b, rate, rate*seconds, send)
		sent, answered = append(sent, s...), append(answered, a...)
	}
	cpu = hook.Metric(b, "process_cpu_seconds_total") - cpu
	slices.Sort(sent)
	slices.Sort(answered)
	n := len(answered)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(n)/b.Elapsed().Seconds(), "reviews/s")
	b.ReportMetric(answered[n/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(answered[n*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(sent[n*99/100].Seconds()*1000, "sent-late-p99-ms")
	b.ReportMetric(cpu*1000/float64(n), "cpu-ms/review")
	b.ReportMetric(hook.Metric(b, `keelson_webhook_reviews_total{outcome="failed"}`), "unjudged")
	b.ReportMetric(float64(costOf(hook.Stop(b)).peakBytes)/1e6, "peak-MB")
}

// sendAtRate returns how long after it was due each review was sent, and answered.
func sendAtRate(b *testing.B, rate, count int, send func(i int)) (sent, answered []time.Duration) {
	sent, answered = make([]time.Duration, count), make([]time.Duration, count)
	start := time.Now()
	var wg sync.WaitGroup
	for i := 0; i < count && !b.Failed(); i++ {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(rate))
		time.Sleep(time.Until(due))
		wg.Go(func() {
			sent[i] = time.Since(due)
			send(i)
			answered[i] = time.Since(due)
		})
	}
	wg.Wait()
	return sent, answered
}

func ownerName(i int) string { return fmt.Sprintf("app-%05d", i) }

func createOwners(b *testing.B, cluster *testenv.Cluster, count int) {
	cluster.ServeKind(b, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations")
	entries := []string{"{id: default_app-00000_apps_Deployment, v: v1}"}
	for i := range 19 {
		entries = append(entries, fmt.Sprintf("{id: default_app-00000-settings-%d__ConfigMap, v: v1}", i))
	}
	revision := "main@sha1:" + strings.Repeat("5a", 20)
	owner := testenv.Objects(b, `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-00000, namespace: default}
spec: {interval: 10m, prune: true, path: ./apps/app-00000, sourceRef: {kind: GitRepository, name: fleet}}
status:
  lastAppliedRevision: `+revision+`
  lastAttemptedRevision: `+revision+`
  conditions: [{type: Ready, status: "True", reason: ReconciliationSucceeded, lastTransitionTime: "2026-01-01T00:00:00Z", message: "Applied revision: `+revision+`"}]
  inventory: {entries: [`+strings.Join(entries, ", ")+`]}`)[0]
	resource, err := cluster.Resource(owner.Ref())
	if err != nil {
		b.Fatal(err)
	}
	text, _ := json.Marshal(owner)
	if err := parallel.Each(b.Context(), count, func(i int) {
		var object unstructured.Unstructured
		err := object.UnmarshalJSON(bytes.ReplaceAll(text, []byte("app-00000"), []byte(ownerName(i))))
		if err == nil {
			_, err = resource.Create(b.Context(), &object, metav1.CreateOptions{})
		}
		if err != nil {
			b.Error(err)
		}
	}); err != nil || b.Failed() {
		b.Fatal(err)
	}
}

// webhookReview has the API server make both objects, with its defaults and managed fields.
func webhookReview(b *testing.B, cluster *testenv.Cluster) []byte {
	apply := cluster.Command(b, testenv.Tool(b, "kubectl"), "apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-")
	apply.Stdin = strings.NewReader(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-00000
  labels: {kustomize.toolkit.fluxcd.io/name: app-00000, kustomize.toolkit.fluxcd.io/namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: app-00000}}
  template:
    metadata: {labels: {app: app-00000}}
    spec:
      containers:
        - name: web
          image: web:1
          ports: [{name: http, containerPort: 8080}]
          env: [{name: MODE, value: live}, {name: REGION, value: eu}]
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}}`)
	if out, err := apply.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	ref := manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "default", Name: ownerName(0)}
	before := cluster.Get(b, ref)
	cluster.Kubectl(b, "set", "image", "deployment/"+ref.Name, "web=web:2")
	review, _ := json.Marshal(manifest.Object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": manifest.Object{
		"uid": "1", "operation": "UPDATE", "namespace": ref.Namespace, "name": ref.Name,
		"resource": metav1.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
		"userInfo": manifest.Object{"username": "operator"}, "options": manifest.Object{"fieldManager": "kubectl-set"},
		"oldObject": before, "object": cluster.Get(b, ref),
	}})
	return review
}
