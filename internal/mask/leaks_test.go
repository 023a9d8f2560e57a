package mask_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/plan"
)

// Each file starts with a line of JSON that lists what must not be shown. Its head has only the files that differ.
func TestRecordedLeaks(t *testing.T) {
	for name, file := range scenario.Files(t, "testdata") {
		t.Run(name, func(t *testing.T) {
			archive := must(txtar.ParseFile(file))
			var expected struct{ Values []string }
			must(0, json.Unmarshal(archive.Comment, &expected))
			revisions := map[string]testenv.Files{"base": {}, "head": {}}
			for _, f := range archive.Files {
				revision, name, _ := strings.Cut(f.Name, "/")
				revisions[revision][name] = string(f.Data)
			}
			c := commit{base: revisions["base"], head: merged(revisions["base"], revisions["head"])}
			if found := leak(c.outputs(t), expected.Values); found != "" {
				t.Error(found)
			}
		})
	}
}

func TestSecretsAreHiddenAndTheRestIsShown(t *testing.T) {
	const inline = "postBuild: {substitute: {dsn: CANARY, size: large}}"
	secretOf := func(value string) string { return core("Secret", "s", "stringData:\n  url: "+value) }
	size := core("ConfigMap", "a", "data: {size: {{ .Values.size }} }")
	for name, c := range map[string]struct {
		files testenv.Files
		// shown has texts that the page or the plan must have.
		shown []string
	}{
		"a Helm value goes into a Secret": {
			release("values: {db: {auth: CANARY}, size: large}", secretOf("postgres://{{ .Values.db.auth }}@db")+size),
			[]string{"spec.values.db.auth: changes, and is not shown", "size: large"},
		},
		"a Helm value goes into a Secret as a hash": {
			release("values: {salt: CANARY, unused: spare, size: large}", secretOf("{{ sha256sum .Values.salt }}")+size),
			[]string{"spec.values.salt: changes, and is not shown", "unused: spare", "size: large"},
		},
		"a Helm value goes into a Secret and elsewhere": {
			release("values: {dsn: CANARY, size: large}", secretOf("{{ .Values.dsn }}")+size+deployment("name: web\nimage: web:1\nargs: [{{ .Values.dsn }}, {{ upper .Values.dsn }}, fast]")),
			[]string{"size: large", "- fast"},
		},
		"a ConfigMap of values goes into a Secret": {
			release("valuesFrom: [{kind: ConfigMap, name: v}]", secretOf("{{ .Values.dsn }}")+size, core("ConfigMap", "v", "data:\n  values.yaml: '{dsn: CANARY, size: large}'")),
			[]string{"size: large"},
		},
		"a variable goes through a chart into a Secret": {
			merged(cluster(inline, "x"), release("values: {auth: '${dsn}', size: '${size}'}", secretOf("{{ .Values.auth }}")+size)),
			[]string{"spec.postBuild.substitute.dsn: changes, and is not shown", "size: large"},
		},
		"a variable goes into a Secret and elsewhere": {
			merged(cluster(inline, "x"), apps(secretOf("${dsn}"), core("ConfigMap", "a", "  labels: {k: 'a ${dsn^^}'}\ndata: {size: '${size}'}"))),
			[]string{"size: large", "a valid label must be"},
		},
		"a chart's own default goes into a Secret and elsewhere": {
			merged(release("values: {size: large}", secretOf("db://{{ .Values.auth }}@db")+size+deployment("name: web\nimage: web:1\nargs: [{{ .Values.auth }}]")),
				testenv.Files{"chart/values.yaml": "auth: CANARY"}),
			[]string{"size: large"},
		},
		"an input goes into a Secret": {
			resourceSet("{dsn: CANARY, size: large}", secretOf("<< inputs.dsn | b64enc >>")+core("ConfigMap", "a", "data: {size: << inputs.size >>}")),
			[]string{"size: large"},
		},
		"a chart fails on a credential": {
			release("values: {password: CANARY}", `{{ fail (upper .Values.password) }}`),
			[]string{"web/templates/all.yaml: it fails; the reason is not shown"},
		},
		"a chart fails on a Secret among its values": {
			release("values: {extra: {kind: Secret, metadata: {name: a}, data: {k: CANARY}}}", `{{ fail (toJson .Values.extra) }}`),
			[]string{"the reason is not shown"},
		},
		"a release's name is secret": {
			testenv.Files{
				"apps/release.yaml":      strings.Replace(release("", "")["apps/release.yaml"], "name: web", "name: ${p,,}", 1),
				"chart/Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
				"chart/crds/a.yaml":      "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com}, spec: {group: example.com}}",
				"chart/templates/a.yaml": core("ConfigMap", "{{ .Release.Name }}-a", "data: {size: large}"),
			},
			[]string{"size: large", "as.example.com"},
		},
		"a value is no YAML to Flux": {
			merged(cluster(fromSecret, `'"CANARY\/"'`), apps(core("ConfigMap", "a", "data:\n  k: ${p}"))),
			[]string{"the object is no longer valid YAML"},
		},
		"a generated key is no variable": {
			testenv.Files{
				"apps/kustomization.yaml": "resources: [all.yaml]\nsecretGenerator: [{name: s, namespace: flux-system, envs: [s.env], options: {disableNameSuffixHash: true}}]",
				"apps/s.env":              "p: CANARY==",
				"apps/all.yaml":           kustomization("child", "./child", "postBuild: {substituteFrom: [{kind: Secret, name: s}]}"),
				"child/all.yaml":          core("ConfigMap", "a", ""),
			},
			[]string{"cannot be a variable's name"},
		},
		"a chart fails whatever the secret": {
			release("values: {v: '${p}'}", `{{ fail "set a size" }}`),
			[]string{"set a size"},
		},
		"a chart takes no other secret": {
			release("values: {v: '${p}'}", `{{ if not (regexMatch "^[QH]" .Values.v) }}{{ fail "no" }}{{ end }}`+core("ConfigMap", "plain", "data: {k: {{ b64enc .Values.v }} }")),
			[]string{"update ConfigMap/default/plain", "data.k: changes, and is not shown"},
		},
		"a schema refuses a key": {
			merged(release("valuesFrom: [{kind: Secret, name: s}]", "", core("Secret", "s", "stringData: {values.yaml: 'users: {CANARY: a}'}")),
				testenv.Files{"chart/values.schema.json": `{"properties": {"users": {"additionalProperties": {"type": "integer"}}}}`}),
			[]string{"at spec.values.users"},
		},
		"a chart looks a Secret up": {
			release("values: {password: canary}", `{{ $s := lookup "v1" "Secret" "default" "s" }}`+
				core("ConfigMap", "a", `data: {k: {{ dig "data" "url" "" $s | b64dec | upper | quote }} }`), secretOf("CANARY")),
			nil,
		},
		"a patch holds a secret": {
			merged(apps(kustomization("child", "./child", "patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/template/spec/hostname, value: ${p}}'}]")),
				testenv.Files{"child/all.yaml": deployment("name: web\nimage: web:1")}),
			[]string{"image: web:1", "spec.template.spec.hostname: changes, and is not shown"},
		},
		"a source's address holds a secret": {
			apps(object("source.toolkit.fluxcd.io/v1", "HelmRepository", "r", "default")+"spec: {url: 'https://charts.example/${p}'}",
				object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "default")+"spec: {interval: 1h, chart: {spec: {chart: 'a-${p,,}', sourceRef: {kind: HelmRepository, name: r}}}}"),
			[]string{"the chart a-*** * has not been fetched"},
		},
		"kustomize copies a value into a Secret": {
			testenv.Files{
				"apps/all.yaml":           secretOf("x") + core("ConfigMap", "a", "data: {k: CANARY, size: large}"),
				"apps/kustomization.yaml": "resources: [all.yaml]\nreplacements: [{source: {kind: ConfigMap, name: a, fieldPath: data.k}, targets: [{select: {kind: Secret}, fieldPaths: [stringData.url]}]}]",
			},
			[]string{"size: large", "data.k: changes, and is not shown"},
		},
		"kustomize copies a secret": {
			testenv.Files{
				"apps/all.yaml":           secretOf("CANARY") + core("ConfigMap", "a", "data: {k: x, size: large}"),
				"apps/kustomization.yaml": "resources: [all.yaml]\nreplacements: [{source: {kind: Secret, name: s, fieldPath: stringData.url}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.k]}]}]",
			},
			[]string{"size: large", "data.k: changes, and is not shown"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			outputs := newCommit(cluster(fromSecret, "CANARY"), c.files).outputs(t)
			if found := leak(outputs, slices.Concat(traces(alpha), traces(bravo))); found != "" {
				t.Error(found)
			}
			all := outputs["plan text"] + outputs["check text"] + outputs["page"]
			for _, text := range c.shown {
				if !strings.Contains(all, text) {
					t.Errorf("nothing shows %q in:\n%s", text, outputs["plan text"]+outputs["check text"])
				}
			}
		})
	}
}

