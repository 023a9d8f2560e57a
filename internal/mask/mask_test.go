package mask_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestFileHidesWhatMayBeSecret(t *testing.T) {
	for name, c := range map[string]struct{ file, text, kept string }{
		"data":            {"a.yaml", "kind: Secret\ndata:\n  a: hunter2\ntype: Opaque\n", "  a: ***\ntype: Opaque"},
		"block":           {"a.yaml", "stringData:\n  a: |\n    hunter2: x\n    # hunter2\n  b: hunter2\nkind: Secret\n", "  b: ***\nkind: Secret"},
		"flow":            {"a.yaml", "{kind: Secret, stringData: {a: \"é\n  hunter2\", b: c},\n type: x}", " type: x}"},
		"JSON":            {"a.json", `{"kind":"Secret","stringData":{"a":"hunter2"}}`, `{"a":***`},
		"Windows":         {"a.yaml", "\ufeffkind: Secret\r\ndata:\r\n  a: hunter2\r\n", "kind: Secret\ndata:\n  a: ***"},
		"anchor":          {"a.yaml", "x: &v hunter2\nkind: Secret\ndata: {a: *v}\n", "x: ***"},
		"merge":           {"a.yaml", "x: &v\n  a: hunter2\nkind: Secret\ndata:\n  <<: *v\n", "  a: ***"},
		"comment":         {"a.yaml", "kind: Secret\n# a: hunter2\ndata: # hunter2\n  a: b\n", "data: # ***"},
		"second document": {"a.yaml", "kind: Pod\n---\nkind: Secret\ndata:\n  a: hunter2\n---\nkind: Job\n", "---\nkind: Job"},
		"nested":          {"a.yaml", "kind: List\nitems:\n- kind: Secret\n  data:\n    a: hunter2\n- kind: Job\n", "- kind: Job"},
		"literals":        {"kustomization.yaml", "secretGenerator:\n- name: db\n  literals:\n  - a=hunter2\n", "- name: db"},
		"patch":           {"kustomization.yaml", "patches:\n- patch: |\n    - {op: add, value: hunter2}\n  target: {kind: Secret}\n", "target: {kind: Secret}"},
		"embedded":        {"a.yaml", "kind: X\nraw: |\n  kind: Secret\n  data: {a: hunter2}\n", "raw: ***"},
		"credential":      {"cluster.yaml", "kind: Cluster\nspec:\n  values:\n    db_password: hunter2\n", "db_password: ***"},
		"default":         {"template.yaml", "kind: Template\nx:\n- name: api_token\n  default: hunter2\n", "name: api_token"},
		"misplaced data":  {"a.yaml", "kind: Secret\nmetadata:\n  name: db\n  stringData:\n    a: hunter2\n", "name: db"},
		"lower case":      {"a.yaml", "kind: secret\nmetadata: {name: db}\ndata:\n  a: hunter2\n", "name: db"},
		"read as mapping": {"a.yaml", "kind: Secret\nstringData:\n  a: {hunter2}\n", "a: {***"},
		"read as anchor":  {"a.yaml", "kind: Secret\nstringData:\n  a: &hunter2\n", "stringData"},
		"read as tag":     {"a.yaml", "kind: Secret\nstringData:\n  a: !hunter2\n", "stringData"},
		"read as key":     {"a.yaml", "kind: Secret\nstringData: {a:hunter2}\n", "stringData"},
		"read as alias":   {"a.yaml", "kind: Secret\nstringData:\n  a: *hunter2\n", ""},
		"one line":        {"a.yaml", "kind: HelmRelease\nspec: {values: {size: 1, dsn: hunter2}}\n", "spec: {values"},
		"harmless syntax": {"a.yaml", "kind: Pod\nspec: [\n", "spec: ["},
		"bad syntax":      {"a.yaml", "kind: Secret\ndata:\n  a: hunter2\n b: [", ""},
		"env file":        {".env", "A=hunter2\n", ""},
		"values file":     {"values.yaml", "a: hunter2\n", ""},
		"JSON patch":      {"p.yaml", "- {op: add, path: /data/a, value: hunter2}\n", ""},
		"old Mac":         {"a.yaml", "kind: Secret\rdata:\r  a: hunter2\r", ""},
	} {
		t.Run(name, func(t *testing.T) {
			file := mask.ReadFile(c.file, []byte(c.text))
			if (file == nil) != (c.kept == "") {
				t.Fatalf("file = %v, want one that has %q", file, c.kept)
			}
			for line := 0; file != nil && line < 10; line++ {
				lines, _ := file.Around(manifest.Position{Line: line}, 10, true)
				if text := strings.Join(lines, "\n"); strings.Contains(text, "hunter2") || !strings.Contains(text, c.kept) {
					t.Fatalf("around line %d:\n%s", line, text)
				}
			}
		})
	}
}

