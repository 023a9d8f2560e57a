//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

// shop is a project with one cluster, deployed from a bootstrap path in the lab.
type shop struct {
	t   *testing.T
	lab *testenv.Lab
	// flux is the namespace of the Flux objects, and app the one that the template declares.
	dir, flux, app string
}

const shopManifests = `
apiVersion: v1
kind: Namespace
metadata: {name: "${namespace}"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {user: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: plain}
spec:
  interval: 1h
  chartRef: {kind: HelmChart, name: store, namespace: "${charts}"}
  install: {disableWait: true}
  upgrade: {disableWait: true}
  uninstall: {disableWait: true}
`

// shopSecondRelease has a post-renderer of its author's.
const shopSecondRelease = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: patched}
spec:
  interval: 1h
  chartRef: {kind: HelmChart, name: store, namespace: "${charts}"}
  install: {disableWait: true}
  upgrade: {disableWait: true}
  uninstall: {disableWait: true}
  postRenderers:
    - kustomize:
        images: [{name: store, newTag: patched}]
`

const shopChart = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }} }
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {matchLabels: {app: {{ .Release.Name }} }}
  template:
    metadata: {labels: {app: {{ .Release.Name }} }}
    spec: {containers: [{name: store, image: store}]}
`

func newShop(t *testing.T) *shop {
	lab := testenv.SharedLab(t)
	s := &shop{t: t, lab: lab, dir: t.TempDir(), flux: lab.Namespace(t)}
	s.app = s.flux + "-app"
	lab.PublishChart(t, s.flux, "store", testenv.Files{"Chart.yaml": "{apiVersion: v2, name: store, version: 1.0.0}", "templates/all.yaml": shopChart})
	s.write("kustodian.yaml", "spec: {dialect: opt-in, target_namespace: true, defaults: {flux_namespace: %s}}", s.flux)
	s.write("templates/shop/template.yaml", `
apiVersion: kustodian.io/v1
kind: Template
metadata: {name: shop}
spec:
  kustomizations:
    - {name: app, path: ./app, wait: false, namespace: {default: %s}, substitutions: [{name: charts, default: %s}]}
`, s.app, s.flux)
	s.write("templates/shop/app/manifests.yaml", "%s---%s", shopManifests, shopSecondRelease)
	s.configure(0)
	sync := fmt.Sprintf(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: %s}
spec: {interval: 1h, path: ./generated/lab, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`, s.flux)
	s.write("generated/lab/flux-system/gotk-sync.yaml", "%s", sync)
	s.write("generated/lab/flux-system/gotk-components.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: kustomize-controller, namespace: %s}}", s.flux)
	s.write("generated/lab/flux-system/kustomization.yaml", "resources: [gotk-components.yaml, gotk-sync.yaml]")
	lab.Apply(t, sync)
	return s
}

func (s *shop) write(name, format string, args ...any) {
	s.t.Helper()
	name = filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(name, fmt.Appendf(nil, format, args...), 0o666); err != nil {
		s.t.Fatal(err)
	}
}

// configure gives the hashed ConfigMap another name for each revision.
func (s *shop) configure(revision int) {
	s.write("templates/shop/app/kustomization.yaml", "resources: [manifests.yaml]\nconfigMapGenerator: [{name: hashed, literals: [revision=%d]}]", revision)
}

// deploy generates with an override of the one kustomization, and waits until Flux has acted on it.
func (s *shop) deploy(enabled bool, mode string) {
	s.t.Helper()
	s.write("clusters/lab/cluster.yaml", `
apiVersion: kustodian.io/v1
kind: Cluster
metadata: {name: lab}
spec:
  git: {}
  templates: [{name: shop, kustomizations: {app: {enabled: %t, preservation: {mode: %s}}}}]
`, enabled, mode)
	if got := keelson(s.t, s.dir, "generate"); got.exit != 0 {
		s.t.Fatalf("generate: %+v", got)
	}
	s.lab.Publish(s.t, s.flux, "flux-system", testenv.ReadFiles(s.t, s.dir))
	s.lab.MustReconcile(s.t, testenv.Kustomization(s.flux, "flux-system"))
	child := testenv.Kustomization(s.flux, "shop-app")
	if !enabled {
		s.lab.WaitGone(s.t, child)
	} else {
		s.lab.MustReconcile(s.t, child)
	}
	for _, name := range []string{"plain", "patched"} {
		if release := testenv.HelmRelease(s.app, name); enabled {
			s.lab.WaitReady(s.t, release)
		} else {
			s.lab.WaitGone(s.t, release)
		}
	}
}

func (s *shop) data() []manifest.Ref {
	refs := []manifest.Ref{{APIVersion: "v1", Kind: "Namespace", Name: s.app}}
	for _, object := range []string{"PersistentVolumeClaim/data", "Secret/login", "ConfigMap/settings", "PersistentVolumeClaim/plain", "PersistentVolumeClaim/patched"} {
		kind, name, _ := strings.Cut(object, "/")
		refs = append(refs, manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: s.app, Name: name})
	}
	return refs
}

func (s *shop) workload(name string) manifest.Ref {
	return manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: s.app, Name: name}
}

// remember returns a check that the objects are still the same ones, and not on their way out.
func (s *shop) remember(refs ...manifest.Ref) func(when string) {
	uids := map[manifest.Ref]string{}
	for _, ref := range refs {
		if uids[ref] = s.lab.Get(s.t, ref).Text("metadata", "uid"); uids[ref] == "" {
			s.t.Fatalf("%s was not deployed", ref)
		}
	}
	return func(when string) {
		s.t.Helper()
		for ref, uid := range uids {
			if now := s.lab.Get(s.t, ref).Map("metadata"); now.Text("uid") != uid || now["deletionTimestamp"] != nil {
				s.t.Errorf("%s was lost %s", ref, when)
			}
		}
	}
}

func (s *shop) wantHashedConfigMaps(want int) {
	testenv.Eventually(s.t, func() error {
		if got := strings.Count(s.lab.Kubectl(s.t, "get", "configmaps", "-n", s.app, "-o", "name"), "/hashed-"); got != want {
			return fmt.Errorf("%d hashed ConfigMaps, want %d", got, want)
		}
		return nil
	})
}

func TestDisablingKeepsDataUntilModeNone(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	workloads := []string{"web", "plain", "patched"}
	s.deploy(true, "stateful")
	dataKept := s.remember(s.data()...)
	bootstrapKept := s.remember(testenv.Kustomization(s.flux, "flux-system"),
		manifest.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: s.flux, Name: "kustomize-controller"})
	if image := s.lab.Get(t, s.workload("patched")).Maps("spec", "template", "spec", "containers")[0].Text("image"); image != "store:patched" {
		t.Errorf("the author's post-renderer was lost: the image is %s", image)
	}

	for revision := 1; revision <= 3; revision++ {
		s.configure(revision)
		s.deploy(true, "stateful")
	}
	s.wantHashedConfigMaps(1)

	s.deploy(false, "stateful")
	for _, name := range workloads {
		s.lab.WaitGone(t, s.workload(name))
	}
	s.wantHashedConfigMaps(0)
	dataKept("on disabling")

	s.deploy(true, "stateful")
	for _, name := range workloads {
		if s.lab.Get(t, s.workload(name)) == nil {
			t.Errorf("%s did not come back", name)
		}
	}
	dataKept("on enabling again")

	s.deploy(true, "none")
	dataKept("on changing the mode")
	s.deploy(false, "none")
	for _, ref := range s.data() {
		s.lab.WaitGone(t, ref)
	}
	bootstrapKept("along the way")
}

func TestStaleOutputCannotReplaceAPostRenderer(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.deploy(true, "stateful")
	s.write("templates/shop/app/manifests.yaml", "%s  postRenderers: [{kustomize: {images: [{name: store, newTag: new}]}}]\n---%s", shopManifests, shopSecondRelease)
	s.lab.Publish(t, s.flux, "flux-system", testenv.ReadFiles(t, s.dir))
	if reason := testenv.Ready(s.lab.Reconcile(t, testenv.Kustomization(s.flux, "shop-app"))).Text("reason"); reason != "BuildFailed" {
		t.Errorf("with stale output the Kustomization has the reason %s", reason)
	}
	s.deploy(true, "stateful")
	if renderers := s.lab.Get(t, testenv.HelmRelease(s.app, "plain")).List("spec", "postRenderers"); len(renderers) != 2 {
		t.Errorf("after generating again the post-renderers are %v", renderers)
	}
}

func TestServerAcceptsGeneratedObjects(t *testing.T) {
	t.Parallel()
	lab := testenv.SharedLab(t)
	for _, namespace := range []string{"flux", "gitops"} {
		lab.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
	}
	projects, _ := filepath.Glob("../../pkg/generate/testdata/*/project")
	accepted := 0
	for _, from := range append(projects, "../../examples/fleet") {
		name, dialect := filepath.Base(filepath.Dir(from)), "opt-in"
		if name == "opt-in-cycle" || name == "opt-out-disabled-dependency" {
			continue // these give an error and no objects
		}
		s := &shop{t: t, dir: t.TempDir()}
		for file, text := range testenv.ReadFiles(t, from) {
			s.write(file, "%s", strings.Replace(text, "{name: by_item,", "{name: by_item, default: given,", 1))
		}
		if strings.HasPrefix(name, "opt-out") {
			dialect = "opt-out"
		}
		got := keelson(t, s.dir, "generate", "--dialect", dialect, "--out", "-")
		if got.exit != 0 {
			t.Fatalf("%s: %+v", name, got)
		}
		// A dry run stores nothing, so no controller follows the URLs in these objects.
		s.write("objects.yaml", "%s", got.stdout)
		answer := lab.Kubectl(t, "apply", "--server-side", "--dry-run=server", "--validate=strict", "-f", filepath.Join(s.dir, "objects.yaml"))
		count := strings.Count(answer, "serverside-applied")
		if want := len(testenv.Objects(t, got.stdout)); count != want {
			t.Errorf("%s: the server took %d of %d objects:\n%s", name, count, want, answer)
		}
		accepted += count
	}
	if accepted < 80 {
		t.Errorf("only %d objects were tried", accepted)
	}
}
