package validate_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

func expect(t *testing.T, problems validate.Problems, want string) {
	t.Helper()
	if got := describeAll(problems); !strings.Contains(got, want) || want == "" && got != "" || len(problems) > 1 {
		t.Errorf("got %q, want one problem with %q", got, want)
	}
}

const podLevelResources = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {resources: {limits: {cpu: 1}}, containers: [{name: a, image: a}]}}"

func TestObject(t *testing.T) {
	const binding = "metadata: {name: a}, spec: {policyName: a, paramRef: {name: a, parameterNotFoundAction: Deny}"
	for _, c := range []struct {
		minor      schema.Minor
		applier    validate.Applier
		text, want string
	}{
		{31, validate.Kubectl, podLevelResources, "it needs Kubernetes 1.32 or later"},
		{33, validate.Kubectl, podLevelResources, "warning dropped-field spec.resources"},
		{34, validate.Kubectl, podLevelResources, ""},
		{33, validate.Kubectl, "{apiVersion: resource.k8s.io/v1, kind: DeviceClass}", "needs Kubernetes 1.34"},
		{32, validate.Kubectl, "{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema}", "removed in Kubernetes 1.32 | use apiVersion: flowcontrol.apiserver.k8s.io/v1"},
		{34, validate.Kubectl, "{apiVersion: autoscaling/v2beta2, kind: HorizontalPodAutoscaler}", "use apiVersion: autoscaling/v2"},
		{34, validate.Kubectl, "{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy}", "info no-schema"},
		{34, validate.Flux, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, " + binding + ", validationActions: [Deny]}}", ""},
		{37, validate.Flux, "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, " + binding + "}}", ""},
		{34, validate.Flux, "{apiVersion: source.toolkit.fluxcd.io/v1beta2, kind: OCIRepository}", "info no-schema apiVersion"},
		{34, validate.Flux, "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelase}", "did you mean HelmRelease?"},
		{34, validate.Flux, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}", "Flux drops it silently | did you mean data?"},
		{34, validate.Flux, "{apiVersion: v1, kind: Namespace, metadata: {name: a}, status: {odd: 1}}", ""},
		{34, validate.Flux, "{apiVersion: v1, kind: Namespace, metadata: {generateName: a}}", "missing-field metadata.name"},
		{34, validate.Kubectl, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: " + strings.Repeat("x", 3<<20) + "}}", "too-large"},
	} {
		expect(t, validate.New(c.minor, c.applier).Object(parse(c.text), schema.FluxCRDs()), c.want)
	}
}

func TestUpdate(t *testing.T) {
	validator, crds := validate.New(34, validate.Flux), testCRDs()
	for _, c := range []struct {
		kind, path string
		value      any
		want       string
	}{
		{"Deployment", "spec.selector.matchLabels", map[string]any{}, "invalid-value spec.selector"},
		{"Deployment", "spec.replicas", int64(-1), "invalid-value spec.replicas"},
		{"Service", "spec.clusterIP", "None", "immutable-field spec.clusterIP"},
		{"Service", "spec.type", "NodePort", ""},
		{"Job", "spec.parallelism", int64(1), ""},
		{"PersistentVolumeClaim", "spec.resources.requests.storage", "20Gi", ""},
		{"PersistentVolumeClaim", "spec.storageClassName", "slow", "immutable-field spec"},
		{"Secret", "stringData", map[string]any{"other": "x"}, "immutable-field data"},
		{"CustomResourceDefinition", "spec.scope", "Cluster", "immutable-field spec.scope"},
		{"Widget", "spec.id", "b2", `immutable-field spec.id: id cannot be changed from "a1" to "b2"`},
		{"HelmRelease", "spec.install", map[string]any{}, "invalid-update spec.install: an apply that empties"},
	} {
		old := valid(c.kind)
		problems := validator.Update(old, old.With(c.value, strings.Split(c.path, ".")...), crds)
		if got := describeAll(problems); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s %s: got %q, want %q", c.kind, c.path, got, c.want)
		}
	}
	rolling := valid("Deployment").Without("spec", "strategy")
	expect(t, validator.Update(rolling, rolling.With("Recreate", "spec", "strategy", "type"), nil), "invalid-update spec.strategy.rollingUpdate")
	ratcheted := valid("Widget").With("nonsense", "spec", "network")
	expect(t, validator.Update(ratcheted, ratcheted.With(int64(3), "spec", "min"), crds), "")
}

func TestSecretValuesAreNeverShown(t *testing.T) {
	validator := validate.New(schema.Newest(), validate.Kubectl)
	for _, body := range []string{
		"data: {a: '31337!'}", "data: {a: 31337}", "stringData: {a: 31337}", "stringData: {a b: '31337'}", "stringData: '31337'", "data: ['31337']",
		"type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '31337x'}", "immutable: true, stringData: {a: '31337'}",
	} {
		secret := parse("{apiVersion: v1, kind: Secret, metadata: {name: a}, " + body + "}")
		got := describeAll(append(validator.Object(secret, nil), validator.Update(secret.With("31338", "stringData", "a"), secret, nil)...))
		if got == "" || strings.Contains(got, "3133") || strings.Contains(got, "MzEzM") {
			t.Errorf("%s: got %q", body, got)
		}
	}
}

func TestReplaceQuotesNothingOfASecret(t *testing.T) {
	live := parse("{apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}}")
	problems := validate.New(schema.Newest(), validate.Kubectl).Replace(live, live.With("eHl6", "data", ".dockerconfigjson"), nil)
	expect(t, problems, "data[.dockerconfigjson]: must be JSON")
}

func TestMinorsAtOnceKeepTheirOwnGates(t *testing.T) {
	var wg sync.WaitGroup
	for minor, want := range map[schema.Minor]string{33: "dropped-field", 34: ""} {
		validator, pod := validate.New(minor, validate.Kubectl), parse(podLevelResources)
		for range 2 {
			wg.Go(func() {
				for range 100 {
					expect(t, validator.Object(pod, nil), want)
				}
			})
		}
	}
	wg.Wait()
}

func TestEveryServedKindHasRules(t *testing.T) {
	for _, minor := range schema.Minors() {
		for _, b := range minor.Builtins() {
			if request := b.Kind == "Binding" || strings.HasSuffix(b.Kind, "Review"); b.Shape().Fields["metadata"] == nil || request != (apiserver.Builtin(b.APIVersion, b.Kind) == nil) {
				t.Errorf("%s: %s %s lacks a shape, or a strategy in internal/apiserver", minor, b.APIVersion, b.Kind)
			}
		}
	}
}

func TestMutantsAreNeverChangedAndNeverBreakTheRules(t *testing.T) {
	validator, crds, m := validate.New(schema.Newest(), validate.Flux), testCRDs(), mutator{rand.New(rand.NewPCG(*seed, 0))}
	for _, object := range validObjects() {
		shape, original := shapeOf(object, schema.Newest(), crds), object.Clone()
		for range *mutants {
			mutant, change := m.mutate(object, shape)
			before := []manifest.Object{original, mutant.Clone()}
			got := describeAll(append(validator.Object(mutant, crds), validator.Update(object, mutant, crds)...))
			if strings.Contains(got, "runtime error") || strings.Contains(got, "interface conversion") || !reflect.DeepEqual(before, []manifest.Object{object, mutant}) {
				t.Errorf("%s: %s: %s", object.Kind(), change, got)
			}
		}
	}
}
