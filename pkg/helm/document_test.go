package helm

import (
	"cmp"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/keelson/keelson/pkg/manifest"
)

// asController takes a template's output through every library call of Helm's and helm-controller's post-rendering.
func asController(output string) (objects []manifest.Object, err error) {
	var nodes []*kyaml.RNode
	for _, document := range inOrder(releaseutil.SplitManifests(output)) {
		parsed, failed := kio.ParseAll(document)
		for _, node := range parsed {
			failed = cmp.Or(failed, node.PipeE(kyaml.SetAnnotation(templateAnnotation, "a.yaml")))
		}
		nodes, err = append(nodes, parsed...), cmp.Or(err, failed)
	}
	merged, unwritable := kio.StringAll(nodes)
	if err = cmp.Or(err, unwritable); err != nil {
		return nil, err
	}
	resources, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(merged))
	if err != nil {
		return nil, err
	}
	err = resources.ApplyFilter(labels.Filter{
		Labels: map[string]string{NameLabel: "demo"}, FsSlice: types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}},
	})
	labelled, unwritable := resources.AsYaml()
	if err = cmp.Or(err, unwritable); err != nil {
		return nil, err
	}
	for _, document := range inOrder(releaseutil.SplitManifests(string(labelled))) {
		var data map[string]any
		text, err := yaml.YAMLToJSON([]byte(document))
		if err = cmp.Or(err, json.Unmarshal(text, &data)); err != nil {
			return nil, err
		}
		objects = append(objects, manifest.Object(data).Without("metadata", "annotations", templateAnnotation))
	}
	return objects, nil
}

func inOrder(documents map[string]string) (ordered []string) {
	for i := range len(documents) {
		ordered = append(ordered, documents["manifest-"+string(rune('0'+i))])
	}
	return ordered
}

func TestOutputIsReadAsByHelmController(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	outputs := []string{
		"", "# comment", "null", "{}", "[]", "- a", "text", "apiVersion: v1\nkind: ConfigMap", "apiVersion: v1\nkind: ConfigMap\nmetadata: []",
		"apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- {apiVersion: v1, kind: Pod, metadata: {name: b}}",
		"apiVersion: v1\nkind: PodList\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: a}}", "apiVersion: v1\nkind: List\nitems: []",
		"apiVersion: v1\nkind: List\nitems:", "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod}", "apiVersion: v1\nkind: PodList\nitems: a",
		"apiVersion: a.example.com/v1\nkind: AccessList\nmetadata: {name: a}",
		strings.ReplaceAll(head, "\n", "\r\n") + "data:\r\n  a: |\r\n    b\r\n", "\ufeff" + head, "--- # a\n" + head + "---apiVersion: v1\nkind: Pod\nmetadata: {name: a}",
		head + "---\n" + head + "  namespace: default", head + "---\n" + head + "  namespace: other",
		"{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, namespace: b}}",
	}
	for _, rest := range []string{
		"  labels:", "  labels: {}", "  labels: []", "  labels: a", "  labels: {a: 1}", "  labels: {a: yes}", "  labels:\n    a:", "  labels: {a: {b: c}}",
		"  annotations:", "  annotations: []", "  annotations: a", "  annotations: {a: 1, b: true}", "  annotations:\n    a:", "  annotations: {a: [b]}",
		"  annotations: {config.kubernetes.io/index: '3', config.kubernetes.io/local-config: 'true', internal.config.kubernetes.io/path: a}",
		"  namespace:", "  namespace: [a]", "  name: b", "...\nmore: 1",
		"data: {9000: a}", "data: {true: a}", "data: {1.5: a}", "data: {~: a}", "data: {2001-01-01: a}", "data: {on: a, '1': b}", "data: {[a]: b}", "data: {a: 1, a: 1}",
		"data: [yes, 0644, 0o7, 0x1f, 1_000, 1.0, 1.5, 1e3, 1:20, 99999999999999999999, -0, +1, ~]", "data: .inf", "data: .nan",
		"data: [2001-01-01, 2001-1-1 1:2:3, '2001-01-01']", "data: [!!str 1, !!binary YQ==, !custom a]", "data: !!int a",
		"data: {a: }", "data:\n  a:\n  b:\n  -\n  - c", "data: &x {a: b}\nmore: *x", "data: &x {a: b}\nmore: {<<: *x, c: d}", "data: *absent",
		"data: {a: http://x/?b=c}", "data: &my.anchor a", "\t\ndata: a", `data: "a\/b"`, "data: ! 12", "data: a: b", "data: \"\\0\\u2028\"", "data: \x01",
		"data: |\n  a", "data: |+\n  a\n\n", "data: >\n  a\n  b\n\n  c\n", "data: >\n  a\n    b\n  c\n", "data: |2\n   a\n  b\n", "data: |\n\n  a\n", "data: |\n  a \n  \tb\n",
	} {
		outputs = append(outputs, head+rest)
	}
	tidy := func(o manifest.Object) manifest.Object {
		return o.WithMetadata("labels", manifest.Object{NameLabel: "demo"}).WithMetadata("annotations")
	}
	for _, output := range outputs {
		want, refused := asController(output)
		got, err := newShared().parseObjects("a.yaml", output, combined)
		if fails := err != nil || findRepeated(got) != nil; fails != (refused != nil) || !fails && len(got) != len(want) {
			t.Errorf("%q: got %v, %v; the controller gives %v, %v", output, got, err, want, refused)
			continue
		}
		for i := range want {
			if !reflect.DeepEqual(tidy(got[i].Data), tidy(want[i])) {
				t.Errorf("%q:\ngot  %#v\nwant %#v", output, tidy(got[i].Data), tidy(want[i]))
			}
		}
	}
}
