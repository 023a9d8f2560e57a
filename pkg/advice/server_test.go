package advice_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/manifest"
)

const (
	podSpec    = "{containers: [{name: app, image: app}]}"
	deployment = "{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: default}, spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %s}}, spec: " + podSpec + "}}}"
)

// webhooks serves one webhook that denies and one that never answers, and gives the address of one that is gone.
func webhooks(t *testing.T) (url, gone, caBundle string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review manifest.Object
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &review) != nil || r.URL.Path == "/slow" {
			<-r.Context().Done()
			return
		}
		_ = json.NewEncoder(w).Encode(review.With(map[string]any{"uid": review.Text("request", "uid"), "allowed": false}, "response"))
	}))
	t.Cleanup(server.Close)
	closed := httptest.NewTLSServer(nil)
	closed.Close()
	return server.URL, closed.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func arrange(t *testing.T, c *testenv.Cluster) (gone string) {
	url, gone, ca := webhooks(t)
	for name, address := range map[string]string{"deny": url + "/deny", "slow": url + "/slow", "down": gone} {
		c.Apply(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s}, webhooks: [{
			name: %[1]s.example.com, clientConfig: {url: "%s", caBundle: %s}, timeoutSeconds: 1, sideEffects: None, admissionReviewVersions: [v1],
			objectSelector: {matchLabels: {hook: %[1]s}}, rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]}]}`, name, address, ca))
	}
	c.Apply(t, strings.Join([]string{
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: never}, spec: {validations: [{expression: "false"}],
		  matchConstraints: {objectSelector: {matchLabels: {hook: policy}}, resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]}}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: never}, spec: {policyName: never, validationActions: [Deny]}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: limited}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: leaving}}`,
		`{apiVersion: v1, kind: LimitRange, metadata: {name: small, namespace: limited}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}`,
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: limited}, spec: {hard: {configmaps: 0}}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, namespace: default}, data: {a: b}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed, namespace: default}, immutable: true}`,
		`{apiVersion: v1, kind: Service, metadata: {name: first, namespace: default}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: kept, namespace: default, labels: {app: kept}}, spec: ` + podSpec + `}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: kept, namespace: default}, spec: {minAvailable: 1, selector: {matchLabels: {app: kept}}}}`,
		fmt.Sprintf(deployment, "Deployment", "web", "a", "a"),
		fmt.Sprintf(deployment, "StatefulSet", "db", "a", "a"),
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Cluster,
		  names: {kind: Widget, plural: widgets}, conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "` + gone + `"}}}, versions: [
		  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, x-kubernetes-validations: [{rule: self < 5}]}}}}},
		  {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`,
		`{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}`,
	}, "\n---\n"))
	ref := func(apiVersion, kind, namespace, name string) manifest.Ref {
		return manifest.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
	}
	status := func(ref manifest.Ref, text string) {
		c.Patch(t, ref, testenv.Objects(t, "{status: "+text+"}")[0], "status")
	}
	status(ref("v1", "ResourceQuota", "limited", "none"), `{hard: {configmaps: "0"}, used: {configmaps: "0"}}`)
	status(ref("v1", "Pod", "default", "kept"), `{phase: Running}`)
	status(ref("policy/v1", "PodDisruptionBudget", "default", "kept"), `{observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 1, expectedPods: 1}`)
	c.Delete(t, ref("v1", "Namespace", "", "leaving"))
	// Its Service does not exist, so nothing is contacted.
	c.Apply(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.far.example.com},
		spec: {group: far.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: none}}}`)
	return gone
}

// TestExplainRealErrors provokes each error from a real API server, and explains it both as a status and as bare text.
func TestExplainRealErrors(t *testing.T) {
	cluster := testenv.Shared(t)
	gone := arrange(t, cluster)
	send := func(config *rest.Config, how, path, body string) func() error {
		var data []byte
		if body != "" {
			data, _ = json.Marshal(testenv.Objects(t, body)[0])
		}
		return func() error {
			config = dynamic.ConfigFor(config)
			client, err := rest.UnversionedRESTClientFor(config)
			if err != nil {
				return err
			}
			request := client.Verb(how).SetHeader("Content-Type", "application/json")
			if strings.Contains(how, "/") {
				request = client.Patch(types.PatchType(how))
			}
			return request.AbsPath(path).MaxRetries(0).Param("fieldManager", "other").Param("fieldValidation", "Strict").
				Param("dryRun", metav1.DryRunAll).Body(data).Do(t.Context()).Error()
		}
	}
	const (
		maps, pods   = "/api/v1/namespaces/default/configmaps", "/api/v1/namespaces/default/pods"
		apps         = "/apis/apps/v1/namespaces/default/"
		merge, apply = string(types.MergePatchType), string(types.ApplyPatchType)
	)
	admin := cluster.Config
	post := func(path, body string) func() error { return send(admin, http.MethodPost, path, body) }
	labelled := func(hook string) func() error { return post(maps, "{metadata: {name: x, labels: {hook: "+hook+"}}}") }
	with := func(change func(*rest.Config)) func() error {
		config := rest.AnonymousClientConfig(admin)
		change(config)
		return send(config, http.MethodGet, maps, "")
	}
	for _, c := range []struct {
		kind    advice.Kind
		names   string
		provoke func() error
	}{
		{advice.WebhookTimeout, "slow.example.com", labelled("slow")},
		{advice.WebhookDenied, "deny.example.com", labelled("deny")},
		{advice.WebhookDown, "down.example.com", labelled("down")},
		{advice.PolicyDenied, "never", labelled("policy")},
		{advice.ConversionDown, "", send(admin, http.MethodGet, "/apis/example.com/v2/widgets/w", "")},
		{advice.Invalid, "spec.replicas", send(admin, merge, apps+"deployments/web", "{spec: {replicas: -1}}")},
		{advice.SelectorMismatch, "", post(apps+"deployments", fmt.Sprintf(deployment, "Deployment", "x", "a", "b"))},
		{advice.Required, "spec.containers[0].image", post(pods, "{metadata: {name: x}, spec: {containers: [{name: a}]}}")},
		{advice.Forbidden, "list configmaps in namespace default", send(cluster.User(t, "nobody").Config, http.MethodGet, maps, "")},
		{advice.Forbidden, "get deployments/scale (apps) in namespace default", send(cluster.User(t, "nobody").Config, http.MethodGet, apps+"deployments/web/scale", "")},
		{advice.Forbidden, "list widgets.example.com cluster-wide", send(cluster.User(t, "nobody").Config, http.MethodGet, "/apis/example.com/v1/widgets", "")},
		{advice.AlreadyExists, "", post(maps, "{metadata: {name: taken}}")},
		{advice.QuotaExceeded, "none", post("/api/v1/namespaces/limited/configmaps", "{metadata: {name: x}}")},
		{advice.NamespaceNotFound, "nowhere", post("/api/v1/namespaces/nowhere/configmaps", "{metadata: {name: x}}")},
		{advice.Immutable, "spec.selector", send(admin, merge, apps+"deployments/web", "{spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}")},
		{advice.Immutable, "data", send(admin, merge, maps+"/fixed", "{data: {a: b}}")},
		{advice.Immutable, "spec", send(admin, merge, apps+"statefulsets/db", "{spec: {serviceName: other}}")},
		{advice.PodSecurity, "restricted:latest", post("/api/v1/namespaces/strict/pods", "{metadata: {name: x}, spec: "+podSpec+"}")},
		{advice.LimitRange, "", post("/api/v1/namespaces/limited/pods", "{metadata: {name: x}, spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 2}}}]}}")},
		{advice.NamespaceTerminating, "", post("/api/v1/namespaces/leaving/configmaps", "{metadata: {name: x}}")},
		{advice.Stale, "", send(admin, http.MethodPut, maps+"/taken", `{metadata: {name: taken, resourceVersion: "1"}}`)},
		{advice.ApplyConflict, "data.a", send(admin, apply, maps+"/taken", "{apiVersion: v1, kind: ConfigMap, data: {a: c}}")},
		{advice.UnknownField, "dta", post(maps, "{metadata: {name: x}, dta: {}}")},
		{advice.UnknownField, "dta", send(admin, apply, maps+"/taken", "{apiVersion: v1, kind: ConfigMap, dta: {}}")},
		{advice.UnknownField, "dta", send(admin, merge, maps+"/taken", "{dta: {}, data: {a: it is immutable}}")},
		{advice.WrongType, "data", post(maps, "{metadata: {name: x}, data: {a: 1}}")},
		{advice.WrongType, "data.z", send(admin, apply, maps+"/taken", "{apiVersion: v1, kind: ConfigMap, data: {z: 1}}")},
		{advice.WrongType, "size", send(admin, merge, "/apis/example.com/v1/widgets/w", "{size: big}")},
		{advice.Unsupported, "spec.restartPolicy", post(pods, "{metadata: {name: x}, spec: {restartPolicy: Often, containers: [{name: a, image: a}]}}")},
		{advice.Duplicate, "spec.containers[1].name", post(pods, "{metadata: {name: x}, spec: {containers: [{name: a, image: a}, {name: a, image: a}]}}")},
		{advice.TooLong, "metadata.annotations", post(maps, "{metadata: {name: x, annotations: {a: "+strings.Repeat("x", 1<<18)+"}}}")},
		{advice.TooLarge, "", post(maps, "{metadata: {name: x}, data: {a: "+strings.Repeat("x", 3<<20)+"}}")},
		{advice.PatchType, "", send(admin, string(types.StrategicMergePatchType), "/apis/example.com/v1/widgets/w", "{size: 1}")},
		{advice.RuleFailed, "size", send(admin, merge, "/apis/example.com/v1/widgets/w", "{size: 9}")},
		{advice.AddressTaken, "nodePort", post("/api/v1/namespaces/default/services", "{metadata: {name: x}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}")},
		{advice.DisruptionBudget, "", post(pods+"/kept/eviction", "{apiVersion: policy/v1, kind: Eviction, metadata: {name: kept}}")},
		{advice.NotFound, "", send(admin, http.MethodGet, maps+"/absent", "")},
		{advice.NotServed, "", send(admin, http.MethodGet, "/apis/absent.example.com/v1/things", "")},
		{advice.Unavailable, "", send(admin, http.MethodGet, "/apis/far.example.com/v1/things", "")},
		{advice.Unauthorized, "", with(func(c *rest.Config) { c.BearerToken = "expired" })},
		{advice.Unreachable, "", with(func(c *rest.Config) { c.Host = gone })},
		{advice.Untrusted, "", with(func(c *rest.Config) { c.CAData, c.CAFile = nil, "" })},
		{advice.CredentialPlugin, "", with(func(c *rest.Config) {
			c.ExecProvider = &api.ExecConfig{Command: "no-such-plugin", APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode}
		})},
	} {
		// Admission sees new policies a moment after they are stored.
		var err error
		testenv.Eventually(t, func() error {
			if err = c.provoke(); err == nil || c.kind == advice.Unavailable && advice.Explain(err, advice.Options{}).Kind == advice.NotServed {
				return fmt.Errorf("%s was not provoked: %w", c.kind, err)
			}
			return nil
		})
		for _, err := range []error{err, errors.New(err.Error())} {
			got := advice.Explain(err, advice.Options{})
			if got.Kind != c.kind || !strings.Contains(got.Summary, c.names) || got.Suggestion == "" || got.Raw != err.Error() {
				t.Errorf("%T: got %+v, want %s naming %q", err, got, c.kind, c.names)
			}
		}
	}
}