func TestAWordIsNotHiddenForEquallingASecret(t *testing.T) {
	for _, word := range []string{"token", "config", "github", "field", "unknown", "large", "default"} {
		c := newCommit(cluster(fromSecret, word), release("valuesFrom: [{kind: Secret, name: s}]", "", core("Secret", "s", "stringData: {values.yaml: 'mode: "+word+"'}")),
			apps(core("ConfigMap", "github-config", "data: {k: '${p}', size: large}\ndta: {}")),
			testenv.Files{"chart/templates/token/rolebinding-tokengen.yaml": core("ConfigMap", "tokengen", "data: {k: {{ .Values.mode }} }\ndta: {}")})
		outputs := c.outputs(t)
		for _, text := range []string{"in ConfigMap/default/github-config at dta", `web/templates/token/rolebinding-tokengen.yaml: unknown field "dta"`, "size: large", "k: '***'"} {
			if !strings.Contains(outputs["check text"]+outputs["page"], text) {
				t.Errorf("with the secret %s, nothing shows %q in:\n%s", word, text, outputs["check text"])
			}
		}
	}
}

func TestAShortSecretIsHiddenAsAContainersName(t *testing.T) {
	files := apps(deployment("name: ${p}\nimage: web:1") + strings.Replace(deployment("name:\n  ${p}: a\nimage: web:1"), "name: web", "name: other", 1))
	c := commit{base: merged(cluster(fromSecret, "qzv7"), files), head: merged(cluster(fromSecret, "hmp3"), files)}
	if found := leak(c.outputs(t), []string{"qzv7", "hmp3"}); found != "" {
		t.Error(found)
	}
}

