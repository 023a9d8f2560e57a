package generate_test

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

type files map[string]string

func (all files) tree() *source.Tree {
	fsys := fstest.MapFS{}
	for name, text := range all {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return source.New(fsys)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func objectsIn(t *testing.T, text string) (objects []manifest.Object) {
	t.Helper()
	docs, err := manifest.Parse("", []byte(text))
	must(t, err)
	for _, doc := range docs {
		object, err := doc.Object(manifest.Kubectl)
		must(t, err)
		objects = append(objects, object)
	}
	return objects
}

// sketch is a project with the template t and the cluster c. Its first three fields are keys in flow style.
type sketch struct {
	// app is the kustomization on line 6 of the template, and base one on line 7, if it has manifests.
	app, base string
	// entry is on line 6 of the cluster's file.
	entry                    string
	manifests, baseManifests []string
	// more are further files, or replace the usual ones.
	more files
}

func (s sketch) tree() *source.Tree {
	const head = "apiVersion: kustodian.io/v1\nkind: %s\nmetadata: {name: %s}\nspec:\n"
	template := fmt.Sprintf(head+"  kustomizations:\n    - {name: app, path: ./app, namespace: {default: shop}, %s}\n", "Template", "t", s.app)
	all := files{
		project.File:              "spec: {dialect: opt-in, target_namespace: true}",
		"clusters/c/cluster.yaml": fmt.Sprintf(head+"  git: {}\n  templates: [{name: t, %s}]\n", "Cluster", "c", s.entry),
		"templates/t/app/m.yaml":  strings.Join(s.manifests, "\n---\n"),
	}
	if s.baseManifests != nil {
		template += "    - {name: base, path: ./base, namespace: {default: shop}, " + s.base + "}\n"
		all["templates/t/base/m.yaml"] = strings.Join(s.baseManifests, "\n---\n")
	}
	all["templates/t/template.yaml"] = template
	maps.Copy(all, s.more)
	return all.tree()
}

func generatorOf(t *testing.T, tree *source.Tree, dialect project.Dialect, options generate.Options) *generate.Generator {
	t.Helper()
	p, err := (&project.Loader{Dialect: dialect}).Load(tree)
	must(t, err)
	return generate.New(p, fleet.Inspector(tree, p), options)
}

func (s sketch) generator(t *testing.T) *generate.Generator {
	return generatorOf(t, s.tree(), "", generate.Options{})
}

// result fails the test on any error.
func (s sketch) result(t *testing.T) *generate.Result {
	t.Helper()
	g := s.generator(t)
	if findings := allFindings(g); project.Failed(findings) {
		t.Fatalf("errors: %+v", findings)
	}
	return g.Cluster(g.Project().Clusters[0])
}

// built gives the manifests as kustomize builds them under the generated Kustomization t-app, by Kind/name.
func (s sketch) built(t *testing.T) map[string]manifest.Object {
	t.Helper()
	result := s.result(t)
	found := fleet.Inspector(s.tree(), result.Deployment.Project)(named(t, result, "t-app").Map("spec"))
	if found.Unknown {
		t.Fatalf("the output does not build: %+v", found.Findings(func(manifest.Path) manifest.Position { return manifest.Position{} }))
	}
	objects := map[string]manifest.Object{}
	for _, m := range found.Objects {
		objects[m.Kind()+"/"+m.Name()] = m.Object
	}
	return objects
}

func named(t *testing.T, result *generate.Result, name string) generate.Object {
	t.Helper()
	i := slices.IndexFunc(result.Objects, func(o generate.Object) bool { return o.Name() == name })
	if i < 0 {
		t.Fatalf("%s is not generated", name)
	}
	return result.Objects[i]
}

func allFindings(g *generate.Generator) []finding.Finding {
	findings := g.Findings()
	for _, c := range g.Project().Clusters {
		findings = append(findings, g.Cluster(c).Findings...)
	}
	return finding.Merge(findings)
}

func describe(f finding.Finding) string {
	return fmt.Sprintf("%s:%d %s %s: %s | %s", f.File, f.Line, f.Severity, f.Code, f.Message, f.Hint)
}

type row struct {
	sketch sketch
	// want is a regular expression for all the findings, one on each line. The empty one is for none.
	want string
}

func run(t *testing.T, rows map[string]row) {
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range allFindings(r.sketch.generator(t)) {
				got = append(got, describe(f))
			}
			if text := strings.Join(got, "\n"); (text == "") != (r.want == "") || !regexp.MustCompile("^.*"+r.want+".*$").MatchString(text) {
				t.Errorf("got\n%s\nwant\n%s", text, r.want)
			}
		})
	}
}

