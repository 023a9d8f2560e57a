package project_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/project"
)

func TestClustersAreChecked(t *testing.T) {
	replicas := template("t", "{name: app, path: ./app, substitutions: [{name: replicas}, {name: token, secret: a/b}]}")
	const ignoredSecret = "info ignored-key: secret"
	run(t, []row{
		{"an unknown template", files{project.File: config("dialect: opt-out"), clusterFile: cluster("{name: tt, enabled: false}")},
			lines("cluster.yaml:7 error unknown-name*did you mean t?")},
		{"an unknown override", files{clusterFile: cluster("{name: t, kustomizations: {ap: false}}")}, lines("cluster.yaml:7 error unknown-name*did you mean app?")},
		{"values", files{templateFile: replicas, clusterFile: cluster("{name: t, values: {replica: 5, namespace: a, token: x}}") + "  values: {other: 1}\n"}, lines(
			":7 warning unused-value*did you mean replicas?", ":7 warning unused-value*namespace is ignored", ":7 warning secret-in-clear", ":8 warning unused-value*other", ignoredSecret)},
		{"one Flux name twice", files{
			templateFile: template("t", "{name: b-c, path: ./app}"), "templates/u/template.yaml": template("t-b", "{name: c, path: ./app}"),
			clusterFile: cluster("{name: t}", "{name: t-b}"),
		}, lines("u/template.yaml:6 error duplicate-name: t-b/c and t/b-c (templates/t/template.yaml:6")},
		{"Flux names", files{clusterFile: cluster("{name: ../up, template: t}", "{name: My_App, template: t}", "{name: "+strings.Repeat("a", 60)+", template: t}")},
			lines("cluster.yaml:7 error invalid-name", "cluster.yaml:8 error invalid-name", "error invalid-name*63 characters")},
		{"the bootstrap name", files{templateFile: template("t", "{name: system, path: ./app}"), clusterFile: cluster("{name: flux, template: t}")},
			lines("error invalid-name*prune itself")},
		{"a list that is not read", withKeys("preservation: {keep_resources: [Service]}"), lines(":6 warning doubtful-preservation: Service is not preserved")},
		{"custom without a list", withKeys("preservation: {mode: custom}"), lines(":6 warning doubtful-preservation*preserves nothing")},
	})
}

func TestDependenciesAreChecked(t *testing.T) {
	other := func(dependsOn string) string {
		return template("u", "{name: app, path: ./app, depends_on: ["+dependsOn+"]}")
	}
	const otherFile = "templates/u/template.yaml"
	optOut := config("dialect: opt-out")
	run(t, []row{
		{"malformed", withKeys(`depends_on: ["", a/, a/b/c]`), lines("error invalid-dependency", "error invalid-dependency", "error invalid-dependency*a/b/c")},
		{"itself", withKeys("depends_on: [t/app]"), lines(":6 error invalid-dependency: t/app depends on itself")},
		{"unknown", files{templateFile: template("t", app, "{name: b, path: ./app, depends_on: [ap]}")}, lines(":7 error missing-dependency*did you mean app?")},
		{"raw", withKeys("depends_on: [{raw: {name: any, namespace: where}}]"), nil},
		{"blanks round a disabled one", files{templateFile: template("t", "{name: db, path: ./app, enabled: false}", `{name: app, path: ./app, depends_on: [" db"]}`)},
			lines(":7 error disabled-dependency*t/db*| enable t/db, or disable t/app")},
		{"both disabled", files{project.File: optOut, otherFile: other("t/app"), clusterFile: cluster("{name: t, enabled: false}", "{name: u, enabled: false}")}, lines(empty)},
		{"not listed", files{otherFile: other("t/app"), clusterFile: cluster("{name: u}")},
			lines("u/template.yaml:6 error missing-dependency*does not deploy | add {name: t}", "warning unused-template")},
		{"an instance", files{otherFile: other("main-db/app"), clusterFile: cluster("{name: main-db, template: t}", "{name: u}")}, nil},
		{"itself through an instance", files{otherFile: other("t/app"), clusterFile: cluster("{name: t, template: u}", "{name: x, template: t}")},
			lines("u/template.yaml:6 error invalid-dependency: t/app depends on itself")},
		{"a cycle", files{project.File: optOut, otherFile: other("t/app"), templateFile: withKeys("depends_on: [u/app]")[templateFile]},
			lines("t/template.yaml:6 error dependency-cycle*t/app -> u/app -> t/app")},
		{"a cycle through instances", files{
			otherFile: other("a/app"), templateFile: withKeys("depends_on: [b/app]")[templateFile], clusterFile: cluster("{name: b, template: u}", "{name: a, template: t}"),
		}, lines("error dependency-cycle*a/app -> b/app -> a/app")},
	})
}

