package resourceset_test

import (
	"errors"
	"fmt"
	"log"
	"reflect"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/resourceset"
)

func parse(yaml string) (objects []manifest.Object) {
	docs, err := manifest.Parse("", []byte(yaml))
	if err != nil {
		log.Panic(err)
	}
	for _, doc := range docs {
		object, err := doc.Object(manifest.Kubectl)
		if err != nil {
			log.Panic(err)
		}
		objects = append(objects, object)
	}
	return objects
}

func ExampleRender() {
	set := parse(`
kind: ResourceSet
metadata: {name: tenants, namespace: flux-system}
spec:
  commonMetadata: {labels: {managed: "yes"}}
  inputs: [{tenant: Team One}, {tenant: Team Two}]
  resources:
    - {apiVersion: v1, kind: Namespace, metadata: {name: << inputs.tenant | slugify >>}}
`)[0]
	objects, err := resourceset.Render(set, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range objects {
		fmt.Println(o.Data.Ref(), "from", o.Template, o.Data.Label(resourceset.NameLabel), o.Data.Label("managed"))
	}
	// Output:
	// Namespace/team-one from spec.resources[0] tenants yes
	// Namespace/team-two from spec.resources[0] tenants yes
}

const providers = `
{kind: ResourceSetInputProvider, metadata: {name: north-side, namespace: apps, labels: {zone: "1"}}, spec: {type: Static, defaultValues: {a: north}}}
---
{kind: ResourceSetInputProvider, metadata: {name: east, namespace: apps, labels: {zone: "2"}}, spec: {type: Static, defaultValues: {a: east}}}
---
{kind: ResourceSetInputProvider, metadata: {name: far, namespace: other, labels: {zone: "3"}}, spec: {type: Static, defaultValues: {a: far}}}
---
{kind: ResourceSetInputProvider, metadata: {name: requests, namespace: apps}, spec: {type: GitHubPullRequest}}
---
{kind: ResourceSetInputProvider, metadata: {name: paused, namespace: apps, annotations: {fluxcd.controlplane.io/reconcile: disabled}}, spec: {type: Static}}
`

func TestRender(t *testing.T) {
	named := func(name, more string) string {
		return "[{apiVersion: v1, kind: A, metadata: {name: '" + name + "'" + more + "}}]"
	}
	text := func(name string) string { return `"apiVersion: v1\nkind: A\nmetadata: {name: ` + name + `}\n"` }
	many := "[" + strings.Repeat("{a: 1},", resourceset.MaxPermutations+1) + "]"
	for spec, want := range map[string]string{
		"resources: " + named("fixed", ""):                                                                                                                                     "fixed",
		"inputs: [{a: b}, {a: c}], resources: " + named("shared", ""):                                                                                                          "shared",
		"inputs: [{a: b}], resourcesTemplate: " + text("<< inputs.a >>"):                                                                                                       "b",
		"inputs: [{id: own}], resources: " + named("<< inputs.id >>", ""):                                                                                                      "own",
		"inputs: [{}], resources: " + named("<< inputs.provider.name >>", ""):                                                                                                  "demo",
		"inputs: [{}], resources: " + named(`<< get inputs "a" | default "none" >>`, ""):                                                                                       "none",
		"inputs: [{a: " + strings.Repeat("Long Word ", 9) + "}], resources: " + named("<< slugify inputs.a >>", ""):                                                            strings.Repeat("long-word-", 5) + "long-word",
		"inputs: [{a: enabled}, {a: disabled}], resources: " + named("<< inputs.a >>", ", annotations: {fluxcd.controlplane.io/reconcile: '<< inputs.a >>'}"):                  "enabled",
		"inputs: [{a: own}], inputsFrom: [{selector: {matchExpressions: [{key: zone, operator: Exists}]}}, {name: east}], resources: " + named("<< inputs.a >>", ""):           "own east north",
		"inputsFrom: [{selector: {matchLabels: {zone: '9'}}}], resources: " + named("fixed", ""):                                                                               "",
		"inputStrategy: {name: Permute}, inputs: [{a: b}, {a: c}], inputsFrom: [{name: north-side}], resources: " + named("<< inputs.demo.a >>-<< inputs.north_side.a >>", ""): "b-north c-north",
		"steps: [{resources: " + named("first", "") + "}, {resourcesTemplate: " + text("second") + "}]":                                                                        "first second",

		"steps: [{resources: " + named("same", "") + "}, {resourcesTemplate: " + text("same") + "}]": "error: spec.steps[1].resourcesTemplate: A/same is in an earlier step too",
		"inputs: [{}], resources: " + named("<< inputs.a >>", ""):                                    `error: spec.resources[0]: line 4 of the template: <inputs>: map has no entry for key "a"`,
		"resourcesTemplate: '<< env `HOME` >>'":                                                      `error: spec.resourcesTemplate: line 1 of the template: function "env" not defined`,
		"resources: [{kind: A}]":                                                                     "error: spec.resources[0]: line 1 of its output: an object needs an apiVersion and a name",
		"inputStrategy: {name: Permute}, inputsFrom: [{name: east}], inputs: " + many:                "error: spec.inputStrategy: the inputs have more than 10000 permutations",
		"inputsFrom: [{name: east}, {name: requests}]":                                               "unchecked: spec.inputsFrom[1]: the input provider requests is of type GitHubPullRequest, not Static",
		"inputs: [{a: null}], resources: " + named("<< hasKey inputs `a` >>-a", ""):                  "false-a",
		"inputsFrom: [{kind: ResourceSetInputProvider}]":                                             "error: spec.inputsFrom[0].selector: an input provider needs a name or a selector",
		"inputsFrom: [{name: paused}]":                                                               "unchecked: spec.inputsFrom[0]: the input provider paused is suspended, and keeps the inputs that it had",
		"inputsFrom: [{name: far}]":                                                                  "unchecked: spec.inputsFrom[0]: nothing here creates the input provider far",
	} {
		set := parse("{kind: ResourceSet, metadata: {name: demo, namespace: apps}, spec: {" + spec + "}}")[0]
		var objects []resourceset.Object
		selected, err := resourceset.Select(set, parse(providers))
		if err == nil {
			objects, err = resourceset.Render(set, selected)
		}
		var got []string
		for _, o := range objects {
			got = append(got, o.Data.Name())
		}
		if failure, failed := errors.AsType[*resourceset.Error](err); failed {
			got = []string{map[bool]string{false: "error:", true: "unchecked:"}[failure.Unchecked], err.Error()}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.200s:\ngot  %s\nwant %s", spec, strings.Join(got, " "), want)
		}
	}
}

func TestFieldsThatOnlyTheClusterKnows(t *testing.T) {
	for resource, want := range map[string]string{
		"metadata: {name: a-<< inputs.id >>}, data: {a: << inputs.a >>, b: << inputs.id | b64enc >>}":          "[data.b metadata.name]",
		"metadata: {name: a, annotations: {$/convertKubeConfigFrom: 'a/b:c'}}, data: {ca.crt: own}":            "[data.address]",
		"metadata: {name: a}, spec: {metadata: {annotations: {$/checksumFrom: 'Secret/a/b, ConfigMap/a/b,'}}}": "[spec.metadata.annotations[$/checksum]]",
		"metadata: {name: a, annotations: {$/copyFrom: b}}":                                                    "copyFrom must be",
		"metadata: {name: a, annotations: {$/copyFrom: ''}}":                                                   "copyFrom must be",
		"metadata: {name: a, annotations: {$/convertKubeConfigFrom: 'b:c'}}":                                   "convertKubeConfigFrom must be",
		"metadata: {name: a, annotations: {$/checksumFrom: Secret/b}}":                                         "checksumFrom must list",
		"metadata: {name: a, annotations: {$/checksumFrom: Pod/a/b}}":                                          "checksumFrom must list",
	} {
		set := parse("spec: {inputsFrom: [{name: east}], resources: [{apiVersion: v1, kind: ConfigMap, " + strings.ReplaceAll(resource, "$", resourceset.Group) + "}]}")[0]
		objects, err := resourceset.Render(set, parse(providers)[1:2])
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.NewReplacer(resourceset.Group, "$", `"`, "").Replace(fmt.Sprint(objects[0].Unknown))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", resource, got, want)
		}
	}
}

