package server

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/internal/server/live"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// namespace is one of the shared cluster, which has the owners' kinds and no controllers.
type namespace struct {
	*client
	cluster *testenv.Cluster
	name    string
}

var ownerKinds sync.Once

func serveNamespace(t *testing.T) namespace {
	t.Helper()
	cluster := testenv.Shared(t)
	ownerKinds.Do(func() {
		for _, kind := range []guard.Kind{guard.Kustomization, guard.HelmRelease, guard.Application} {
			cluster.ServeKind(t, kind.APIVersion(), string(kind), strings.ToLower(string(kind))+"s")
		}
	})
	return namespace{serveCluster(t, cluster.Config, true), cluster, cluster.Namespace(t)}
}

func serveCluster(t *testing.T, config *rest.Config, allowWrites bool) *client {
	t.Helper()
	cluster, err := live.New(config)
	must(t, err)
	return serve(t, &Server{Cluster: cluster, AllowWrites: allowWrites})
}

// object parses YAML in which NS stands for the namespace.
func (n namespace) object(t *testing.T, text string) manifest.Object {
	t.Helper()
	return testenv.Objects(t, strings.ReplaceAll(text, "NS", n.name))[0]
}

// put stores an object as a field manager does: by an apply or, for Helm and Argo CD, by a create.
func (n namespace) put(t *testing.T, manager, text string) manifest.Object {
	t.Helper()
	object := &unstructured.Unstructured{Object: n.object(t, text).With(n.name, "metadata", "namespace")}
	resource, err := n.cluster.Resource(manifest.Object(object.Object).Ref())
	must(t, err)
	if manager == "helm" || manager == "argocd-controller" {
		object, err = resource.Create(t.Context(), object, metav1.CreateOptions{FieldManager: manager})
	} else {
		object, err = resource.Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: cmp.Or(manager, "test"), Force: true})
	}
	must(t, err)
	return object.Object
}

func deployment(metadata string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, ` + metadata + `}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "web:1", args: [a]}]}
`
}

const (
	byKustomization = "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: NS}"
	byHelmRelease   = "labels: {helm.toolkit.fluxcd.io/name: apps, helm.toolkit.fluxcd.io/namespace: NS}"
)

func (n namespace) kustomization(t *testing.T, spec string) {
	t.Helper()
	n.put(t, "", `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {interval: 10m, prune: true, `+spec+`}
status:
  conditions: [{type: Ready, status: "True"}]
  inventory: {entries: [{id: NS_web_apps_Deployment, v: v1}]}
`)
}

// about makes a request about the Deployment, with further fields.
func (n namespace) about(t *testing.T, fields string) manifest.Object {
	t.Helper()
	return n.object(t, "{kind: Deployment, group: apps, namespace: NS, name: web, "+fields+"}")
}

// failingReads gives a config for the real cluster behind a proxy that fails requests for Deployments.
func failingReads(t *testing.T, config *rest.Config) *rest.Config {
	t.Helper()
	address, err := url.Parse(config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.Transport, err = rest.TransportFor(config)
	must(t, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/deployments") {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return &rest.Config{Host: front.URL}
}
