package render_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

func kustomization(name, spec string) string {
	if !strings.Contains(spec, "sourceRef") {
		spec += ", sourceRef: {kind: GitRepository, name: repo}"
	}
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %q, namespace: flux}, spec: {%s}}\n", name, spec)
}

func configMap(name, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %q, namespace: flux}, data: {%s}}\n", name, data)
}

// renderFiles renders a repository whose root applies the folder cluster.
func renderFiles(opts render.Options, files map[string]string) *render.Cluster {
	docs, err := manifest.Parse("sync.yaml", []byte(kustomization("root", "path: cluster")))
	if err != nil {
		panic(err)
	}
	sync, err := render.FromDocument(docs[0])
	if err != nil {
		panic(err)
	}
	cluster, err := render.New(opts).Render(context.Background(), render.Root{
		Tree: scenario.Tree(files), Sync: sync,
		Source: manifest.ID{Group: render.SourceGroup, Kind: "GitRepository", Namespace: "flux", Name: "repo"},
	})
	if err != nil {
		panic(err)
	}
	return cluster
}

func TestRules(t *testing.T) {
	const from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
	generator := func(spec string) string {
		return "---\n{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g, namespace: flux}," +
			" spec: {sources: [{alias: r, kind: GitRepository, name: repo}], " + spec + "}}\n" +
			kustomization("app", "sourceRef: {kind: ExternalArtifact, name: web}")
	}
	repository := func(name, spec string) string {
		return "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: " + name + ", namespace: flux}, spec: {" + spec + "}}\n"
	}
	images := map[string]string{
		"cluster/a.yaml":         kustomization("app", "path: app, images: [{name: web, newTag: v2}]"),
		"app/kustomization.yaml": "{resources: [a.yaml], images: [{name: web, newName: mirror/web}]}",
		"app/a.yaml":             configMap("out", "containers: [{image: web}]"),
	}
	for name, c := range map[string]struct {
		opts  render.Options
		files map[string]string
		// want is the data of the ConfigMap out, then the code of each finding.
		want string
	}{
		"variables from a Kustomization that comes later": {files: map[string]string{
			"cluster/a.yaml": kustomization("app", "path: app, "+from) + kustomization("outer", "path: outer"),
			"outer/a.yaml":   kustomization("inner", "path: vars, postBuild: {substituteFrom: [{kind: Secret, name: absent, optional: true}]}"),
			"vars/a.yaml":    configMap("vars", "x: late"), "app/a.yaml": configMap("out", `a: "${x}"`),
		}, want: "map[a:late]"},
		"the root's own spec governs": {files: map[string]string{
			"cluster/a.yaml": kustomization("root", "path: cluster, "+from) + configMap("vars", "x: own") + configMap("out", `a: "${x}"`),
		}, want: "map[a:own] self-supplied-variables"},
		"a value that feeds itself": {files: map[string]string{
			"cluster/a.yaml": kustomization("app", "path: app, "+from), "app/a.yaml": configMap("vars", `x: "a${x:=}"`),
		}, opts: render.Options{Variables: map[string]string{"x": ""}}, want: "map[] self-supplied-variables unsettled"},
		"children without end": {files: map[string]string{
			"cluster/a.yaml": kustomization("a", "path: app, postBuild: {substitute: {x: a}}"),
			"app/a.yaml":     kustomization("${x}b", `path: app, postBuild: {substitute: {x: "${x}b"}}`),
		}, want: "map[] include-cycle"},
		"an operator leaves an unknown value alone": {files: map[string]string{
			"cluster/a.yaml": kustomization("app", "path: app, "+from), "app/a.yaml": configMap("out", `a: "${x:0:2}", b: "$${y}"`),
		}, want: "map[a:${x:0:2} b:${y}] external-variables"},
		"a supplied value does not override Git's": {files: map[string]string{
			"cluster/a.yaml": kustomization("app", "path: app, postBuild: {substitute: {x: git}, substituteFrom: [{kind: ConfigMap, name: vars}]}"),
			"app/a.yaml":     configMap("out", `a: "${x}-${z}"`),
		}, opts: render.Options{Variables: map[string]string{"x": "flag", "z": "flag"}}, want: "map[a:git-flag] external-variables"},
		"images merge from Flux 2.9": {files: images, want: "map[containers:[map[image:mirror/web:v2]]]"},
		"and replace before":         {files: images, opts: render.Options{Flux: 8}, want: "map[containers:[map[image:web:v2]]]"},
		"the source's ignore rules": {files: map[string]string{
			"cluster/a.yaml": repository("repo", "ignore: values.yaml") + kustomization("app", "path: app"),
			"app/a.yaml":     configMap("out", "a: b"), "app/values.yaml": "not: an object",
		}, want: "map[a:b]"},
		"another source on the same branch": {files: map[string]string{
			"cluster/a.yaml": repository("repo", `url: "https://example.com/a.git", ref: {branch: main}`) +
				repository("same", `url: "ssh://git@example.com/a", ref: {name: refs/heads/main}`) +
				repository("pinned", `url: "https://example.com/a.git", ref: {tag: v1}`) +
				kustomization("one", "path: app, sourceRef: {kind: GitRepository, name: same}") +
				kustomization("two", "path: app, sourceRef: {kind: GitRepository, name: pinned}"),
			"app/a.yaml": configMap("out", "a: b"),
		}, want: "map[a:b] other-source"},
		"an included repository is unchecked, not missing": {files: map[string]string{
			"cluster/a.yaml":         repository("repo", "include: [{repository: {name: lib}, toPath: vendor/lib}]") + kustomization("app", "path: app"),
			"app/kustomization.yaml": "resources: [a.yaml, ../vendor/lib/base]", "app/a.yaml": configMap("out", "a: b"),
		}, want: "map[a:b] remote-base"},
		"a generator's pattern, exclusion and merge": {files: map[string]string{
			"cluster/a.yaml": generator(`pathPattern: "@r/apps/{app}", artifacts: [{name: "{app}", copy: [
				{from: "@r/apps/{app}/**", to: "@artifact/", exclude: ["*.draft.yaml"]}, {from: "@r/eu.yaml", to: "@artifact/a.yaml", strategy: Merge}]}]`),
			"apps/web/a.yaml": configMap("out", "a: base, b: base"), "apps/web/x.draft.yaml": "not: an object", "eu.yaml": "data: {b: eu}",
		}, want: "map[a:base b:eu]"},
		"a generator's copy of nothing": {files: map[string]string{
			"cluster/a.yaml": generator(`artifacts: [{name: web, copy: [{from: "@r/absent/**", to: "@artifact/"}]}]`),
		}, want: "map[] artifact-failed"},
		"a build's own schema does not leak": {files: map[string]string{
			"cluster/a.yaml":         kustomization("own", "path: own"),
			"own/kustomization.yaml": "{resources: [a.yaml], openapi: {path: schema.json}}", "own/schema.json": `{"definitions": {}}`,
			"own/a.yaml": kustomization("app", "path: app"),
			"app/kustomization.yaml": "resources: [a.yaml]\npatches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: b}]}}'}]\n" +
				"replacements: [{source: {kind: Pod, fieldPath: spec.containers.1.name}, targets: [{select: {name: out}, fieldPaths: [data.a]}]}]",
			"app/a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: merged}]}}\n" + configMap("out", "a: b"),
		}, want: "map[a:merged]"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := renderFiles(c.opts, c.files)
			var data manifest.Object
			if out := cluster.Get("", manifest.ID{Kind: "ConfigMap", Namespace: "flux", Name: "out"}); out != nil {
				data = out.Data.Map("data")
			}
			got := []string{fmt.Sprint(data)}
			for _, f := range cluster.Findings() {
				got = append(got, string(f.Code))
			}
			if strings.Join(slices.Compact(got), " ") != c.want {
				t.Errorf("got %s, want %s\n%+v", got, c.want, cluster.Findings())
			}
		})
	}
}

