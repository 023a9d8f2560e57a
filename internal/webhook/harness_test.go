package webhook_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/internal/webhook"
	"github.com/keelson/keelson/pkg/manifest"
)

const shipped = "../../deploy/webhook"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replica is a webhook that is registered for a namespace of its own in a real API server.
type replica struct {
	*testenv.Cluster
	t                            *testing.T
	namespace, dir               string
	reviewAddress, statusAddress string
	// drain does what SIGTERM does, and wait returns what Serve did.
	drain func()
	wait  func() error
}

var installKinds sync.Once

// start runs a replica, under the shipped RBAC unless a user is given.
func start(t *testing.T, opts webhook.Options, user *testenv.Client) *replica {
	t.Helper()
	r := &replica{Cluster: testenv.Shared(t), t: t, dir: t.TempDir()}
	installKinds.Do(func() {
		r.ServeKind(t, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations")
		r.ServeKind(t, "argoproj.io/v1alpha1", "Application", "applications")
		r.ServeKind(t, "argoproj.io/v1alpha1", "AppProject", "appprojects")
	})
	if user == nil {
		user = r.WebhookUser(t, shipped)
	}
	r.namespace = r.Namespace(t)
	opts.Listen, opts.StatusListen = "127.0.0.1:0", "127.0.0.1:0"
	opts.CertFile, opts.KeyFile = r.WriteServingPair(t, r.dir, "first")
	log, err := os.Create(filepath.Join(r.dir, "log"))
	must(t, err)
	server, err := webhook.Listen(t.Context(), user.Config, opts, slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	must(t, err)
	r.reviewAddress, r.statusAddress = server.Addresses()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- errors.Join(server.Serve(ctx), log.Close()) }()
	r.drain, r.wait = cancel, sync.OnceValue(func() error { return <-done })
	t.Cleanup(func() { must(t, r.wait()) })

	r.awaitStatus("/readyz", "ok")
	r.RegisterWebhook(t, shipped, r.reviewAddress, r.namespace)
	testenv.Eventually(t, func() error {
		r.kubectl("create", "configmap", "probe", "--dry-run=server")
		return lacks(r.log(), "/probe")
	})
	return r
}

// lacks returns an error unless text has all the parts.
func lacks(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is not in:\n%s", part, text)
		}
	}
	return nil
}

func (r *replica) log() string {
	text, err := os.ReadFile(filepath.Join(r.dir, "log"))
	must(r.t, err)
	return string(text)
}

func (r *replica) status(path string) (code int, body string) {
	r.t.Helper()
	response, err := http.Get("http://" + r.statusAddress + path)
	must(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(r.t, err)
	return response.StatusCode, string(text)
}

func (r *replica) awaitStatus(path string, parts ...string) {
	r.t.Helper()
	testenv.Eventually(r.t, func() error {
		_, body := r.status(path)
		return lacks(body, parts...)
	})
}

func (r *replica) kubectl(args ...string) string {
	r.t.Helper()
	return r.Kubectl(r.t, append(args, "-n", r.namespace)...)
}

// awaitWarning repeats a dry run until the caches have caught up with the test.
func (r *replica) awaitWarning(args string, parts ...string) {
	r.t.Helper()
	var err error
	tries := 0
	testenv.Eventually(r.t, func() error {
		if err, tries = lacks(r.kubectl(append(strings.Fields(args), "--dry-run=server")...), parts...), tries+1; tries > 60 {
			return nil
		}
		return err
	})
	must(r.t, err)
}

func (r *replica) wantQuiet(out string) {
	r.t.Helper()
	if strings.Contains(out, "keelson") {
		r.t.Errorf("want no warning, got:\n%s", out)
	}
}

// applyAs applies objects under a controller's field manager. NS stands for the namespace.
func (r *replica) applyAs(manager, yaml string) (last manifest.Ref) {
	r.t.Helper()
	for _, object := range testenv.Objects(r.t, strings.ReplaceAll(yaml, "NS", r.namespace)) {
		object = object.With(r.namespace, "metadata", "namespace")
		resource, err := r.Resource(object.Ref())
		must(r.t, err)
		_, err = resource.Apply(r.t.Context(), object.Name(), &unstructured.Unstructured{Object: object}, metav1.ApplyOptions{FieldManager: manager, Force: true})
		must(r.t, err)
		last = object.Ref()
	}
	return last
}

const fluxLabels = "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: NS}"

func deployment(metadata string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, ` + metadata + `}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`
}

// fluxApplies leaves what Flux would: a Deployment, a Secret and their Kustomization, which it returns.
func (r *replica) fluxApplies() manifest.Ref {
	r.t.Helper()
	return r.applyAs("kustomize-controller", deployment(fluxLabels)+`
---
{apiVersion: v1, kind: Secret, metadata: {name: login, `+fluxLabels+`}, data: {password: b2xkLXZhbHVl}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {interval: 10m, path: ./apps, sourceRef: {kind: GitRepository, name: fleet}}
status: {conditions: [{type: Ready, status: "True"}], inventory: {entries: [{id: NS_web_apps_Deployment}, {id: NS_login__Secret}, {id: NS_gone__ConfigMap}, {id: NS_edge_example.com_Gateway}]}}`)
}
