package mask_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

func TestCopiesAndUnrenderedValuesAreHidden(t *testing.T) {
	secretOf := func(value string) string { return core("Secret", "s", "stringData:\n  url: "+value) }
	auth, values := secretOf("{{ .Values.auth }}"), "values: {auth: CANARY, size: large}"
	statefulSet := object("apps/v1", "StatefulSet", "db", "default") +
		"spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: [{metadata: {name: '${p}'}}]}"
	// both has the same secret in two forms of a repository.
	both := func(base, head testenv.Files) commit {
		return commit{base: newCommit(cluster("", "x"), base).base, head: newCommit(cluster("", "x"), head).base}
	}
	changed := func(files ...testenv.Files) commit { return newCommit(cluster("", "x"), merged(files...)) }
	for name, c := range map[string]struct {
		commit
		shown string
	}{
		"a chart fails on a value of its Secret": {changed(release(values, auth+`{{ fail (b64enc .Values.auth) }}`)), "the reason is not shown"},
		"a chart fails on an ordinary value":     {changed(release(values, `{{ fail (print "no size " .Values.size) }}`+auth)), "no size large"},
		"a schema refuses a value of a Secret": {
			changed(release(values, auth), testenv.Files{"chart/values.schema.json": `{"properties": {"auth": {"pattern": "^a$"}}}`}), "at spec.values.auth",
		},
		"a template fails on an input": {changed(resourceSet("{dsn: CANARY}", secretOf("<< inputs.dsn >>")+"<< fail inputs.dsn >>")), "the reason is not shown"},
		"a value is encoded twice in a Secret, and plain elsewhere": {
			changed(release(values, secretOf("{{ .Values.auth | b64enc | b64enc }}")+core("ConfigMap", "a", "data: {k: {{ .Values.auth }}, size: {{ .Values.size }} }"))), "size: large",
		},
		"a patch sets a value of a Secret": {
			changed(cluster(`patches: [{target: {kind: HelmRelease}, patch: '[{"op": "add", "path": "/spec/values/auth", "value": "CANARY"}]'},
    {target: {kind: HelmRelease}, patch: '[{"op": "add", "path": "/spec/values/size", "value": "large"}]'}]`, "x"), release("values: {a: b}", auth)), "/spec/values/size",
		},
		"a template sets a value of a Secret": {
			changed(release(values, auth), testenv.Files{"apps/release.yaml": ""}, resourceSet("{a: b}", release(values, "")["apps/release.yaml"])), "size: large",
		},
		"a value moves to another key": {both(release("values: {db: {auth: CANARY, size: small}}", auth), release(values, auth)), "small"},
		"a value moves into a Secret": {
			both(release(values, ""), release("valuesFrom: [{kind: Secret, name: s, valuesKey: url, targetPath: auth}]", "", secretOf("CANARY"))), "large",
		},
		"a variable moves into a Secret": {both(merged(cluster("postBuild: {substitute: {p: CANARY, size: large}}", "x"), apps()), merged(cluster(fromSecret, "CANARY"), apps())), "large"},
		"the reader of a ConfigMap fails": {
			changed(release("valuesFrom: [{kind: ConfigMap, name: v}]", auth+`{{ fail "set a size" }}`, core("ConfigMap", "v", "data: {values.yaml: 'auth: CANARY'}"))), "set a size",
		},
		"a chart lacks values from outside Git": {
			changed(release(values+"\n  valuesFrom: [{kind: Secret, name: outside}]", auth+`{{ required "set a host" .Values.host }}`)), "size: large",
		},
		"a file of values has a credential": {changed(apps(core("ConfigMap", "v", "data: {values.yaml: 'password: CANARY', size: large}"))), "size: large"},
		"a secret names the claims that are lost": {
			commit{base: newCommit(cluster(fromSecret, "qzvexkwyjtn"), apps(statefulSet)).base, head: merged(cluster("", "x"), apps())},
			"the claims of StatefulSet/default/db are deleted",
		},
		"a chart's own default is in base64 elsewhere": {
			changed(release("values: {size: large}", auth+core("ConfigMap", "a", "data: {k: {{ b64enc .Values.auth }} }")), testenv.Files{"chart/values.yaml": "auth: CANARY"}), "size: large",
		},
		"values are misspelt":                   {changed(release("value: {password: CANARY, size: large}", "")), "large"},
		"a value is pasted as a Secret's field": {changed(apps(core("Secret", "s", "CANARY:"))), "unknown-field"},
		"a value is pasted as a key, twice":     {changed(apps(core("Secret", "s", "stringData:\n  CANARY:\n  CANARY:"))), "comes twice"},
		"values are a text":                     {changed(release("values: 'password: CANARY'", "")), "spec.values"},
		"kustomize copies a value into a part of a Secret's": {changed(testenv.Files{
			"apps/all.yaml": secretOf("user:x") + core("ConfigMap", "a", "data: {k: CANARY, size: large}"),
			"apps/kustomization.yaml": "resources: [all.yaml]\nreplacements: [{source: {kind: ConfigMap, name: a, fieldPath: data.k}, " +
				"targets: [{select: {kind: Secret}, fieldPaths: [stringData.url], options: {delimiter: ':', index: 1}}]}]",
		}), "size: large"},
		"a generator has values for files": {
			changed(testenv.Files{"apps/kustomization.yaml": "secretGenerator: [{name: s, files: [p=CANARY], envs: [p=CANARY, lost.env]}]"}), "lost.env does not exist",
		},
	} {
		t.Run(name, func(t *testing.T) {
			outputs := c.outputs(t)
			if found := leak(outputs, slices.Concat(traces(alpha), traces(bravo), []string{"qzvexkwyjtn"})); found != "" {
				t.Error(found)
			}
			if text := outputs["plan text"] + outputs["check text"]; !strings.Contains(text+outputs["page"], c.shown) {
				t.Errorf("nothing shows %q in:\n%s", c.shown, text)
			}
		})
	}
}
