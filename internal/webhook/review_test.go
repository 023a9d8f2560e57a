package webhook_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/internal/webhook"
	"github.com/keelson/keelson/pkg/manifest"
)

const scale = "scale deployment web --replicas=5"

func TestWarnsOfWhatFluxUndoes(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	owner := r.fluxApplies()
	undo := "Flux Kustomization " + r.namespace + "/apps will undo this change"
	r.awaitWarning(scale, "Warning: keelson: Deployment/"+r.namespace+"/web: "+undo+".", "spec.replicas: ", "within 10m", "GitRepository fleet, under ./apps")
	r.awaitWarning("scale deployment web --replicas=0", undo)
	r.awaitWarning("set image deployment/web web=web:2", undo, ".image")
	r.awaitWarning("label deployment web a=1 b=2 c=3 d=4 e=5", undo, "and 2 more", "--field-manager=flux-client-side-apply")
	r.awaitWarning("delete deployment web", undo, "creates it again")
	// Only the inventory ties this one to its owner.
	r.awaitWarning("create configmap gone", "apps may undo this change")

	r.wantQuiet(r.kubectl("scale", "deployment", "web", "--replicas=2"))
	r.wantQuiet(r.kubectl("label", "deployment", "web", "kept=yes", "--field-manager=flux-client-side-apply"))
	r.wantQuiet(r.kubectl("create", "configmap", "own"))
	r.wantQuiet(r.kubectl("patch", "deployment", "web", "--subresource=status", "--type=merge", "-p", `{"status":{"replicas":1}}`))

	// The cache follows the owner.
	r.Patch(t, owner, manifest.Object{}.With(true, "spec", "suspend"))
	r.awaitWarning(scale, undo+" later", "is suspended")
	r.Delete(t, owner)
	r.awaitWarning(scale, "may undo", "was not found")
	r.wantQuiet(r.kubectl("create", "configmap", "gone"))
}

// Once a write is made, to repeat it under another field manager changes nothing.
func TestOffersNoOtherFieldManagerAfterTheWrite(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.fluxApplies()
	r.awaitWarning("label deployment web a=1", "--field-manager=flux-client-side-apply")
	if out := r.kubectl("label", "deployment", "web", "a=1"); !strings.Contains(out, "will undo") || strings.Contains(out, "--field-manager") {
		t.Errorf("got:\n%s", out)
	}
}

