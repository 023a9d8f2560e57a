//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestWebhookWarnsAndFluxUndoes(t *testing.T) {
	t.Parallel()
	const shipped = "../../deploy/webhook"
	lab := testenv.SharedLab(t)
	namespace := lab.Namespace(t)
	hook := lab.StartWebhook(t, binary, shipped, "--log-level=debug")
	lab.RegisterWebhook(t, shipped, hook.Reviews, namespace)
	testenv.Eventually(t, func() error {
		lab.Kubectl(t, "-n", namespace, "create", "configmap", "probe", "--dry-run=server")
		if !strings.Contains(hook.Log(t), "/probe") {
			return errors.New("the API server does not call the webhook")
		}
		return nil
	})

	lab.Publish(t, namespace, "repo", testenv.Files{"apps/web.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`})
	apps := lab.Apply(t, fmt.Sprintf(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: %s}
spec: {interval: 1h, prune: true, path: ./apps, targetNamespace: %[1]s, sourceRef: {kind: GitRepository, name: repo}}
`, namespace))[0].Ref()
	lab.WaitReady(t, apps)
	web := manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: "web"}
	wantReplicas := func(want int64) {
		t.Helper()
		if got := lab.Get(t, web).Get("spec", "replicas"); got != want {
			t.Fatalf("%v replicas, want %d", got, want)
		}
	}
	scale := func(flags ...string) string {
		return lab.Kubectl(t, append([]string{"-n", namespace, "scale", "deployment", "web", "--replicas=5"}, flags...)...)
	}
	warning := fmt.Sprintf("Warning: keelson: %s: Flux Kustomization %s/apps will undo this change.", web, namespace)
	testenv.Eventually(t, func() error { // until its cache has the Kustomization's status
		if out := scale("--dry-run=server"); !strings.Contains(out, warning) {
			return fmt.Errorf("no warning in %q", out)
		}
		return nil
	})
	out := scale()
	if t.Log(out); !strings.Contains(out, warning) {
		t.Errorf("want %q", warning)
	}
	wantReplicas(5)

	// The lab's Flux is an administrator like any person, and is known by its field manager alone.
	judged := strings.Count(hook.Log(t), web.String())
	lab.MustReconcile(t, apps)
	wantReplicas(2)
	if log := hook.Log(t); strings.Count(log, web.String()) != judged {
		t.Errorf("Flux's own apply was judged:\n%s", log)
	}

	hook.Stop(t)
	if out := scale(); strings.Contains(out, "Warning") {
		t.Errorf("with the webhook stopped: %s", out)
	}
	wantReplicas(5)
	lab.MustReconcile(t, apps)
	wantReplicas(2)
}
