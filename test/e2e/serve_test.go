//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

const markup = `<img src=x onerror=alert(1)>`

// staysText checks that an element shows the markup, and has no element made from it.
func (b *tab) staysText(selector string) {
	b.t.Helper()
	b.sees(selector, markup)
	b.until(`document.querySelectorAll("img[onerror]").length === 0`, "true")
}

// commitAll makes a folder a Git repository, and returns its one commit.
func commitAll(t *testing.T, dir string) string {
	t.Helper()
	var out []byte
	for _, args := range []string{"init -q -b main", "add -A", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm first", "rev-parse HEAD"} {
		var err error
		if out, err = exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Output(); err != nil {
			t.Fatal(err)
		}
	}
	return strings.TrimSpace(string(out))
}

func TestPageShowsARepository(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "shop")
	if err := os.CopyFS(dir, os.DirFS("../../examples/fleet")); err != nil {
		t.Fatal(err)
	}
	commitAll(t, dir)
	b := openPage(t, os.DevNull, dir)
	save := func(name, old, text string) {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		b.must(os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(data), old, text, 1)), 0o666))
	}
	const focused = "document.activeElement.dataset.key"

	b.do(chromedp.Navigate(b.origin))
	b.sees("main", "This page needs its token")
	b.do(chromedp.Navigate(b.link))
	b.sees(`[data-key="production web"]`, "4 objects")
	b.until("location.href === location.origin + '/'", "true")

	// The overview follows a saved file, and the arrows move through it.
	save("clusters/production/cluster.yaml", "replicas: 4", "replicas: four")
	b.sees(`[data-key="production web"]`, "1 error")
	b.sees("#state", "3 clusters checked")
	b.shoot("overview")
	b.eval(element(".matrix a[tabindex='0']") + ".focus()")
	b.press(kb.ArrowDown + strings.Repeat(kb.ArrowRight, 4))
	b.until(focused, "production web")
	b.press(kb.Enter)
	b.until("location.search", "cluster=production", "template=web")
	b.sees(".finding", "must be an integer", "templates/web/app/deployment.yaml:6", "replicas: four")
	b.sees(".finding .marked", "replicas: ${replicas}")
	b.shoot("findings")

	b.press("3")
	b.click(`.node[data-key$="/postgres-server"]`)
	b.sees(".details", "Waits for", "platform-base", "Needed by", "postgres-backup")
	b.until(`document.querySelectorAll(".node").length + " " + document.querySelectorAll(".edge").length`, "4 4")
	b.shoot("graph")
	b.click(".details .button")
	b.sees(".pane header", "3 objects")
	b.click(".chip")
	b.sees(".pane header", "16 objects")
	b.search("public_url")
	b.sees(".pane header", "1 object ")
	b.sees(".code", "value: https://shop.example")

	// The URL holds the view, and the theme is remembered.
	theme := b.eval("getComputedStyle(document.body).backgroundColor")
	b.click("#theme")
	b.do(chromedp.Reload())
	b.sees(".code", "value: https://shop.example")
	b.until(fmt.Sprintf("getComputedStyle(document.body).backgroundColor !== %q", theme), "true")
	b.shoot("objects")

	b.press("5")
	b.sees("main", "This change has 2 errors", "output-out-of-date", "spec.replicas", `"four"`)
	b.shoot("plan")
	b.search("nowhere" + kb.Enter)
	b.sees(".notice", `Unknown revision "nowhere"`)
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.sees("main", "spec.replicas")

	save("templates/platform/base/odd.yaml", "", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %q}, data: {a: %[1]q}}", markup))
	b.staysText("main .finding + .finding")
	b.do(chromedp.Navigate(b.origin + "/findings?severity=error&q=onerror"))
	b.staysText(".finding .code")
	b.do(chromedp.Navigate(b.origin + "/objects?q=onerror"))
	b.staysText(".picker")
	b.staysText(".code")
	b.press("6")
	b.sees("main", "No live cluster")
}

