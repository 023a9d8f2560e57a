//go:build e2e

package e2e

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

const chartSources = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: $NS, labels: {$REAL: "true"}}
spec: {interval: 1h, url: "$URL"}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: shop, namespace: $NS, labels: {$REAL: "true"}}
spec:
  interval: 1h
  url: $OCI/charts/shop
  insecure: true
  ref: {semver: 1.x}
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: charts, namespace: $NS, labels: {$REAL: "true"}}
spec: {interval: 1h, url: "$URL/git/charts", ref: {branch: main}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: values, namespace: $NS}
data:
  values.yaml: "{replicas: 2, settings: {colour: red, shape: round}, cache: {enabled: true}}"
  number: "7"
  list: a,b={c}
---
apiVersion: v1
kind: Secret
metadata: {name: values, namespace: $NS}
stringData: {values.yaml: "settings: {shape: square, colour: null}"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: $NS}
spec:
  interval: 1h
  install: {disableWait: true}
`

// Each spec goes on from the end of chartSources.
var releaseSpecs = map[string]string{
	"values and post-renderers": `
  chartRef: {kind: OCIRepository, name: shop}
  valuesFrom:
    - {kind: ConfigMap, name: values}
    - {kind: Secret, name: values}
    - {kind: ConfigMap, name: absent, optional: true}
    - {kind: ConfigMap, name: values, valuesKey: absent, optional: true}
    - {kind: ConfigMap, name: values, valuesKey: number, targetPath: settings.size}
    - {kind: ConfigMap, name: values, valuesKey: number, targetPath: mode}
    - {kind: ConfigMap, name: values, valuesKey: list, targetPath: settings.list, literal: true}
  values: {mode: 3, settings: {size: medium}, global: {region: south}}
  commonMetadata:
    labels: {team: sales, app: overridden, helm.toolkit.fluxcd.io/name: lost}
    annotations: {contact: sales}
  postRenderers:
    - kustomize:
        images: [{name: example.com/shop, newName: example.com/mirror/shop, newTag: "5"}, {name: example.com/shop, newTag: "6"}]
        patches:
          - target: {kind: ConfigMap}
            patch: '- {op: add, path: /metadata/annotations/patched, value: "first"}'
          - target: {kind: Deployment}
            patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}}'
    - kustomize:
        patches:
          - target: {annotationSelector: patched=first}
            patch: '- {op: replace, path: /metadata/annotations/patched, value: "second"}'
          - target: {kind: Order}
            patch: '{apiVersion: shop.example.com/v1, kind: Order, metadata: {name: any}, $patch: delete}'
`,
	"values files, a long name and untouched hooks": `
  targetNamespace: $NS-with-a-name-that-makes-the-release-too-long
  postRenderStrategy: nohooks
  commonMetadata: {labels: {team: sales}}
  values: {db: {enabled: false}}
  chart:
    metadata: {labels: {$REAL: "true"}}
    spec: {chart: shop, version: ">=1.0.0", valuesFiles: [values.yaml, values-large.yaml], sourceRef: {kind: HelmRepository, name: charts}}
`,
	"a folder in Git": `
  postRenderStrategy: separate
  chart:
    metadata: {labels: {$REAL: "true"}}
    spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: charts}}
