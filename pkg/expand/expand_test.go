package expand_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// The repository of each test has one cluster, whose Kustomization apps builds the folder apps into the namespace default.
const entry = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: apps
  targetNamespace: default
  sourceRef: {kind: GitRepository, name: flux-system}
  decryption: {provider: sops}
  postBuild: {substituteFrom: [{kind: Secret, name: variables}]}
---
apiVersion: v1
kind: Secret
metadata: {name: variables, namespace: flux-system}
stringData: {token: "from-variable"}
`

const inRepository = "chart: {spec: {chart: charts/%s, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}"

// release writes a HelmRelease. Unless its spec names a chart, it takes charts/NAME.
func release(name, spec string) string {
	if !strings.HasPrefix(spec, "chart") {
		spec = fmt.Sprintf(inRepository, name) + "\n  " + spec
	}
	return "\n---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + "}\nspec:\n  interval: 1h\n  " + spec + "\n"
}

func object(kind, name, rest string) string {
	version := map[string]string{"ConfigMap": "v1", "Secret": "v1", "Service": "v1", "ResourceSet": render.OperatorGroup + "/v1", "Kustomization": render.KustomizeGroup + "/v1"}[kind]
	if version == "" {
		version = render.SourceGroup + "/v1"
	}
	return fmt.Sprintf("\n---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", version, kind, name, rest)
}

func chart(name, template string) testenv.Files {
	return testenv.Files{"Chart.yaml": "{apiVersion: v2, name: " + name + ", version: 1.0.0}", "templates/all.yaml": template}
}

func repository(apps string, charts ...testenv.Files) testenv.Files {
	files := testenv.Files{"cluster/apps.yaml": entry, "apps/all.yaml": apps}
	for _, c := range charts {
		_, rest, _ := strings.Cut(c["Chart.yaml"], "name: ")
		name, _, _ := strings.Cut(rest, ",")
		for file, content := range c {
			files["charts/"+name+"/"+file] = content
		}
	}
	return files
}

func tree(files testenv.Files) *source.Tree {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return source.New(fsys)
}

type result struct {
	*fleet.Rendered
	findings []finding.Finding
}

// check fetches first if the cache is to be renewed, as --fetch does.
func check(t *testing.T, files testenv.Files, opts expand.Options) result {
	t.Helper()
	options := fleet.Options{Paths: []string{"cluster"}, Expand: opts}
	if opts.Cache != nil && opts.Cache.Renew != fetch.RenewNothing {
		if _, err := fleet.Fetch(t.Context(), tree(files), options, func(int, int, string) {}); err != nil {
			t.Fatal(err)
		}
	}
	clusters, err := fleet.Open(tree(files), options)
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := clusters.Render(t.Context(), clusters.Clusters[0])
	if err != nil {
		t.Fatal(err)
	}
	return result{rendered, finding.Merge(clusters.CheckCluster(t.Context(), rendered))}
}

// expect wants one finding for each text, and no other. A finding reads "severity code Object: message (hint) at file:line".
func (r result) expect(t *testing.T, wanted ...string) {
	t.Helper()
	var got []string
	for _, f := range r.findings {
		got = append(got, fmt.Sprintf("%s %s %s/%s: %s (%s) at %s:%d", f.Severity, f.Code, f.Object.Kind, f.Object.Name, f.Message, f.Hint, f.File, f.Line))
	}
	rest := slices.Clone(got)
	for _, want := range wanted {
		i := slices.IndexFunc(rest, func(line string) bool {
			return !slices.ContainsFunc(strings.Split(want, "..."), func(part string) bool { return !strings.Contains(line, part) })
		})
		if i < 0 {
			t.Errorf("no finding %q among:\n%s", want, strings.Join(got, "\n"))
			return
		}
		rest = slices.Delete(rest, i, i+1)
	}
	if len(rest) > 0 {
		t.Errorf("unexpected findings:\n%s", strings.Join(rest, "\n"))
	}
}

func (r result) object(t *testing.T, kind, name string) *render.Object {
	t.Helper()
	for _, o := range r.Objects() {
		if o.Ref.Kind == kind && o.Ref.Name == name {
			return o
		}
	}
	t.Fatalf("there is no %s %s; findings: %+v", kind, name, r.findings)
	return nil
}

// lineOf gives the place of a text in the folder apps.
func lineOf(files testenv.Files, text string) string {
	before, _, _ := strings.Cut(files["apps/all.yaml"], text)
	return fmt.Sprintf("at apps/all.yaml:%d", strings.Count(before, "\n")+1)
}

func shop(t *testing.T) testenv.Files { return testenv.ReadFiles(t, "../helm/testdata/shop") }

func shopRepository(t *testing.T, apps string) testenv.Files {
	files := repository(apps)
	for name, content := range shop(t) {
		files["charts/shop/"+name] = content
	}
	return files
}

func TestFindingsInChartsPointAtTheRelease(t *testing.T) {
	files := shopRepository(t, release("shop", "values:\n    resources:\n      limts: {cpu: 1}\n    global: {region: not a label}")+
		"---\napiVersion: shop.example.com/v1\nkind: Order\nmetadata: {name: mine}\nspec:\n  count: many\n")
	got := check(t, files, expand.Options{})
	got.expect(t,
		"error unknown-field Deployment/shop: shop/templates/deployment.yaml: ..."+lineOf(files, "limts"),
		"error invalid-value Service/shop-db: shop/charts/db/templates/service.yaml: ..."+lineOf(files, "region"),
		"error wrong-type Order/mine..."+lineOf(files, "many"))
	hook, crd, service := got.object(t, "ConfigMap", "shop-before"), got.object(t, "CustomResourceDefinition", "orders.shop.example.com"), got.object(t, "Service", "shop-db")
	if !hook.Hook || !crd.InCRDsFolder || service.Hook || service.InCRDsFolder || service.Owner.Ref.Name != "shop" {
		t.Errorf("roles: %+v, %+v, %+v", hook, crd, service)
	}
	if crd.Ref.Namespace != "" || service.Ref.Namespace != "default" {
		t.Errorf("namespaces: %s, %s", crd.Ref, service.Ref)
	}
}

func TestTwoReleasesMayShareACRD(t *testing.T) {
	files := shopRepository(t, release("shop", "")+release("second", fmt.Sprintf(inRepository, "shop")))
	check(t, files, expand.Options{}).expect(t)
}

func TestChartsSeeEachOthersCRDs(t *testing.T) {
	const has = `.Capabilities.APIVersions.Has "shop.example.com/v1/Backup"`
	guarded := "{{ if not (" + has + ") }}" + shop(t)["charts/db/crds/backups.yaml"] + "{{ end }}"
	user := chart("user", "{{ if not ("+has+`) }}{{ fail "no backups" }}{{ end }}{apiVersion: shop.example.com/v1, kind: Backup, metadata: {name: nightly}}`)
	got := check(t, repository(release("user", "")+release("first", "")+release("second", ""), user, chart("first", guarded), chart("second", guarded)), expand.Options{})
	if got.expect(t); got.object(t, "Backup", "nightly").Ref.Namespace != "" {
		t.Error("a kind that has no namespace got one")
	}
	check(t, repository(release("user", ""), user), expand.Options{}).expect(t, "info chart-needs-cluster HelmRelease/user...--crds")
}

func TestValuesFrom(t *testing.T) {
	values := object("ConfigMap", "values", `data: {values.yaml: "replicas: -1", list: "[1]"}`)
	for ref, want := range map[string]string{
		"{kind: ConfigMap, name: values}":                  "error values-schema HelmRelease/shop: shop/values.schema.json: minimum",
		"{kind: ConfigMap, name: values, valuesKey: lost}": "error values-failed...has no key lost (did you mean list?)",
		"{kind: ConfigMap, name: values, valuesKey: list}": "error values-failed...not a YAML mapping",
		"{kind: ConfigMap, name: valves}":                  "info external-values...objects are not checked (did you mean values?)",
		"{kind: Secret, name: absent, optional: true}":     "info external-values...rendered without it",
		// The schema would refuse the stand-in, and so would the API server.
		"{kind: Secret, name: absent, targetPath: replicas}": "info external-values...that replicas shapes",
	} {
		files := shopRepository(t, values+release("shop", "valuesFrom:\n    - "+ref))
		check(t, files, expand.Options{}).expect(t, want+"..."+lineOf(files, "- "+ref))
	}
}

func TestUnknownValuesHideOnlyWhatTheyShape(t *testing.T) {
	web := chart("web", object("Service", "web", "spec: {type: {{ .Values.type }}, ports: [{port: {{ int .Values.port }} }]}"))
	sealed := object("Secret", "sealed", "stringData: {port: 'ENC[AES256_GCM,data:AAAA,type:str]'}, sops: {mac: AAAA}")
	files := repository(sealed+release("web", "values: {type: Wrong}\n  valuesFrom: [{kind: Secret, name: sealed, valuesKey: port, targetPath: port}]"), web)
	got := check(t, files, expand.Options{})
	got.expect(t, "info encrypted", "info external-values...is encrypted", "error invalid-value Service/web...Wrong")
	if unknown := fmt.Sprint(got.object(t, "Service", "web").Unknown); unknown != "[spec.ports[0].port]" {
		t.Errorf("unknown fields: %s", unknown)
	}

	strict := chart("web", `{{ required "set it" .Values.password }}`)
	got = check(t, repository(release("web", "valuesFrom: [{kind: Secret, name: absent}]"), strict), expand.Options{})
	got.expect(t, "info external-values...is not in Git", "info external-values...set it")
	if state := got.Owners[len(got.Owners)-1].State; state != render.Incomplete {
		t.Errorf("state: %d", state)
	}
}

func TestSecretValuesStayOutOfFindings(t *testing.T) {
	secret := object("Secret", "values", `stringData: {values.yaml: "password: correct horse"}`)
	const spec = "valuesFrom: [{kind: Secret, name: values}]\n  values:\n    token: ${token}"
	const hidden = "...the reason is not shown"
	for template, want := range map[string]string{
		`{{ fail (upper .Values.password) }}`:         "error template-failed HelmRelease/web: web/templates/all.yaml" + hidden,
		`{{ fail (b64enc .Values.token) }}`:           "error template-failed" + hidden,
		`a: *{{ .Values.password }}`:                  "error template-failed...an alias has no anchor",
		`{{ fail "this has nothing to do with it" }}`: "error template-failed...nothing to do with it",
		object("Service", "web", "spec: {type: {{ title .Values.password }}, ports: [{port: 80}]}"): "error invalid-value Service/web: web/templates/all.yaml" + hidden,
	} {
		check(t, repository(secret+release("web", spec), chart("web", template)), expand.Options{}).expect(t, want)
	}
	web := chart("web", "")
	web["values.schema.json"] = `{"properties": {"password": {"pattern": "^a"}}}`
	check(t, repository(secret+release("web", spec), web), expand.Options{}).expect(t, "error values-schema"+hidden)

	web = chart("web", object("ConfigMap", "web", "data: {a: {{ b64enc .Values.password }}, b: plain, c: x{{ sha1sum .Values.token }} }"))
	if got := fmt.Sprint(check(t, repository(secret+release("web", spec), web), expand.Options{}).object(t, "ConfigMap", "web").Sensitive); got != "[data.a data.c]" {
		t.Errorf("sensitive fields: %s", got)
	}
}

func TestEachFaultConcernsOneRelease(t *testing.T) {
	remote, dir := testenv.NewRemote(t), t.TempDir()
	objects := []string{object("HelmRepository", "http", "spec: {url: '"+remote.URL+"'}"), object("HelmRepository", "oci", "spec: {type: oci, insecure: true, url: '"+remote.OCI+"/charts'}")}
	for name, repository := range map[string]string{"good": "oci", "broken": "http", "strict": "oci", "corrupt": "http", "denied": "oci", "limited": "oci", "silent": "oci"} {
		files := chart(name, object("ConfigMap", name, "data: {}"))
		maps.Copy(files, map[string]testenv.Files{"broken": {"templates/b.yaml": "{{ end }}"}, "strict": {"values.schema.json": `{"required": ["a"]}`}}[name])
		remote.Chart(t, files)
		objects = append(objects, release(name, "chart: {spec: {chart: "+name+", version: 1.0.0, sourceRef: {kind: HelmRepository, name: "+repository+"}}}"))
	}
	apps := strings.Join(objects, "")
	remote.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch path := r.URL.Path; {
		case strings.Contains(path, "corrupt"):
			_, _ = w.Write([]byte("other bytes"))
		case strings.Contains(path, "denied"):
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(path, "limited"):
			w.WriteHeader(http.StatusTooManyRequests)
		case strings.Contains(path, "silent"):
			<-r.Context().Done()
		default:
			next.ServeHTTP(w, r)
		}
	})
	ownFaults := []string{"error chart-invalid HelmRelease/broken: broken/templates/b.yaml:1", "error values-schema HelmRelease/strict"}
	got := check(t, repository(apps), expand.Options{Cache: &fetch.Cache{Dir: dir, Renew: fetch.RenewMoving, Timeout: 5 * time.Second}})
	got.object(t, "ConfigMap", "good")
	got.expect(t, append(ownFaults,
		"error fetch-failed HelmRelease/corrupt...is not a .tar.gz archive", "error fetch-failed HelmRelease/denied...401...log in",
		"error fetch-failed HelmRelease/limited...429", "error fetch-failed HelmRelease/silent...no complete answer")...)

	remote.Intercept(nil)
	before, lacking := remote.Requests(), slices.Repeat([]string{"info chart-not-fetched...run keelson fetch"}, 4)
	check(t, repository(apps), expand.Options{Cache: &fetch.Cache{Dir: dir}}).expect(t, append(lacking, ownFaults...)...)
	if remote.Requests() != before {
		t.Error("a run that was not asked to fetch used the network")
	}
	check(t, repository(apps), expand.Options{Cache: &fetch.Cache{Dir: dir, Renew: fetch.RenewMoving}}).expect(t, ownFaults...)
}

// A Git source leads to a remote base, that to an OCI source, that to a chart in Git, and that to a dependency.
func TestFetchFollowsWhatItFinds(t *testing.T) {
	remote, dir := testenv.NewRemote(t), t.TempDir()
	follow := func(kind, name, spec string) string {
		return object(kind, name, "spec: {interval: 1h, "+spec+"}") +
			object("Kustomization", name, "spec: {interval: 1h, prune: true, targetNamespace: default, path: deploy, sourceRef: {kind: "+kind+", name: "+name+"}}")
	}
	remote.Commit(t, "team", testenv.Files{
		"deploy/kustomization.yaml": fmt.Sprintf("{resources: ['%s/git/bases//app?ref=v1', '%[1]s/extra.yaml'], patches: [{path: '%[1]s/patch.yaml'}]}", remote.URL),
		"web/Chart.yaml":            "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: part, version: 1.x, repository: '" + remote.URL + "'}]}",
	})
	remote.Commit(t, "bases", testenv.Files{
		"app/kustomization.yaml":    "resources: [../common]",
		"common/kustomization.yaml": "resources: [all.yaml]",
		"common/all.yaml":           follow("OCIRepository", "pushed", "url: '"+remote.OCI+"/pushed'") + object("ConfigMap", "faulty", "date: {}"),
	}, "v1")
	remote.Serve(t, testenv.Files{"extra.yaml": object("ConfigMap", "extra", "data: {}"), "patch.yaml": object("ConfigMap", "extra", "data: {patched: 'true'}")})
	remote.Artifact(t, "pushed:latest", testenv.Files{"deploy/all.yaml": release("web", "chart: {spec: {chart: web, sourceRef: {kind: GitRepository, name: team}}}")})
	remote.Chart(t, chart("part", object("ConfigMap", "part", "data: {}")))
	files := repository(follow("GitRepository", "team", "url: '"+remote.URL+"/git/team', ref: {branch: main}"))

	check(t, files, expand.Options{Cache: &fetch.Cache{Dir: dir}}).expect(t, "error nothing-rendered Kustomization/team",
		"info other-source Kustomization/team...run keelson fetch...--source GitRepository/default/team=FOLDER")
	for _, renew := range []fetch.Renewal{fetch.RenewMoving, fetch.RenewNothing} {
		got := check(t, files, expand.Options{Cache: &fetch.Cache{Dir: dir, Renew: renew}})
		got.expect(t, "error unknown-field ConfigMap/faulty...at "+remote.URL+"/git/bases:common/all.yaml:9")
		if got.object(t, "ConfigMap", "part"); got.object(t, "ConfigMap", "extra").Data.Text("data", "patched") != "true" {
			t.Error("the remote patch was not applied")
		}
	}
	remote.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "bases") {
			http.NotFound(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	check(t, files, expand.Options{Cache: &fetch.Cache{Dir: dir, Renew: fetch.RenewAll}}).expect(t, "error fetch-failed...git/bases v1...at GitRepository/default/team:deploy/kustomization.yaml:1")
}

func TestChartVersionFollowsTheSource(t *testing.T) {
	remote := testenv.NewRemote(t)
	web := chart("web", object("ConfigMap", "web", "data: {version: '{{ .Chart.Version }}'}"))
	digest := remote.Chart(t, web)
	fromOCI := object("OCIRepository", "web", "spec: {interval: 1h, url: '"+remote.OCI+"/charts/web', ref: {tag: 1.0.0}}") + release("web", "chartRef: {kind: OCIRepository, name: web}")
	const untracked = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helm-controller}
spec: {template: {spec: {containers: [{image: "fluxcd/helm-controller:v1.6.0", args: [--feature-gates=DisableChartDigestTracking=true]}]}}}
`
	for apps, want := range map[string]string{
		fromOCI:             "1.0.0+" + digest[len("sha256:"):][:12],
		fromOCI + untracked: "1.0.0",
		release("web", "chartRef: {kind: HelmChart, name: web}") + object("HelmChart", "web",
			"spec: {chart: charts/web, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}"): "1.0.0+000000000000",
	} {
		got := check(t, repository(apps, web), expand.Options{Cache: &fetch.Cache{Dir: t.TempDir(), Renew: fetch.RenewMoving}})
		if version := got.object(t, "ConfigMap", "web").Data.Text("data", "version"); version != want {
			t.Errorf("got %s, want %s", version, want)
		}
	}
}