func TestCopy(t *testing.T) {
	for _, c := range []struct{ own, original, want string }{
		{"kind: Secret, type: Opaque, data: {own: a, both: a}", "type: other, data: {both: b, new: b}", "kind: Secret, type: Opaque, data: {own: a, both: b, new: b}"},
		{"kind: Secret, stringData: {own: a}", "type: other, stringData: {new: b}", "kind: Secret, type: other, stringData: {new: b}"},
		{"kind: Secret, stringData: {own: a}", "data: {new: b}", "kind: Secret, type: Opaque, data: {new: b}"},
		{"kind: ConfigMap, data: {own: a}, binaryData: {own: a}", "data: {new: b}", "kind: ConfigMap, data: {new: b}, binaryData: {own: a}"},
		{"kind: ConfigMap, data: {own: a}, binaryData: {own: a}", "binaryData: {new: b}", "kind: ConfigMap, binaryData: {new: b}"},
	} {
		objects := parse("{" + c.own + "}\n---\n{" + c.original + "}\n---\n{" + c.want + "}")
		if got := resourceset.Copy(objects[0], objects[1]); !reflect.DeepEqual(got, objects[2]) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRunawayTemplatesAreStopped(t *testing.T) {
	for _, text := range []string{
		`<< $s := "ab" >><< range 40 >><< $s = print $s $s >><< end >>`,
		`<< seq 1000000000 >>`,
		`<< indent 5000000000 "a" >>`,
		`<< $d := dict >><< $_ := set $d "self" $d >><< $d >>`,
		`<< range 100000000000 >><< end >>`,
		`<< define "a" >><< template "a" >><< template "a" >><< end >><< template "a" >>`,
	} {
		t.Run(text, func(t *testing.T) {
			var renderer resourceset.Renderer
			for _, input := range []string{"a", "a", "b"} {
				set := parse("spec: {inputs: [{a: " + input + "}], resources: [{apiVersion: v1, kind: A, metadata: {name: a}}]}")[0].With(text, "spec", "resourcesTemplate")
				_, err := renderer.Render(t.Context(), set, nil)
				if failure, ok := errors.AsType[*resourceset.Error](err); !ok || failure.Unchecked || failure.Field.String() != "spec.resourcesTemplate" {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}