func TestValuesHidesWhatMayReachASecret(t *testing.T) {
	for name, c := range map[string]struct{ text, kept string }{
		"misspelt key":  {"{kind: Secret, metadata: {name: login}, stringdata: {a: hunter2}}", "login"},
		"reference":     {"valuesFrom: [{kind: Secret, name: login}]", "login"},
		"pattern":       {"{target: {kind: Secret|ConfigMap}, patch: '[{op: add, path: /data/a, value: hunter2}]'}", "ConfigMap"},
		"no kind":       {"{target: {name: login}, patch: '[{op: add, path: /stringData/a, value: hunter2}]'}", "login"},
		"no values":     {"{target: {kind: Secret|ConfigMap}, patch: 'metadata: {labels: {keep: always}}'}", "always"},
		"another kind":  {"{target: {kind: ConfigMap}, patch: 'data: {size: large}'}", "large"},
		"Helm values":   {"spec: {values: {auth: {password: hunter2, existingSecret: login}}}", "login"},
		"no reference":  {`spec: {values: {existingPassword: hunter2, pullSecret: '{"auth": "hunter2"}', imagePullSecret: login}}`, "login"},
		"only digits":   {"spec: {values: {password: 20240229, createSecret: true}}", "map[createSecret:true password:***]"},
		"name in value": {"spec: {values: {env: [{name: API_TOKEN, value: hunter2}]}}", "API_TOKEN"},
		"variable":      {"postBuild: {substitute: {db_password: hunter2, api_token: '${token}'}}", "${token}"},
	} {
		docs, err := manifest.Parse("", []byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		value, err := docs[0].Value(manifest.Kubectl)
		if shown := fmt.Sprint(mask.Of(manifest.Ref{}).Values(value, nil)); err != nil || strings.Contains(shown, "hunter2") || !strings.Contains(shown, c.kept) {
			t.Errorf("%s: %s, %v", name, shown, err)
		}
	}
}

func TestOnlyTheLineInQuestionShowsItsVariable(t *testing.T) {
	file := mask.ReadFile("cluster.yaml", []byte("kind: Cluster\nspec:\n  values:\n    dsn: x\n    replicas: many\n"))
	lines, first := file.Around(manifest.Position{Line: 5, Column: 15}, 1, true)
	if got := strings.Join(lines, "|"); got != "    dsn: ***|    replicas: many" || first != 4 {
		t.Errorf("got %q from line %d", got, first)
	}
}

func TestOfKnowsHelmValuesButNotNames(t *testing.T) {
	m := mask.Of(manifest.Ref{Name: "postgres-0"}, manifest.Object{
		"kind": "Secret", "stringData": map[string]any{"values.yaml": "auth: {user: postgres, word: hunter2}"},
	})
	if got := m.Text("postgres:hunter2 aHVudGVyMg=="); got != "postgres:*** ***" {
		t.Errorf("got %q", got)
	}
}

func TestALiveObjectHidesSecretsInAnyForm(t *testing.T) {
	live := mask.Of(manifest.Ref{Name: "web"}, manifest.Object{"kind": "Secret", "data": map[string]any{"a": encode(alpha), "b": encode("qzv7"), "c": encode("Always")}})
	object := map[string]any{"kind": "Pod", "spec": map[string]any{
		"args":          []any{strings.ToUpper(alpha), alpha[3:10], encode("user:" + alpha), "x-qzv7", "fast"},
		"nodeSelector":  map[string]any{alpha: "a"},
		"restartPolicy": "Always",
	}}
	for blind, want := range map[bool]string{
		false: "map[kind:Pod spec:map[args:[*** *** *** x-*** fast] nodeSelector:*** restartPolicy:Always]]",
		true:  "map[kind:Pod spec:map[args:[*** *** *** *** ***] nodeSelector:*** restartPolicy:Always]]",
	} {
		live.Blind = blind
		if got := fmt.Sprint(live.Values(object, nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