func TestHiddenLossesStayApartAndCanBeAccepted(t *testing.T) {
	claim := func(name string) string {
		return core("PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	}
	c := newCommit(cluster(fromSecret, "canary"), apps(claim("${p}-a"), claim("${p}-b")))
	names, losses := map[string]bool{}, []string{}
	planned := c.plan(t.Context(), plan.Options{})
	for _, change := range planned.Changes {
		if change.Object.Kind == "PersistentVolumeClaim" {
			names[change.Object.Name] = true
		}
	}
	for _, f := range planned.Findings {
		if name := f.Object.String(); f.Code == plan.DataLoss && strings.Contains(f.Hint, "--accept-loss "+name) && strings.Contains(f.Message, name) {
			losses = append(losses, name)
		}
	}
	if len(names) != 4 || len(losses) != 2 {
		t.Fatalf("objects %v and losses %v, want four and two, in %+v", names, losses, planned.Findings)
	}
	for accepted, want := range []int{2, 1, 0} {
		if got := c.plan(t.Context(), plan.Options{Accept: losses[:accepted]}).Summary.Errors; got != want {
			t.Errorf("with %v accepted there are %d errors, want %d", losses[:accepted], got, want)
		}
	}
}

func TestAValueGivenForASecretIsHidden(t *testing.T) {
	c := newCommit(cluster("postBuild: {substituteFrom: [{kind: Secret, name: outside}, {kind: ConfigMap, name: outside}]}", "x"),
		apps(core("Service", "a", "spec: {type: '${p}', ports: [{port: 80}]}")))
	c.opts.Render.Variables = map[string]string{"p": bravo}
	if outputs := c.outputs(t); leak(outputs, traces(bravo)) != "" || !strings.Contains(outputs["check text"], "the reason is not shown") {
		t.Error(leak(outputs, traces(bravo)), outputs["check text"])
	}
}

func TestAReportWithholdsWhatWasNotRedacted(t *testing.T) {
	c := newCommit(cluster(fromSecret, "canary"), apps(core("ConfigMap", "${p}", "data: {k: '${unset}'}")))
	clusters := must(fleet.Open(scenario.Tree(c.head), c.opts))
	raw := must(clusters.Render(t.Context(), clusters.Clusters[0])).Cluster.Findings()
	got := finding.NewReport(raw, finding.Summary{})
	if text := string(must(json.Marshal(got))); got.Summary.Errors != 1 || leak(map[string]string{"report": text}, traces(bravo)) != "" {
		t.Error(text)
	}
}
