package server

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/server/board"
	"github.com/keelson/keelson/internal/testenv"
	repository "github.com/keelson/keelson/pkg/checkout"
	"github.com/keelson/keelson/pkg/manifest"
)

// checkout is a served Git repository.
type checkout struct {
	*client
	dir string
}

func serveFiles(t *testing.T, files testenv.Files) checkout {
	t.Helper()
	c := checkout{dir: t.TempDir()}
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o666))
	}
	for _, args := range []string{"init -q -b main", "add -A", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm first"} {
		must(t, exec.Command("git", append([]string{"-C", c.dir}, strings.Fields(args)...)...).Run())
	}
	opened, err := board.Open(&repository.Checkout{Dir: c.dir})
	must(t, err)
	c.client = serve(t, &Server{Board: opened})
	c.settled(t, 0)
	return c
}

// settled waits until a reading after the given one is checked, and returns the status.
func (c checkout) settled(t *testing.T, after float64) manifest.Object {
	t.Helper()
	for query := ""; ; {
		status := c.get(t, "/api/status"+query).Map("repository")
		if status["reading"].(float64) > after && int(status["checked"].(float64)) == len(status.List("clusters")) {
			return status
		}
		query = fmt.Sprint("?after=", status["version"])
	}
}

// replace changes a file, or makes it, as an editor does: by renaming another over it.
func (c checkout) replace(t *testing.T, name, old, text string) {
	t.Helper()
	last := c.settled(t, 0)["reading"].(float64)
	file, draft := filepath.Join(c.dir, name), filepath.Join(t.TempDir(), "draft")
	data, _ := os.ReadFile(file)
	contains(t, string(data), old)
	must(t, os.WriteFile(draft, []byte(strings.Replace(string(data), old, text, 1)), 0o666))
	must(t, os.Rename(draft, file))
	c.settled(t, last)
}

func TestViewsOfAProjectFollowItsFiles(t *testing.T) {
	c := serveFiles(t, testenv.ReadFiles(t, "../../examples/fleet"))
	overview := c.get(t, "/api/overview")
	equal(t, overview["templates"], "[platform, postgres, web]")
	equal(t, overview.Maps("clusters")[1].Get("cells", "web"), "{objects: 4}")
	equal(t, c.get(t, "/api/findings?severity=error"), "{total: 0, items: []}")
	equal(t, c.get(t, "/api/plan")["changes"], "[]")
	equal(t, c.get(t, "/api/revisions")["items"], "[HEAD, main]")
	contains(t, c.get(t, "/api/graph?cluster=dev"), `"dependsOn":["Kustomization/flux-system/platform-base","Kustomization/flux-system/postgres-server"]`)

	found := c.get(t, "/api/objects?cluster=production&q=REPLICAS%3D4+registry.example")
	equal(t, found["total"], "1")
	equal(t, found.Maps("items")[0]["id"], "Deployment/shop/web")
	equal(t, c.get(t, "/api/objects?cluster=production&template=web&kind=Service")["total"], "1")
	part := c.get(t, "/api/objects?cluster=dev&owner=Kustomization/flux-system/web-app&offset=3&limit=2")
	equal(t, []any{part["total"], len(part.List("items"))}, "[4, 1]")
	contains(t, c.get(t, "/api/object?cluster=production&id=Deployment/shop/web"), "replicas: 4", "templates/web/app/deployment.yaml")

	c.replace(t, "clusters/production/cluster.yaml", "replicas: 4", "replicas: many")
	overview = c.get(t, "/api/overview")
	equal(t, overview.Maps("clusters")[1].Get("cells", "web"), "{objects: 4, errors: 1}")
	equal(t, overview.Get("summary", "errors"), "2") // the committed output is out of date too
	finding := c.get(t, "/api/findings?cluster=production&template=web&q=integer").Maps("items")[0]
	equal(t, finding["source"], `{first: 4, lines: ["  name: web", "spec:", "  replicas: ${replicas}", "  selector:", "    matchLabels:"]}`)
	contains(t, finding["setAtSource"], "replicas: many")
	for _, other := range []string{"cluster=dev", "template=postgres", "q=nonsense"} {
		equal(t, c.get(t, "/api/findings?severity=error&"+other)["total"], "0")
	}
	contains(t, c.get(t, "/api/plan?base=main"), `{"after":"many","before":4,"path":"spec.replicas"}`)

	c.replace(t, "templates/platform/base/new.yaml", "", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: new}}")
	equal(t, c.get(t, "/api/objects?cluster=dev&kind=ServiceAccount")["total"], "1")

	c.call(t, 404, "/api/graph?cluster=none", nil)
	c.call(t, 404, "/api/object?cluster=dev&id=../../kustodian.yaml", nil)
	c.call(t, 400, "/api/findings?limit=-1", nil)
	c.call(t, 400, "/api/findings?severity=grave", nil)
	contains(t, c.call(t, 422, "/api/plan?base=--output=x", nil), "unknown revision")
}

func TestBrokenProjectFileNeverShowsAsPassing(t *testing.T) {
	c := serveFiles(t, testenv.ReadFiles(t, "../../examples/fleet"))
	c.replace(t, "templates/web/template.yaml", "path: ./app", "path: [./app")
	for _, row := range c.get(t, "/api/overview").Maps("clusters") {
		if row["errors"] == nil {
			t.Errorf("no errors in %v", row)
		}
	}
	contains(t, c.get(t, "/api/findings"), "templates/web/template.yaml")
	c.replace(t, "templates/web/template.yaml", "path: [./app", "path: ./app")
	equal(t, c.get(t, "/api/overview").Get("summary", "errors"), "0")
}