func object(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, rest)
}

func list(manifests ...string) []string { return manifests }

func equal(t *testing.T, got any, wantYAML string) {
	t.Helper()
	if want := objectsIn(t, "value: "+wantYAML)[0]["value"]; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestSettingsReachFlux(t *testing.T) {
	g := recorded(t, "settings")
	result := g.Cluster(g.Project().Clusters[0])
	if findings := allFindings(g); len(findings) > 0 {
		t.Errorf("findings: %+v", findings)
	}
	written := objectsIn(t, string(result.AppendYAML(nil)))
	equal(t, written[1].Get("metadata", "annotations"), "{kustomize.toolkit.fluxcd.io/prune: disabled}")
	equal(t, written[2]["spec"], `
  path: ./deploy/fleet/templates/web/app
  sourceRef: {kind: OCIRepository, name: kustodian-oci}
  targetNamespace: web
  interval: 1h
  timeout: 5m
  retryInterval: 1m
  prune: true
  wait: true
  suspend: true
  force: true
  serviceAccountName: web
  decryption: {provider: sops, secretRef: {name: sops-age}}
  components: [../../../components/tls]
  images: [{name: proxy, newName: registry.example/proxy}, {name: web, newTag: "1.20"}]
  patches: [{patch: '[{"op": "add", "path": "/spec/replicas", "value": 2}]', target: {kind: Deployment, labelSelector: app=web}}]
  healthCheckExprs: [{apiVersion: db.example/v1, kind: Store, current: status.ready, inProgress: status.busy}]
  postBuild:
    substitute: {a: "yes", b: "off", c: "n", d: "1_000", e: "0b11", "on": "1:30", namespace: web}
    substituteFrom: [{kind: ConfigMap, name: shared, optional: true}, {kind: Secret, name: cluster}]`)

	const template, cluster = "templates/web/template.yaml:", "clusters/a/cluster.yaml:"
	spec := manifest.Keys("spec")
	for want, field := range map[string]manifest.Path{
		cluster + "12":  spec.Key("postBuild", "substitute", "a"),
		template + "14": spec.Key("postBuild", "substitute", "on"),
		template + "8":  spec.Key("postBuild", "substitute", "namespace"),
		cluster + "8":   spec.Key("postBuild", "substituteFrom").Index(1).Key("name"),
		cluster + "15":  spec.Key("interval"),
		cluster + "7":   spec.Key("decryption", "secretRef", "name"),
		cluster + "13":  spec.Key("images").Index(1).Key("newTag"),
		template + "17": spec.Key("patches").Index(0).Key("target", "labelSelector"),
		template + "18": spec.Key("healthCheckExprs").Index(0).Key("current"),
		template + "7":  spec.Key("path"),
		template + "6":  manifest.Keys("metadata", "name"),
	} {
		if at := result.Objects[2].Locate(field); fmt.Sprintf("%s:%d", at.File, at.Line) != want {
			t.Errorf("%s is at %s, want %s", field, at, want)
		}
	}
}

func TestTagIsAnInput(t *testing.T) {
	for strategy, want := range map[string]string{
		"": "sha1-abc", "tag_strategy: version": "sha1-abc", "tag_strategy: cluster": "c", "tag_strategy: manual, tag: pinned": "pinned",
	} {
		s := sketch{more: files{"clusters/c/cluster.yaml": "{apiVersion: kustodian.io/v1, kind: Cluster, metadata: {name: c}, spec: {oci: {registry: r.example, repository: a, " + strategy + "}}}"}}
		g := generatorOf(t, s.tree(), "", generate.Options{Tag: "sha1-abc"})
		equal(t, g.Cluster(g.Project().Clusters[0]).Objects[0].Get("spec", "ref", "tag"), want)
	}
}

func TestDependencyChecksCanBeSkipped(t *testing.T) {
	s := sketch{app: "depends_on: [absent, other/db]"}
	if findings := allFindings(s.generator(t)); len(findings) != 2 {
		t.Errorf("with the checks: %+v", findings)
	}
	g := generatorOf(t, s.tree(), "", generate.Options{SkipDependencyChecks: true})
	if findings := allFindings(g); len(findings) > 0 {
		t.Errorf("without them: %+v", findings)
	}
	equal(t, g.Cluster(g.Project().Clusters[0]).Objects[0].Get("spec", "dependsOn"), "[{name: t-absent}, {name: other-db}]")
}

func TestVariablesAreChecked(t *testing.T) {
	uses := func(text string) []string { return list(object("v1", "ConfigMap", "a", "data: {a: '"+text+"'}")) }
	run(t, map[string]row{
		"no value":        {sketch{app: "substitutions: [{name: tag}]", manifests: uses("${tag}")}, `m.yaml:1 error missing-value: \$\{tag\} has no value.*clusters/c/cluster.yaml`},
		"misspelt":        {sketch{app: "substitutions: [{name: tag, default: a}]", manifests: uses("${tga}")}, "is not declared . did you mean tag"},
		"a script's":      {sketch{manifests: uses("cd ${HOME}")}, `write \$\$\{HOME\}`},
		"escaped":         {sketch{manifests: uses("$${HOME} $HOME ${a:=b}")}, ""},
		"unused":          {sketch{app: "substitutions: [{name: tag}]", manifests: uses("a")}, ""},
		"from elsewhere":  {sketch{entry: "substitute_from: [{kind: Secret, name: a}]", manifests: uses("${tag}")}, ""},
		"no substitution": {sketch{manifests: uses("${HOME}"), more: files{project.File: "spec: {dialect: opt-out}"}}, ""},
		"does not build":  {sketch{manifests: list("a: [")}, "m.yaml:2 error"},
	})
}

func TestHealthChecks(t *testing.T) {
	s := sketch{
		app:       "wait: false, health_checks: [{kind: Service, name: a}, {kind: Store, name: b}]",
		manifests: list(object("db.example/v2", "Store", "b", "")),
	}
	equal(t, named(t, s.result(t), "t-app").Get("spec", "healthChecks"),
		"[{apiVersion: v1, kind: Service, name: a, namespace: shop}, {apiVersion: db.example/v2, kind: Store, name: b, namespace: shop}]")
	run(t, map[string]row{
		"under wait":   {sketch{app: "health_checks: [{kind: Job, name: a}]"}, "template.yaml:6 warning idle-health-check: Flux ignores"},
		"unknown kind": {sketch{app: "wait: false, health_checks: [{kind: Store, name: a}]"}, "add api_version"},
		"a variable":   {sketch{app: "wait: false, health_checks: [{kind: Job, name: '${a}'}]"}, "not substituted"},
	})
}

func TestNamespacesAreGeneratedOnce(t *testing.T) {
	optOut := files{project.File: "spec: {dialect: opt-out}"}
	declares := list(object("v1", "Namespace", "renamed-by-flux", ""))
	for name, tc := range map[string]struct {
		sketch sketch
		want   int
	}{
		"not asked for":               {sketch{}, 0},
		"asked for twice":             {sketch{more: optOut, baseManifests: list("")}, 1},
		"declared":                    {sketch{more: optOut, baseManifests: declares}, 0},
		"declared by a disabled unit": {sketch{more: optOut, baseManifests: declares, base: "enabled: false"}, 1},
		"Kubernetes' own":             {sketch{more: optOut, entry: "namespace: kube-system"}, 0},
		"Flux's own":                  {sketch{more: optOut, entry: "namespace: flux-system"}, 0},
	} {
		if got := strings.Count(string(tc.sketch.result(t).AppendYAML(nil)), "\nkind: Namespace\n"); got != tc.want {
			t.Errorf("%s: %d Namespaces, want %d", name, got, tc.want)
		}
	}
}
