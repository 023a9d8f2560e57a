package manifest_test

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/manifest"
)

func read(text string, reading manifest.Reading) (any, error) {
	docs, err := manifest.Parse("f.yaml", []byte(text))
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	return docs[0].Value(reading)
}

func agreesWithKubectl(t rapid.TB, text string) {
	t.Helper()
	var want any
	data, wantErr := yaml.YAMLToJSON([]byte(text))
	if wantErr == nil {
		wantErr = json.Unmarshal(data, &want)
	}
	got, err := read(text, manifest.Kubectl)
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: got %#v, %v; kubectl gives %#v, %v", text, got, err, want, wantErr)
	}
}

func TestKubectlReadingAgreesWithKubectl(t *testing.T) {
	for _, text := range []string{
		"a: yes", "on: off", "a: 0644", "a: 0o755", "a: 1_0", "a: 3.0", "a: 1e3", "a: .inf", "a: 2024-05-01",
		"a: 12:30:45", "a: !!str 1", "a: !!int '1'", "a: !!int x", "a: !!binary aGk=", "1.50: a", "a: ! 12", "~: a",
		"a: 1\na: 2", "a: &x {b: 1, c: 2}\nd: {<<: *x, b: 3}", "a: &x {b: 1}\nd: {b: 3, <<: *x}",
		"d: {<<: [{a: 1}, {a: 2, b: 2}]}", "d: {<<: 1}", "a: {{ b }}", "a: &x [*x]", "a: 18446744073709551615",
		"\ufeffa: b\r\nc: |\r\n  d\r\n", "{\n\t\"a\": [1,\t2]\n}",
	} {
		agreesWithKubectl(t, text)
	}
	property.Check(t, func(t *rapid.T) {
		agreesWithKubectl(t, "a: "+rapid.StringMatching(`[-+]?[0-9.][0-9_.exob]{0,6}`).Draw(t, "scalar"))
	})
}

func TestReadingsDiffer(t *testing.T) {
	for reading, want := range map[manifest.Reading][]any{
		manifest.Kubectl:   {true, int64(8), int64(1000)},
		manifest.Kustomize: {"yes", int64(8), int64(1000)},
		manifest.Project:   {"yes", int64(10), "1_000"},
	} {
		if got, err := read("[yes, 010, 1_000]", reading); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("reading %d: got %#v, %v; want %#v", reading, got, err, want)
		}
	}
}

func TestRefusalsSayWhere(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n\tb: 2":    "f.yaml:2:1: a tab indents",
		"a:\u00a01\nb: 2": "f.yaml:2:2: a no-break space",
		"a: &x " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*x,", 3000) + "]": "f.yaml:2:98: aliases expand",
		strings.Repeat("[", 600) + strings.Repeat("]", 600):                                  "f.yaml:1:502: nested more than",
	} {
		if _, err := read(text, manifest.Kubectl); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s...", err, want)
		}
	}
}