func TestUncheckedKindCountsForEachTemplate(t *testing.T) {
	files := testenv.ReadFiles(t, "../../examples/fleet")
	for name, folder := range map[string]string{"a": "platform/base", "b": "postgres/server"} {
		files["templates/"+folder+"/widget.yaml"] = "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: " + name + "}}"
	}
	c := serveFiles(t, files)
	dev := c.get(t, "/api/overview").Maps("clusters")[0]
	equal(t, []any{dev["unchecked"], dev.Get("cells", "platform", "unchecked"), dev.Get("cells", "postgres", "unchecked"), dev.Get("cells", "web", "unchecked")}, "[2, 1, 1, null]")
	contains(t, c.get(t, "/api/findings?cluster=dev&template=postgres"), "Widget")
}

func TestWhatGitIgnoresIsMissing(t *testing.T) {
	c := serveFiles(t, testenv.Files{
		".gitignore": "local.yaml", "clusters/a/kustomization.yaml": "resources: [local.yaml, source.yaml]",
		"clusters/a/local.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}",
		"clusters/a/source.yaml": "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: a, namespace: default}}",
	})
	contains(t, c.get(t, "/api/findings?severity=error"), "local.yaml is ignored by Git")
}

func TestSilencedFindingsFollowTheSettings(t *testing.T) {
	c := serveFiles(t, testenv.ReadFiles(t, "../../examples/fleet"))
	c.replace(t, "templates/web/app/deployment.yaml", "replicas: ${replicas}", "replicas: many")
	code := c.get(t, "/api/findings?severity=error").Maps("items")[0].Text("code")
	errors := func() []any {
		overview := c.get(t, "/api/overview")
		rows := overview.Maps("clusters")
		return []any{
			rows[0].Get("cells", "web", "errors"), rows[1]["errors"], overview.Get("summary", "errors"), overview.Get("summary", "silenced"),
			c.get(t, "/api/findings?severity=error&cluster=dev")["total"], c.get(t, "/api/plan").Get("summary", "errors"),
		}
	}
	equal(t, errors(), "[1, 1, 1, null, 1, 1]")
	c.replace(t, ".keelson.yaml", "", "silence: [{code: "+code+", object: Deployment/shop/web, cluster: dev, reason: known}]")
	equal(t, errors(), "[null, 1, 1, null, 0, 1]")
	c.replace(t, ".keelson.yaml", "cluster: dev, ", "")
	equal(t, errors(), "[null, null, 0, 1, 0, 0]")
	c.replace(t, ".keelson.yaml", "silence", "silense")
	contains(t, c.get(t, "/api/status"), "did you mean silence")
}

const secretive = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  dependsOn: [{name: absent}]
  postBuild:
    substitute:
      inline: hunter2-inline
    substituteFrom: [{kind: Secret, name: vars}]
---
apiVersion: v1
kind: Secret
metadata: {name: vars, namespace: flux-system}
stringData:
  word: hunter2-word
colour: red
`

func TestNoViewShowsASecret(t *testing.T) {
	c := serveFiles(t, testenv.Files{
		"clusters/one/apps.yaml": secretive,
		"apps/kustomization.yaml": `namespace: default
resources: [objects.yaml]
secretGenerator:
  - name: Bad_Name
    literals: [a=hunter2-literal]
    envs: [secret.env]
`,
		"apps/secret.env": "b=hunter2-env\n",
		"apps/objects.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {url: "https://${word}@db", "${word}": x}
extra: ${word}
---
apiVersion: v1
kind: Secret
metadata: {name: app}
stringData: {dsn: "db://${inline}@db"}
data:
  clear: hunter2-not-base64!
`,
	})
	walk := func() {
		contains(t, c.get(t, "/api/overview"), `"project":false`, `"apps"`)
		contains(t, c.get(t, "/api/graph?cluster=one"), `"state":"missing"`)
		contains(t, c.get(t, "/api/findings"), "word: ***")
		equal(t, c.get(t, "/api/objects?cluster=one&q=hunter")["total"], "0")
		c.get(t, "/api/plan")
	}
	all := func() (text string) {
		for _, item := range c.get(t, "/api/objects?cluster=one").Maps("items") {
			text += c.get(t, "/api/object?cluster=one&id="+url.QueryEscape(item.Text("id"))).Text("yaml")
		}
		return text
	}
	walk()
	contains(t, all(), "inline: '***'", "url: '***'", "dsn: '***'", "b: '***'")
	c.replace(t, "clusters/one/apps.yaml", "hunter2-inline", "hunter2-changed")
	contains(t, c.get(t, "/api/plan"), "spec.postBuild.substitute.inline")
	walk()

	// The Kustomization fails now, so that its Secrets are not rendered.
	c.replace(t, "clusters/one/apps.yaml", "    substituteFrom", "      bad-name: x\n    substituteFrom")
	contains(t, c.get(t, "/api/findings"), "bad-name: x", "inline: ***")
	c.replace(t, "clusters/one/apps.yaml", "colour: red", " colour: [")
	contains(t, c.get(t, "/api/findings"), "clusters/one/apps.yaml")
}