func TestFoldersStandInForSources(t *testing.T) {
	web := chart("web", object("ConfigMap", "web", "data: {}"))
	const url = "https://charts.invalid/stable"
	indexed := object("HelmRepository", "charts", "spec: {url: '"+url+"'}") + release("web", "chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}")
	kustomization := object("Kustomization", "team", "spec: {interval: 1h, prune: true, targetNamespace: default, sourceRef: {kind: Bucket, name: team}}")
	plain := testenv.Files{"web.yaml": web["templates/all.yaml"], "kustomization.yaml": "resources: [web.yaml]"}
	withBase := repository("")
	withBase["apps/kustomization.yaml"] = "resources: ['https://git.invalid/org/repo.git?ref=v1']"
	for _, c := range []struct {
		source      string
		files, with testenv.Files
	}{
		{"charts", repository(indexed), testenv.Files{"web-1.0.0.tgz": string(web.Archive(t, "web"))}},
		{url + "/", repository(indexed), testenv.Files{"web/Chart.yaml": web["Chart.yaml"], "web/templates/all.yaml": web["templates/all.yaml"]}},
		{"OCIRepository/web", repository(object("OCIRepository", "web", "spec: {interval: 1h, url: 'oci://charts.invalid/web'}") + release("web", "chartRef: {kind: OCIRepository, name: web}")), web},
		{"Bucket/default/team", repository(kustomization), plain},
		{"https://git.invalid/org/repo", withBase, plain},
	} {
		got := check(t, c.files, expand.Options{Folders: []expand.Folder{{Source: c.source, Tree: tree(c.with)}}})
		got.object(t, "ConfigMap", "web")
		got.expect(t)
	}
}