`,
}

// oddities is where helm-controller's reading of a template's output is not that of "helm template | kubectl apply".
const oddities = `apiVersion: v1
kind: ConfigMap
metadata: {name: oddities}
data:
  word: yes
  date: 2024-01-02
  time: 2024-1-2 3:04:05.60
  quoted: "2024-01-02"
  {{- $none := lookup "v1" "Secret" "absent" "" }}
  lookup: {{ $none.kind }} {{ len $none.items }}
  last: |
    the file does not end in a break`

func TestChartsRenderAsHelmControllerInstallsThem(t *testing.T) {
	t.Parallel()
	chart := testenv.ReadFiles(t, "../../pkg/helm/testdata/shop")
	chart["templates/oddities.yaml"] = oddities
	remote, inGit := testenv.NewRemote(t), testenv.Files{}
	for name, content := range chart {
		inGit["shop/"+name] = content
	}
	remote.Commit(t, "charts", inGit)
	delete(chart, "templates/ignored.yaml")
	remote.Chart(t, chart)

	for name, spec := range releaseSpecs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := testenv.SharedLab(t)
			release, got := installAndRender(t, remote, spec)
			if got.exit != 0 {
				t.Fatalf("keelson render: %+v", got)
			}
			lab.WaitReady(t, release.Ref())
			installed, id := installedObjects(t, lab, release), helmrelease.IdentityOf(release)
			for _, object := range testenv.Objects(t, got.stdout) {
				live := lab.Get(t, object.Ref())
				if live == nil {
					t.Errorf("%s is not in the cluster", object.Ref())
				}
				if object.Kind() == "CustomResourceDefinition" {
					continue
				}
				want := installed[object.Kind()+"/"+object.Name()].With(id.Namespace, "metadata", "namespace")
				if delete(installed, object.Kind()+"/"+object.Name()); !reflect.DeepEqual(object, want) {
					t.Errorf("keelson renders\n%v\nbut the release has\n%v", object, want)
				}
			}
			if len(installed) > 0 {
				t.Errorf("keelson lacks %v", slices.Sorted(maps.Keys(installed)))
			}
		})
	}
}

func TestChartsThatHelmControllerRefuses(t *testing.T) {
	t.Parallel()
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: same}, data: {a: b%s}}"
	for name, c := range map[string]struct{ template, ours, theirs string }{
		"a repeated key":    {strings.Replace(configMap, "%s", ", a: c", 1), "comes twice", "already defined"},
		"a repeated object": {strings.Repeat("\n---\n"+strings.Replace(configMap, "%s", "", 1), 2), "both give", "already registered id"},
		"the default namespace and none": {
			"{apiVersion: v1, kind: Secret, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default}}", "both give", "already registered id",
		},
		"a lookup of an old API": {`{{ $_ := lookup "extensions/v1beta1" "Ingress" "a" "b" }}`, "does not serve", "unable to get apiresource"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			remote := testenv.NewRemote(t)
			remote.Chart(t, testenv.Files{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "templates/bad.yaml": c.template})
			release, got := installAndRender(t, remote, "  chartRef: {kind: OCIRepository, name: shop}")
			expectRefusal(t, release, got, c.ours, c.theirs)
		})
	}
}

func TestChartsInGitThatFluxRefuses(t *testing.T) {
	t.Parallel()
	const chart = "{apiVersion: v2, name: shop, version: 1.0.0"
	for name, c := range map[string]struct {
		files              testenv.Files
		spec, ours, theirs string
	}{
		"a large file":         {testenv.Files{"shop/big.txt": strings.Repeat("#", 6_000_000)}, "", "larger than 5 MiB", "exceeds limit"},
		"no values to replace": {testenv.Files{"prod.yaml": "a: 1"}, "valuesFiles: [prod.yaml]", "no values.yaml", "failed to locate values file"},
		"all values files missing": {
			testenv.Files{"shop/values.yaml": "size: large", "shop/templates/a.yaml": `{{ $_ := required "set a size" .Values.size }}`},
			"valuesFiles: [absent.yaml], ignoreMissingValuesFiles: true", "set a size", "set a size",
		},
		"a dependency without a version": {
			testenv.Files{"shop/Chart.yaml": chart + ", dependencies: [{name: db, repository: 'file://../db'}]}", "db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}"},
			"", "without a version", "invalid version/constraint",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			remote, files := testenv.NewRemote(t), testenv.Files{"shop/Chart.yaml": chart + "}"}
			maps.Copy(files, c.files)
			remote.Commit(t, "charts", files)
			release, got := installAndRender(t, remote,
				`  chart: {metadata: {labels: {$REAL: "true"}}, spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: charts}, `+c.spec+"}}")
			expectRefusal(t, release, got, c.ours, c.theirs)
		})
	}
}

// expectRefusal looks for one text in keelson's errors, and waits for another in the release's status.
func expectRefusal(t *testing.T, release manifest.Object, got outcome, ours, theirs string) {
	t.Helper()
	if got.exit != 1 || !strings.Contains(got.stderr, ours) {
		t.Errorf("keelson render: %+v", got)
	}
	testenv.SharedLab(t).Wait(t, release.Ref(), func(o manifest.Object) bool {
		return strings.Contains(testenv.Ready(o).Text("message"), theirs)
	})
}

// installAndRender gives the same objects to the lab and to keelson.
func installAndRender(t *testing.T, remote *testenv.Remote, spec string) (release manifest.Object, rendered outcome) {
	t.Helper()
	lab, dir := testenv.SharedLab(t), t.TempDir()
	yaml := strings.NewReplacer("$NS", lab.Namespace(t), "$URL", remote.URL, "$OCI", remote.OCI, "$REAL", testenv.RealSource).Replace(chartSources + spec)
	objects := testenv.Objects(t, yaml)
	release = objects[len(objects)-1]
	lab.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+helmrelease.IdentityOf(release).Namespace+"}}\n---"+yaml)
	testenv.Files{"cluster/all.yaml": yaml}.Write(t, dir)
	return release, keelson(t, dir, "render", ".", "--path", "cluster", "--fetch", "--kubernetes-version", "1.34", "--release", "shop")
}

// installedObjects reads the manifest and the install hooks from Helm's own record, by kind and name.
func installedObjects(t *testing.T, lab *testenv.Lab, release manifest.Object) map[string]manifest.Object {
	t.Helper()
	id := helmrelease.IdentityOf(release)
	secret := lab.Get(t, manifest.Ref{APIVersion: "v1", Kind: "Secret", Namespace: id.StorageNamespace, Name: "sh.helm.release.v1." + id.Name + ".v1"})
	twice := base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(secret.Text("data", "release"))))
	unzipped, err := gzip.NewReader(twice)
	if err != nil {
		t.Fatalf("Helm has no record of %+v: %v", id, err)
	}
	var record manifest.Object
	if err := json.NewDecoder(unzipped).Decode(&record); err != nil {
		t.Fatal(err)
	}
	parts := []string{record.Text("manifest")}
	for _, hook := range record.Maps("hooks") {
		if slices.Contains(hook.Texts("events"), "pre-install") {
			parts = append(parts, hook.Text("manifest"))
		}
	}
	objects := map[string]manifest.Object{}
	for _, object := range testenv.Objects(t, strings.Join(parts, "\n---\n")) {
		objects[object.Kind()+"/"+object.Name()] = object
	}
	return objects
}