func TestOrderFollowsDependencies(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		n := rapid.IntRange(1, 8).Draw(r, "kustomizations")
		kustomizations := make([]string, n)
		for i := range n {
			var needs []string
			for j := range i {
				if rapid.Bool().Draw(r, "edge") {
					needs = append(needs, fmt.Sprint("k", j))
				}
			}
			kustomizations[i] = fmt.Sprintf("{name: k%d, path: ./app, depends_on: [%s]}", i, strings.Join(needs, ", "))
		}
		order, findings := resolve(t, files{templateFile: template("t", rapid.Permutation(kustomizations).Draw(r, "written")...)}).Order()
		if len(order) != n || len(findings) > 0 {
			r.Fatalf("%d of %d units, and %v", len(order), n, findings)
		}
		for i, u := range order {
			for _, dep := range u.Kustomization.DependsOn {
				if !slices.Contains(order[:i], u.Needs(dep)) {
					r.Fatalf("%s comes before %s", u.ID(), dep.Ref)
				}
			}
		}
	})
}

func TestEnablementAndPolicy(t *testing.T) {
	for entry, want := range map[string]string{
		"{name: t}":                              "false [Service]",
		"{name: t, kustomizations: {app: true}}": "true [Service]",
		"{name: t, enabled: false, kustomizations: {app: true}}":                                                    "false [Service]",
		"{name: t, kustomizations: {app: {preservation: {mode: none}}}}":                                            "false []",
		"{name: t, kustomizations: {app: {enabled: true, preservation: {mode: stateful}}}}":                         "true [PersistentVolumeClaim Secret ConfigMap]",
		"{name: t, kustomizations: {app: {enabled: true, preservation: {mode: custom, keep_resources: [Secret]}}}}": "true [Secret]",
	} {
		changed := withKeys("enabled: false, preservation: {mode: custom, keep_resources: [Service]}")
		changed[clusterFile] = cluster(entry)
		u := resolve(t, changed).Units[0]
		if got := fmt.Sprint(u.Enabled, u.Preservation.Kinds()); got != want {
			t.Errorf("%s gives %s, want %s", entry, got, want)
		}
	}
}

func TestValuesAndTheirPlaces(t *testing.T) {
	u := resolve(t, files{
		templateFile: template("t", "{name: app, path: ./app, substitutions: [{name: a, default: 3}, {name: b}, {name: c}, {name: constructor, default: 010}, {name: v}, {name: unset}]}") +
			"  versions: [{name: v, default: 1.20}, {name: a, default: old}]\n",
		clusterFile: "x-base: &base {c: yes}\n" + cluster("{name: t, namespace: own, values: {<<: *base}}") + "  values: {b: true, c: loses}\n",
	}).Units[0]
	got := map[string]string{}
	for name, value := range u.Values() {
		at := u.ValueAt(name).Position()
		got[name] = fmt.Sprintf("%s %s:%d", value, at.File, at.Line)
	}
	want := map[string]string{
		"a": "3 " + templateFile + ":6", "constructor": "010 " + templateFile + ":6", "v": "1.20 " + templateFile + ":7",
		"b": "true " + clusterFile + ":9", "c": "yes " + clusterFile + ":1", "namespace": "own " + clusterFile + ":8",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRequirements(t *testing.T) {
	needs := template("t", app) + "  requirements: [{type: nodeLabel, key: flash, value: true, atLeast: 2}]\n"
	fast := head("NodeProfile", "fast") + "  labels: {flash: true}\n"
	node := func(name, keys string) string { return head("Node", name) + "  " + keys + "\n" }
	with := func(more files) files {
		all := files{templateFile: needs, "profiles/fast.yml": fast, "clusters/c/nodes/a.yaml": node("a", "profile: fast")}
		maps.Copy(all, more)
		return all
	}
	const list = "clusters/c/nodes.yaml"
	run(t, []row{
		{"met by a profile and a list", with(files{list: head("NodeList", "all") + "  nodes: [{name: b, labels: {flash: true}}]\n"}), nil},
		{"the node's label wins", with(files{list: head("NodeList", "all") + "  nodes: [{name: b, profile: fast, labels: {flash: false}}]\n"}),
			lines("template.yaml:7 error unmet-requirement*flash=true on at least 2 of the nodes, but it is on 1")},
		{"a node counts once", with(files{list: node("a", "profile: fast")}), lines("error duplicate-name")},
		{"an unknown profile", with(files{list: node("b", "profile: fats")}), lines("nodes.yaml:5 error unknown-name*did you mean fast?")},
		{"not deployed", with(files{clusterFile: cluster("{name: t, enabled: false}")}), lines(empty)},
		{"deployed unlisted", with(files{project.File: config("dialect: opt-out"), clusterFile: cluster()}), lines("error unmet-requirement")},
		{"listed paths", with(files{clusterFile: cluster("{name: t}") + "  nodes: [/etc, absent]\n"}),
			lines(":8 error invalid-path*outside", ":8 warning invalid-path")},
		{"no nodes", files{templateFile: needs}, lines("error unmet-requirement*describe the cluster's nodes")},
	})
}
