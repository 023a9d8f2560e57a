//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

// minorCase is an object that some minors treat otherwise than others.
type minorCase struct {
	object string
	// earlier, if set, is applied first. droppable is a field that the server may drop.
	earlier, droppable string
}

func minorCases() []minorCase {
	pod := func(spec, container string) string {
		return "{apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, " +
			"spec: {" + spec + "containers: [{" + container + "name: a, image: a}]}}}}"
	}
	set := func(spec string) string {
		return strings.Replace(pod("", ""), "Deployment, spec: {", "StatefulSet, spec: {"+spec, 1)
	}
	rule := func(cel string) string {
		return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}, spec: {group: example.com, " +
			"scope: Cluster, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: " +
			`{type: object, x-kubernetes-validations: [{rule: "` + cel + `"}]}}}]}}`
	}
	const job = "completionMode: Indexed, completions: 2, successPolicy: {rules: [{succeededCount: 1}]}, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}"
	const driver = "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {%s}}"
	return []minorCase{
		{object: pod("", "restartPolicy: Always, "), droppable: "spec.template.spec.containers[0].restartPolicy"},
		{object: pod("initContainers: [{name: i, image: a, restartPolicy: Never}], ", ""), droppable: "spec.template.spec.initContainers[0].restartPolicy"},
		{object: pod("", "lifecycle: {preStop: {sleep: {seconds: 5}}}, ")},
		{object: pod("", "lifecycle: {postStart: {sleep: {seconds: 0}}}, ")},
		{object: pod("dnsConfig: {searches: [.]}, ", "")},
		{object: pod("dnsConfig: {searches: [_a.example.com]}, ", "")},
		{object: pod("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [a b]}]}]}}}, ", "")},
		{object: set("serviceName: a.b, ")},
		{object: set("volumeClaimTemplates: [{metadata: {name: data}, spec: {}}], ")},
		{object: set("revisionHistoryLimit: 3, "), earlier: set("")},
		{object: fmt.Sprintf(driver, "podInfoOnMount: true"), earlier: fmt.Sprintf(driver, "attachRequired: true")},
		{object: fmt.Sprintf(driver, "attachRequired: true"), earlier: fmt.Sprintf(driver, "attachRequired: true, fsGroupPolicy: File")},
		{object: "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {kind: Deployment, name: a}}}"},
		{object: "{apiVersion: batch/v1, kind: Job, spec: {" + job + "}}", droppable: "spec.successPolicy"},
		{object: "{apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], trafficDistribution: PreferClose}}", droppable: "spec.trafficDistribution"},
		{object: "{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {type: Limited, limited: {nominalConcurrencyShares: 0, limitResponse: {type: Reject}}}}"},
		{object: rule("sets.contains([1], [1])")},
		{object: rule("isIP('192.0.2.1')")},
		{object: rule("format.dns1123Label().validate('a').hasValue()")},
		{object: rule("[1].all(i, v, v > i)")},
		{object: rule("isSemver('1.0.0')")},
	}
}

func TestValidatesAsEachOlderServerDoes(t *testing.T) {
	t.Parallel()
	differs := make([]map[string]bool, len(minorCases()))
	for _, version := range []string{"1.29.4", "1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3"} {
		t.Run(version, func(t *testing.T) {
			cluster := testenv.StartVersion(t, version)
			minor, err := schema.ParseMinor(version)
			if err != nil {
				t.Fatal(err)
			}
			for i, c := range minorCases() {
				server, ours := judgeOnMinor(t, cluster, validate.New(minor, validate.Kubectl), fmt.Sprint("case-", i), c)
				if server != ours {
					t.Errorf("%s\nthe server %s it, and keelson says that it %s it", c.object, server, ours)
				}
				if differs[i] == nil {
					differs[i] = map[string]bool{}
				}
				differs[i][server] = true
			}
		})
	}
	for i, answers := range differs {
		if len(answers) < 2 {
			t.Errorf("every server answers alike, so this shows nothing: %s", minorCases()[i].object)
		}
	}
}

// judgeOnMinor says whether the server "takes", "refuses" or "cuts" an object, and what the validator says.
func judgeOnMinor(t *testing.T, cluster *testenv.Cluster, validator *validate.Validator, name string, c minorCase) (server, ours string) {
	t.Helper()
	read := func(text string) manifest.Object {
		docs, err := manifest.Parse("", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		object, _ := docs[0].Object(manifest.Kubectl)
		if object.Name() == "" {
			object = object.With(name, "metadata", "name")
		}
		return object.With("default", "metadata", "namespace")
	}
	object := read(c.object)
	problems := validator.Object(object, nil)
	if c.earlier != "" {
		cluster.ApplyObject(t, read(c.earlier))
		problems = validator.Update(read(c.earlier), object, nil)
	}
	resource, err := cluster.Resource(object.Ref())
	if err != nil {
		t.Fatal(err)
	}
	body, _ := json.Marshal(object)
	stored, err := resource.Patch(t.Context(), object.Name(), types.ApplyPatchType, body,
		metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict, FieldManager: testenv.FieldManager})

	verdict := func(refused, cut bool) string {
		switch {
		case refused:
			return "refuses"
		case cut:
			return "cuts"
		}
		return "takes"
	}
	droppable, _ := manifest.ParsePattern(c.droppable) // with none, it is the whole object
	cut := err == nil
	if cut {
		for range droppable.In(stored.Object) {
			cut = false
		}
	}
	return verdict(err != nil, cut),
		verdict(problems.Refused(), slices.ContainsFunc(problems, func(p validate.Problem) bool { return p.Code == validate.DroppedField }))
}
