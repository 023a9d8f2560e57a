package testenv

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/testenv/tools"
	"github.com/keelson/keelson/pkg/manifest"
)

// RealSource is the label, with the value "true", that hands a source to
// source-controller. It ignores all others, so no URL in a fixture is contacted.
const RealSource = "testenv/real-source"

// Lab is a cluster with kustomize-controller, helm-controller, source-controller
// and the parts of kube-controller-manager that delete and bind: namespaces are
// emptied, owner references followed, and StatefulSets get their claims.
//
// No pod ever runs, so leave wait off in a Kustomization and set disableWait on a
// HelmRelease's install, upgrade and uninstall. The namespace flux-system exists.
type Lab struct {
	*Cluster

	artifacts *httptest.Server
}

var sharedLab = sync.OnceValues(startLab)

// SharedLab returns the one lab that the tests of a package share.
func SharedLab(t testing.TB) *Lab {
	t.Helper()
	lab, err := sharedLab()
	must(t, err)
	return lab
}

func startLab() (*Lab, error) {
	flux, err := tools.Controllers(context.Background())
	if err != nil {
		return nil, err
	}
	cluster, err := startCluster(apiServer, nil)
	if err != nil {
		return nil, err
	}
	lab := &Lab{Cluster: cluster, artifacts: httptest.NewServer(http.FileServer(http.Dir(cluster.servers.file("artifacts"))))}
	if err := lab.prepare(filepath.Join(flux, "crds")); err != nil {
		return nil, err
	}
	return lab, lab.startControllers()
}

func (l *Lab) prepare(crds string) error {
	files, err := filepath.Glob(filepath.Join(crds, "*.yaml"))
	if err != nil {
		return err
	}
	stream := []byte("{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		stream = append(append(stream, "\n---\n"...), data...)
	}
	objects, err := parse(stream)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if _, err := l.apply(object); err != nil {
			return err
		}
	}
	return errors.Join(os.Mkdir(l.servers.file("artifacts"), 0o750), os.Mkdir(l.servers.file("storage"), 0o750))
}

func (l *Lab) startControllers() error {
	if err := l.servers.start("kube-controller-manager", nil, []string{
		"--kubeconfig", l.Kubeconfig, "--secure-port", "0", "--leader-elect=false", "--kube-api-qps", "200", "--kube-api-burst", "400",
		"--controllers", "namespace,garbagecollector,deployment,replicaset,statefulset,pvc-protection,pv-protection,persistentvolume-binder",
	}, func() error { return nil }); err != nil {
		return err
	}
	addresses, err := freeAddresses(4)
	if err != nil {
		return err
	}
	storage := addresses[3]
	env := []string{"KUBECONFIG=" + l.Kubeconfig, "RUNTIME_NAMESPACE=flux-system", "TMPDIR=" + l.servers.dir}
	for i, args := range [][]string{
		{"kustomize-controller", "--no-remote-bases", "--http-retry", "0"},
		{"helm-controller", "--http-retry", "0"},
		{
			"source-controller", "--watch-label-selector", RealSource + "=true",
			"--storage-path", l.servers.file("storage"), "--storage-addr", storage, "--storage-adv-addr", storage,
		},
	} {
		// Every address that is not set would be one on all interfaces.
		flags := append([]string{"--metrics-addr", "0", "--health-addr", addresses[i], "--requeue-dependency", "1s", "--concurrent", "8"}, args[1:]...)
		if err := l.servers.start(args[0], env, flags, answers(http.DefaultClient, "http://"+addresses[i]+"/readyz")); err != nil {
			return err
		}
	}
	return nil
}

// Kustomization names a Flux Kustomization.
func Kustomization(namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization", Namespace: namespace, Name: name}
}

// HelmRelease names a HelmRelease.
func HelmRelease(namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Namespace: namespace, Name: name}
}

// Ready returns a Flux object's Ready condition, which has a status, a reason and a message.
func Ready(object manifest.Object) manifest.Object {
	for _, condition := range object.Maps("status", "conditions") {
		if condition.Text("type") == "Ready" {
			return condition
		}
	}
	return nil
}

// WaitReady returns a Flux object once it exists and its present spec has been reconciled with success.
func (l *Lab) WaitReady(t testing.TB, ref manifest.Ref) manifest.Object {
	t.Helper()
	return l.Wait(t, ref, func(object manifest.Object) bool {
		ready := Ready(object)
		return ready.Text("status") == "True" && ready.Get("observedGeneration") == object.Get("metadata", "generation")
	})
}

// Reconcile has a Kustomization or a HelmRelease reconciled at the revision last
// published, and returns it afterwards, whether that went well or not: see [Ready].
func (l *Lab) Reconcile(t testing.TB, ref manifest.Ref) manifest.Object {
	t.Helper()
	object := l.request(t, ref, "requestedAt")
	// The controller learns of a new revision by a watch of its own, which our request can overtake.
	for tries := 0; tries < 10 && l.isBehind(t, object); tries++ {
		time.Sleep(200 * time.Millisecond)
		object = l.request(t, ref, "requestedAt")
	}
	return object
}

// MustReconcile is like [Lab.Reconcile], and fails the test unless the object is then ready.
func (l *Lab) MustReconcile(t testing.TB, ref manifest.Ref) manifest.Object {
	t.Helper()
	object := l.Reconcile(t, ref)
	// The controller fails a prune if the object goes between its read and its delete. The next reconcile passes.
	if ready := Ready(object); ready.Text("reason") == "PruneFailed" && strings.Contains(ready.Text("message"), "not found") {
		object = l.Reconcile(t, ref)
	}
	if ready := Ready(object); ready.Text("status") != "True" {
		t.Fatalf("%s is not ready: %s: %s", ref, ready.Text("reason"), ready.Text("message"))
	}
	return object
}

// ForceUpgrade has Helm upgrade a release although nothing has changed, and returns the HelmRelease afterwards.
func (l *Lab) ForceUpgrade(t testing.TB, ref manifest.Ref) manifest.Object {
	t.Helper()
	return l.request(t, ref, "requestedAt", "forceAt")
}

func (l *Lab) request(t testing.TB, ref manifest.Ref, annotations ...string) manifest.Object {
	t.Helper()
	token, patch := unique("request"), manifest.Object{}
	for _, name := range annotations {
		patch = patch.With(token, "metadata", "annotations", "reconcile.fluxcd.io/"+name)
	}
	l.Patch(t, ref, patch)
	return l.Wait(t, ref, func(object manifest.Object) bool {
		status := Ready(object).Text("status")
		return object.Text("status", "lastHandledReconcileAt") == token && (status == "True" || status == "False")
	})
}

func (l *Lab) isBehind(t testing.TB, object manifest.Object) bool {
	t.Helper()
	for _, field := range []string{"sourceRef", "chartRef"} {
		if ref := object.Map("spec", field); ref.Text("kind") == "GitRepository" || ref.Text("kind") == "HelmChart" {
			source := l.Get(t, sourceRef(ref.Text("kind"), cmp.Or(ref.Text("namespace"), object.Namespace()), ref.Text("name")))
			return source.Text("status", "artifact", "revision") != object.Text("status", "lastAttemptedRevision")
		}
	}
	return false
}