func ExampleRenderer_Render() {
	cluster := renderFiles(render.Options{}, map[string]string{
		"cluster/apps.yaml": kustomization("apps", "path: apps, postBuild: {substitute: {region: eu}}"),
		"apps/web.yaml":     "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  region: ${region}\n",
	})
	web := cluster.Owners[1].Objects[0]
	site := web.Locate(manifest.Keys("data", "region"))
	fmt.Println(web.Data.Text("data", "region"), "is written at", site.Position, "and set in", site.SetAt.File)
	// Output: eu is written at apps/web.yaml:5:11 and set in cluster/apps.yaml
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := configMap("one", "") + configMap("two", "")
	utf16 := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for saved, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "---\r\n# nothing\r\n": "",
		strings.ReplaceAll(text, "\n", "\r"):                                       "CR alone",
		utf16:                                                                      "UTF-16",
	} {
		cluster := renderFiles(render.Options{}, map[string]string{"cluster/größe mit Leerzeichen.yml": saved})
		findings := cluster.Findings()
		if want == "" && len(cluster.Objects()) != 2 || want != "" && (len(findings) != 1 || !strings.Contains(findings[0].Message, want)) {
			t.Errorf("%q: %d objects, %+v", saved, len(cluster.Objects()), findings)
		}
	}
}