func TestWarnsOfDataLoss(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.ServeKind(t, "store.example.com/v1", "Shelf", "shelves")
	shelf := r.Get(t, r.applyAs("admin", "{apiVersion: store.example.com/v1, kind: Shelf, metadata: {name: books}}"))
	const claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	r.applyAs("admin", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: books,
  ownerReferences: [{apiVersion: store.example.com/v1, kind: Shelf, name: books, uid: `+shelf.Text("metadata", "uid")+`}]}, `+claim+`
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, volumeClaimTemplates: [{metadata: {name: data}, `+claim+`]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: variables}, data: {name: a}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: stores},
  spec: {prune: true, postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}}, status: {inventory: {entries: [{id: far_a__PersistentVolumeClaim}]}}}`)
	r.awaitWarning("scale statefulset db --replicas=0", "This change destroys data.", "data-db-0")
	r.awaitWarning("delete shelves books", "This change destroys data.", "the claim books")
	r.wantQuiet(r.kubectl("delete", "shelves", "books", "--cascade=orphan", "--dry-run=server"))
	r.awaitWarning(`patch configmap variables -p {"data":{"name":"b"}}`, "This change may destroy data.", "stores reads this object")
}

func TestWarnsOfARevisionThatIsYetToBeApplied(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.Patch(t, r.fluxApplies(), testenv.Objects(t, "{status: {conditions: [{type: Ready, status: 'False'}], lastAttemptedRevision: next}}")[0])
	r.awaitWarning("create configmap new", "apps has yet to apply its newest revision")
}

func TestWarnsOfWhatArgoUndoes(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.applyAs("argocd-controller", deployment(`annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:NS/web"}`)+`
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec: {project: default, destination: {name: in-cluster}, syncPolicy: {automated: {selfHeal: true}}}
status: {sync: {status: Synced}, resources: [{group: apps, kind: Deployment, namespace: NS, name: web, status: Synced}]}`)
	r.awaitWarning(scale, "Argo CD Application "+r.namespace+"/shop will undo this change.", "Self-heal is on")

	r.applyAs("admin", `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default},
  spec: {syncWindows: [{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"]}]}}`)
	r.awaitWarning(scale, "A deny window")
	r.applyAs("admin", `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {resource.exclusions: "[{apiGroups: [apps], kinds: [Deployment]}]"}}`)
	testenv.Eventually(t, func() error {
		r.kubectl(strings.Fields(scale + " --dry-run=server")...)
		lines := strings.Split(strings.TrimSpace(r.log()), "\n")
		return lacks(lines[len(lines)-1], `"outcome":"stays"`)
	})
}

func TestScaleOfACustomKind(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.fluxApplies()
	// The plural is not the one that the kind suggests to Kubernetes' libraries.
	r.ServeKind(t, "example.com/v1", "Gateway", "gateways")
	r.applyAs("kustomize-controller", "{apiVersion: example.com/v1, kind: Gateway, metadata: {name: edge, "+fluxLabels+"}, spec: {size: 1}}")
	r.awaitWarning("scale gateways edge --replicas=3", "It is not known whether this change will last", "get gateways")
	r.Grant(t, "system:serviceaccount:keelson-system:keelson-webhook", r.namespace, "[{apiGroups: [example.com], resources: [gateways], verbs: [get]}]")
	r.awaitWarning("scale gateways edge --replicas=3", "will undo this change", "spec.size: ")
}

func TestControllersAreLeftAlone(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{IgnoreUsers: []string{"ci-*"}}, nil)
	r.fluxApplies()
	r.awaitWarning(scale, "will undo")
	const patch = `patch deployment web -p {"spec":{"replicas":7}} --field-manager=`
	for _, c := range []struct {
		user, command string
		warns         bool
	}{
		{"system:admin", patch + "console", true},
		{"system:serviceaccount:team:pipeline", patch + "kubectl-patch", true},
		{"system:serviceaccount:team:operator", patch + "operator", false},
		{"system:serviceaccount:flux-system:kustomize-controller", "delete deployment web", false},
		{"system:serviceaccount:kube-system:horizontal-pod-autoscaler", scale, false},
		{"system:kube-controller-manager", "delete deployment web", false},
		{"hub", patch + "kustomize-controller", false},
		{"hub", patch + "argocd-controller", false},
		{"ci-deploy", scale, false},
	} {
		out := r.User(t, c.user, "system:masters").Kubectl(t, append(strings.Fields(c.command), "--dry-run=server", "-n", r.namespace)...)
		if strings.Contains(out, "will undo") != c.warns {
			t.Errorf("%s: %s: want a warning: %t, got:\n%s", c.user, c.command, c.warns, out)
		}
	}
	// The API server held back all but the last three, and the three applies of the set-up.
	_, metrics := r.status("/metrics")
	must(t, lacks(metrics, `keelson_webhook_reviews_total{outcome="ignored"} 6`+"\n"))
}

func TestSecretValuesStayOut(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.fluxApplies()
	r.awaitWarning(scale, "will undo")
	out := r.kubectl("patch", "secret", "login", "-p", `{"stringData":{"password":"new-value"}}`)
	must(t, lacks(out, "will undo", "data.password"))
	_, metrics := r.status("/metrics")
	for _, value := range []string{"old-value", "new-value"} {
		if all := out + r.log() + metrics; strings.Contains(all, value) || strings.Contains(all, base64.StdEncoding.EncodeToString([]byte(value))) {
			t.Errorf("%s shows in:\n%s", value, all)
		}
	}
	for line := range strings.Lines(r.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
}

func TestHelmRecordsAreOptIn(t *testing.T) {
	t.Parallel()
	chart := t.TempDir()
	must(t, os.Mkdir(filepath.Join(chart, "templates"), 0o750))
	must(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600))
	must(t, os.WriteFile(filepath.Join(chart, "templates", "web.yaml"), []byte("# A Deployment\n"+strings.Replace(deployment(""), "replicas: 2", "replicas: {{ .Release.Revision }}", 1)), 0o600))
	install := func(r *replica) {
		for range 2 {
			out, err := r.Command(t, testenv.Tool(t, "helm"), "upgrade", "--install", "web", chart, "-n", r.namespace).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			r.wantQuiet(string(out))
		}
	}
	without := start(t, webhook.Options{}, nil)
	install(without)
	without.awaitWarning(scale, "may undo", "--read-helm-secrets")

	with := start(t, webhook.Options{ReadHelmSecrets: true}, nil)
	install(with)
	with.awaitWarning(scale, "Missing grant: list secrets")
	// The shipped role, bound in one namespace as its comment suggests.
	rbac := testenv.Objects(t, testenv.ReadFiles(t, shipped)["helm-secrets/rbac.yaml"])
	with.ApplyObject(t, rbac[0])
	with.ApplyObject(t, rbac[1].With("RoleBinding", "kind").With(with.namespace, "metadata", "namespace"))
	with.awaitWarning(scale, "Helm release "+with.namespace+"/web", "The release record declares this field")
}

func TestKindThatIsInstalledLater(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	// An older Flux serves an older version.
	r.ServeKind(t, "helm.toolkit.fluxcd.io/v2beta2", "HelmRelease", "helmreleases")
	r.applyAs("helm-controller", deployment("labels: {helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: NS}")+`
---
{apiVersion: helm.toolkit.fluxcd.io/v2beta2, kind: HelmRelease, metadata: {name: web}, spec: {interval: 5m, driftDetection: {mode: enabled}}}`)
	r.awaitStatus("/metrics", `keelson_webhook_cached_objects{kind="HelmRelease"} 1`)
	r.awaitWarning(scale, "Flux HelmRelease "+r.namespace+"/web will undo this change.")
}

func TestOwnerThatMayNotBeReadIsUnknown(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, testenv.Shared(t).User(t, "nobody"))
	r.fluxApplies()
	r.awaitWarning("set image deployment/web web=web:2", "may undo", "Missing grant: list kustomizations")
	r.awaitStatus("/metrics", `keelson_webhook_cache_up{kind="Kustomization"} 0`)
}
