package batch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/validate/batch"
)

// manyCRDs gives n kinds of one group, each with an object before its definition. The last object is faulty.
func manyCRDs(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `---
{apiVersion: example.com/v1, kind: Kind%[1]d, metadata: {name: a}, spec: {size: %[2]d}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kind%[1]ds.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kind%[1]d, plural: kind%[1]ds}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, maximum: %[3]d}}}}}
`, i, i+1, n-1)
	}
	return b.String()
}

func codes(tb testing.TB, text string) (found []string) {
	checker, _ := batch.New(batch.Options{})
	result, err := checker.Run(tb.Context(), batch.Input{Reader: strings.NewReader(text)})
	if err != nil {
		tb.Fatal(err)
	}
	for _, f := range result.Report().Findings {
		found = append(found, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Code))
	}
	return found
}

func TestEachOfManyCRDsCounts(t *testing.T) {
	if got := codes(t, manyCRDs(600)); fmt.Sprint(got) != "[9586 error invalid-value]" {
		t.Errorf("got %v", got)
	}
}

func BenchmarkManyCRDs(b *testing.B) {
	for _, n := range []int{400, 4000} {
		text := manyCRDs(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if got := codes(b, text); len(got) != 1 {
					b.Fatal(got)
				}
			}
		})
	}
}

func TestNotificationsMayNameFluxOperatorsKinds(t *testing.T) {
	const head = "apiVersion: notification.toolkit.fluxcd.io/%s\nmetadata: {name: a}\n"
	alert := fmt.Sprintf(head, "v1") + "kind: Alert\nspec: {providerRef: {name: a}, eventSources: [{kind: %s, name: a}]}"
	receiver := fmt.Sprintf(head, "v1") + "kind: Receiver\nspec: {type: github, secretRef: {name: a}, resources: [{kind: %s, name: a}]}"
	for kind, want := range map[string]int{"FluxInstance": 0, "ResourceSet": 0, "ResourceSetInputProvider": 0, "FluxInstanse": 1} {
		for _, object := range []string{alert, receiver} {
			if got := codes(t, fmt.Sprintf(object, kind)); len(got) != want {
				t.Errorf("%s: got %v, want %d findings", fmt.Sprintf(object, kind), got, want)
			}
		}
	}
}

func TestTheVerdictOnSyntaxIsKubectls(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for text, want := range map[string]string{
		head + "data: {a: http://x/?b=c}":                                     "[4 error malformed-file]",
		head + "data: &my.anchor {a: b}":                                      "[4 error malformed-file]",
		head + "\t\ndata: {a: b}":                                             "[4 error malformed-file]",
		head + `data: {a: "a\/b"}`:                                            "[4 error malformed-file]",
		"--- {apiVersion: v1, kind: Pod}":                                     "[1 error malformed-file]",
		head + "data: {a: ! 12}":                                              "[]",
		head + "data: {a: ! 12, b: 12}":                                       "[4 error wrong-type]",
		head + "...\n" + head + "spek: {}\n":                                  "[5 error ignored-text]",
		head + "...\nThe end\n":                                               "[5 warning ignored-text]",
		strings.ReplaceAll(head+"---\n"+head, "\n", "\r"):                     "[5 error ignored-text]",
		"{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n{kind: Pod}": "[2 error ignored-text]",
	} {
		if got := fmt.Sprint(codes(t, text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
