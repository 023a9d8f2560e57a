package generate_test

import "testing"

func deployment(name, pod string) string {
	return object("apps/v1", "Deployment", name, "spec: {template: {spec: {"+pod+"}}}")
}

func TestResourcesGoToRealContainers(t *testing.T) {
	built := sketch{
		entry: "scheduling: {resources: {limits: {cpu: 1}}, containers: {proxy: {resources: {limits: {cpu: 2}}}}}",
		manifests: list(deployment("a", "containers: [{name: proxy}, {name: main}]"),
			deployment("b", "containers: [{name: web, resources: {limits: {memory: 1Gi}}}]")),
		more: files{"templates/t/app/kustomization.yaml": "{resources: [m.yaml], namePrefix: x-}"},
	}.built(t)
	equal(t, built["Deployment/x-a"].Get("spec", "template", "spec", "containers"),
		`[{name: main, resources: {limits: {cpu: "1"}}}, {name: proxy, resources: {limits: {cpu: "2"}}}]`)
	equal(t, built["Deployment/x-b"].Get("spec", "template", "spec", "containers"), `[{name: web, resources: {limits: {cpu: "1", memory: 1Gi}}}]`)
}

func TestWorkloadNamesAreExact(t *testing.T) {
	built := sketch{
		entry:     "scheduling: {workloads: {a.b: {priority_class: dotted}, shop-web: {priority_class: variable}}}",
		manifests: list(deployment("a.b", ""), deployment("a-b", ""), deployment("'${namespace}-web'", "")),
	}.built(t)
	for name, want := range map[string]string{"a.b": "dotted", "a-b": "null", "${namespace}-web": "variable"} {
		equal(t, built["Deployment/"+name].Get("spec", "template", "spec", "priorityClassName"), want)
	}
}

func TestSchedulingWarnings(t *testing.T) {
	web := list(deployment("web", "containers: [{name: main}], tolerations: [{key: gpu}]"))
	run(t, map[string]row{
		"a lost toleration": {sketch{entry: "scheduling: {tolerations: [{key: spot}]}", manifests: web}, "m.yaml:1 warning replaced-tolerations"},
		"a repeated one":    {sketch{entry: "scheduling: {tolerations: [{key: spot}, {key: gpu}]}", manifests: web}, ""},
		"no such workload":  {sketch{entry: "scheduling: {workloads: {wbe: {priority_class: a}}}", manifests: web}, "cluster.yaml:6 warning unmatched-scheduling.*did you mean web"},
		"no such container": {sketch{entry: "scheduling: {containers: {mian: {}}}", manifests: web}, "unmatched-scheduling.*did you mean main"},
	})
}