func TestResourceSets(t *testing.T) {
	files := shopRepository(t, object("ConfigMap", "common", "data: {values.yaml: 'replicas: 4'}")+`---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: shops}
spec:
  inputs:
    - name: north
      token: ${token}
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: << inputs.name >>, namespace: default, annotations: {fluxcd.controlplane.io/copyFrom: default/common, hash: << sha1sum inputs.token >>}}
      immutable: perhaps
  resourcesTemplate: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: << inputs.name >>, namespace: default}
    spec:
      interval: often
      valuesFrom: [{kind: ConfigMap, name: << inputs.name >>}]
      `+fmt.Sprintf(inRepository, "shop")+object("ResourceSet", "previews", "spec: {inputsFrom: [{name: requests}]}")+
		object("ResourceSet", "broken", "spec: {resourcesTemplate: '<< inputs.absent >>'}"))
	got := check(t, files, expand.Options{})
	got.expect(t, "info no-schema ResourceSet/", "info dynamic-inputs ResourceSet/previews", "error resourceset-failed ResourceSet/broken",
		"error wrong-type ConfigMap/north..."+lineOf(files, "perhaps"), "error invalid-value HelmRelease/north..."+lineOf(files, "often"))
	if replicas := got.object(t, "Deployment", "north").Data.Get("spec", "replicas"); replicas != int64(4) {
		t.Errorf("replicas: %v", replicas)
	}
	if sensitive := fmt.Sprint(got.object(t, "ConfigMap", "north").Sensitive); sensitive != "[metadata.annotations.hash]" {
		t.Errorf("sensitive fields: %s", sensitive)
	}
}
