package manifest_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/manifest"
)

// kubectlObjects reads a file as the FileVisitor of k8s.io/cli-runtime does, and gives each object as it is sent.
func kubectlObjects(text string) (objects []any, _ error) {
	decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(strings.NewReader(text), unicode.BOMOverride(unicode.UTF8.NewDecoder())), 4096)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if raw := bytes.TrimSpace(document.Raw); len(raw) == 0 || string(raw) == "null" {
			continue
		}
		var read, sent map[string]any
		if err := json.Unmarshal(document.Raw, &read); err != nil {
			return nil, err
		}
		body, _ := json.Marshal(read)
		if err := json.Unmarshal(body, &sent); err != nil {
			return nil, err
		}
		objects = append(objects, sent)
	}
}

// items reads a whole stream, and gives its faults apart from its objects.
func items(text string) (found []manifest.Item, faults []error) {
	for chunk, err := range manifest.Split("f", strings.NewReader(text)) {
		if err != nil {
			return found, append(faults, err)
		}
		for item, err := range chunk.Items() {
			if err != nil {
				faults = append(faults, err)
			} else {
				found = append(found, item)
			}
		}
	}
	return found, faults
}

func streamAgreesWithKubectl(t rapid.TB, text string) {
	t.Helper()
	want, wantErr := kubectlObjects(text)
	found, faults := items(text)
	var got []any
	for _, item := range found {
		got = append(got, map[string]any(item.Object))
		if item.Position.Line == 0 || item.Document().Position().Line == 0 {
			t.Fatalf("%q: an object has no position", text)
		}
	}
	var err error
	for _, fault := range faults {
		if located, ok := errors.AsType[*manifest.Error](fault); ok {
			if err = fault; located.Position.Line == 0 {
				t.Fatalf("%q: %v has no position", text, err)
			}
		}
	}
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: got %#v, %v; kubectl gives %#v, %v", text, got, err, want, wantErr)
	}
}

func TestStreamsAreReadAsKubectlReadsThem(t *testing.T) {
	for _, text := range []string{
		"a: {b: http://x/?b=c}", "a: &my.anchor 1", "a: 1\n\t\nb: 2", `a: "a\/b"`, "--- {a: 1}", "a: ! 12", "a: 1\n--- b: 2", "a: 1\n----\n",
		"a: 1\n---#c\nb: 2", "a: |\n  b", "a: |\r\n  b\r\r\n  c", "%YAML 1.1\n---\na: 1", "a: 1\n...\nb: 2", "  a: 1\nb: 2", "# caf\xe9\na: 1",
		utf16("a: é\r\n---\r\nb: 2"), "\ufeff{\"a\": \"\\/\"}", `{"a": "\/ \ud83d\ude00", "b": 1.0}{"c": 1e3}`, "---\n" + `{"a": "\/"}`,
		"{\"a\": 1}\n# c\n", "{\"a\": 1}\n{\"b\": 2}\n# c\n", "{\"a\": 1}\n---\nb: 2", "{\"a\": 1}\n{\"b\": 2}\n---\nc: 3", "{a: 1}\n{b: 2}",
		`{"a": 1e999}`, `{"a": 1, "a": 2}`, "a: !!binary /w==", "a: !!timestamp x", "a: 2024-05-01", "1: a\non: b\n1.5: c", "18446744073709551615: a",
		"a: &a [x, x, x, x, x, x, x, x, x, x]\nb: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]\nc: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]\n" +
			"d: [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]",
	} {
		streamAgreesWithKubectl(t, text)
	}
	values := rapid.SampledFrom([]string{
		"b", "1", "0x1F", "1.0", "yes", "~", ".inf", "'q'", `"a\/b"`, `"\ud83d\ude00"`, `"\e\_\ "`, "x?y", "http://x/?a=b", "a:b", ":a", "-", "?", "é", "x\xe9",
		"\u0085", "\u2028", "\x7f", "&a ", "&a.b ", "*a", "! ", "!!str ", "!!int ", "!x ", "!!set ", "|\n  t", ">-\n  t\n", "|+\n\t", "[", "]", "{", "}", "{}", "[1, 2]",
		"{c: d}", ", ", ": ", " ", "\t", " # c", "%", "@", "`",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		start := rapid.SampledFrom([]string{
			"a: ", "b: ", "c: ", "d:\n  e: ", "f:\n- ", "g:", "  h: ", "<<: ", "? ", "7: ", "", "\t", "# ", "---", "--- ", "...", `{"a": 1}`, `{"a": "\/"}`, "{a: 1}",
		}).Draw(t, "start")
		return start + strings.Join(rapid.SliceOfN(values, 0, 2).Draw(t, "values"), "") + rapid.SampledFrom([]string{"\n", "\n", "\n", "\r\n", "\r", ""}).Draw(t, "end")
	})
	property.Check(t, func(t *rapid.T) {
		for _, lines := range rapid.SliceOfN(rapid.SliceOfN(line, 1, 4), 10, 10).Draw(t, "streams") {
			text := strings.Join(lines, "")
			if strings.HasPrefix(strings.TrimSpace(text), "{") {
				text += "\n# end\n" // kubectl cannot turn from JSON to YAML within a stream's last three bytes
			}
			streamAgreesWithKubectl(t, text)
		}
	})
}

func TestFaultsOfAStreamSayWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb: 1\nc: {d: http://x/?b=c}": "f:4: Kubernetes' YAML decoder refuses this: between { } or [ ], a value with ? needs quotes",
		"a: 1\nb: &my.anchor 1":                  "f:2: Kubernetes' YAML decoder refuses this: the name of an anchor may have only",
		"a: 'x'\n\t\nb: 2":                       "f:2: Kubernetes' YAML decoder refuses this: a tab starts this line",
		"a: 1\nb: \"a\\/b\"":                     `f:2: Kubernetes' YAML decoder refuses this: \/ is not an escape`,
		"a: 1\n--- {a: 1}":                       "f:2:1: kubectl takes a line that starts with ---",
		"a: !!timestamp hunter2":                 "f:1:1: Kubernetes' YAML decoder refuses this: cannot decode !!str]",
		"{\"a\": 1}\n{\"a\": 2} {\"a\": 3,}":     "f:2:18: not valid JSON",
		"a: *hunter2":                            "f:1:4: an alias has no anchor; if the value starts with *, put it in quotes]",
		"a: 1\n...\nb: 2":                        "f:3:1: kubectl ignores the text",
		"{a: 1}\n{b: 2}":                         "f:2:1: kubectl ignores the text",
	} {
		if _, faults := items(text); len(faults) != 1 || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("%q: got %v, want %s", text, faults, want)
		}
	}
}

func TestItemsSayWhereTheyStand(t *testing.T) {
	for text, want := range map[string]string{
		"# c\n---\n\n  kind: A\n---\nkind: B\nkind: C":                      "A f:4:3 f:4:9 0, C f:6:1 f:7:7 1, ",
		"{\"kind\": \"A\"} {\"kind\": \"B\", \"kind\": \"C\"}":              "A f:1:1 f:1:10 0, C f:1:15 f:1:37 1, ",
		"{\"kind\": \"A\" 1}\n{\"kind\": \"B\"}":                            "B f:2:1 f:2:10 0, ",
		"apiVersion: v1\nkind: PodList\nitems:\n- spec: {}\n- kind: Secret": "Pod f:4:3 f:4:3 0, Secret f:5:3 f:5:9 0, ",
	} {
		found, _ := items(text)
		var got strings.Builder
		for _, item := range found {
			fmt.Fprintf(&got, "%s %s %s %d, ", item.Object.Kind(), item.Position, item.Document().Locate(manifest.Keys("kind")), len(item.Repeats))
		}
		if got.String() != want {
			t.Errorf("%q: got %s, want %s", text, &got, want)
		}
	}
}

func ExampleDecode() {
	fmt.Println(manifest.Decode("values.yaml", []byte("enabled: yes\nreplicas: ! 12")))
	fmt.Println(manifest.Decode("values.yaml", []byte("a: 1\nurl: \"http:\\/\\/web\"")))
	// Output:
	// map[enabled:true replicas:12] <nil>
	// <nil> values.yaml:2: Kubernetes' YAML decoder refuses this: \/ is not an escape; write /
}