func TestPageGuardsLiveWrites(t *testing.T) {
	t.Parallel()
	lab := testenv.SharedLab(t)
	const namespace = "storefront"
	lab.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
	files := testenv.Files{"apps/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {note: "` + markup + `"}}
spec:
  paused: true
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "web:1.0"}]}
`, "clusters/production/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: storefront}
spec: {interval: 1h, prune: true, path: ./apps, targetNamespace: storefront, sourceRef: {kind: GitRepository, name: repo}}
`}
	lab.Publish(t, namespace, "repo", files)
	apps := lab.Apply(t, files["clusters/production/apps.yaml"])[0].Ref()
	lab.WaitReady(t, apps)
	web := manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: "web"}
	want := func(image string, replicas int64) {
		t.Helper()
		got := lab.Get(t, web)
		if got.Maps("spec", "template", "spec", "containers")[0].Text("image") != image || got.Get("spec", "replicas") != replicas {
			t.Fatalf("want %s and %d replicas in %v", image, replicas, got["spec"])
		}
	}
	dir := filepath.Join(t.TempDir(), "shop")
	for name, text := range files {
		writeGuardFile(t, dir, name, text)
	}
	repository := manifest.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "GitRepository", Namespace: namespace, Name: "repo"}
	lab.Patch(t, repository, manifest.Object{}.With("main@sha1:"+commitAll(t, dir), "status", "artifact", "revision"), "status")
	lab.MustReconcile(t, apps)
	b := openPage(t, lab.Kubeconfig, dir, "--allow-writes")
	b.do(chromedp.Navigate(strings.Replace(b.link, "/#", "/live?namespace="+namespace+"#", 1)))
	b.click(".picker a")
	b.sees("main", "Managed by Flux Kustomization "+namespace+"/apps", "self-heal on")
	b.staysText(".code")
	b.shoot("live")

	// An edit that the server refuses is explained, and the draft stays.
	b.click("[name=edit]")
	b.retype("textarea", "replicas: 2", "replicas: -1")
	b.click("[name=review]")
	b.sees(".trouble", "spec.replicas")
	b.shoot("refusal")
	b.retype("textarea", "replicas: -1", "replicas: 2")
	b.retype("textarea", "web:1.0", "web:2.0")
	b.click("[name=review]")
	b.sees("dialog", "will undo this change", "To make it last", "apps/web.yaml:10")
	b.sees("dialog .added", "image: web:2.0")
	b.shoot("verdict")
	b.until(element("[name=apply]")+".disabled", "true")

	// The object changes under the open dialog, which voids the acknowledgment.
	b.click("[name=acknowledge]")
	lab.Patch(t, web, manifest.Object{}.With(int64(7), "status", "collisionCount"), "status")
	b.click("[name=apply]")
	b.sees("dialog", "has changed since", "Nothing was written")
	b.until(element("[name=apply]")+".disabled", "true")
	want("web:1.0", 2)
	b.click("[name=acknowledge]")
	b.click("[name=apply]")
	b.sees("[role=status]", "Changed Deployment")
	b.sees(".code", "image: web:2.0")
	want("web:2.0", 2)
	lab.MustReconcile(t, apps)
	want("web:1.0", 2)

	// By keyboard alone: leave one dialog, and confirm the next.
	b.retype("[name=replicas]", "2", "5"+kb.Enter)
	b.sees("dialog .added", "replicas: 5")
	b.press(kb.Escape)
	b.until("document.querySelector('dialog') === null", "true")
	want("web:1.0", 2)
	b.press(kb.Enter)
	b.sees("dialog .added", "replicas: 5")
	b.eval(element("[name=acknowledge]") + ".focus()")
	b.press(" " + kb.Tab + kb.Tab + kb.Enter)
	b.sees(".pane .code", "replicas: 5")
	want("web:1.0", 5)

	b.click("[name=delete]")
	b.sees("dialog", "Delete Deployment", "will undo")
	b.click("[name=acknowledge]")
	b.click("[name=apply]")
	b.sees("[role=status]", "Deleted Deployment")
	lab.WaitGone(t, web)
}
