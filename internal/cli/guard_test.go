package cli_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/keelson/keelson/internal/testenv"
)

// TestGuardScripts runs testdata/guard against a real API server, which has no controllers.
//
// Each script has a namespace $NS.
// The kubeconfig has a second context, "gone", at a port that nothing listens on.
// "applies MANAGER FILE" applies a file as a controller would, with its variables
// expanded, and "setenv-stdout NAME" keeps the last output in a variable.
func TestGuardScripts(t *testing.T) {
	cluster := testenv.Shared(t)
	for _, kind := range []string{"Kustomization.kustomize.toolkit.fluxcd.io/v1", "Application.argoproj.io/v1alpha1"} {
		kind, apiVersion, _ := strings.Cut(kind, ".")
		group, version, _ := strings.Cut(apiVersion, "/")
		cluster.Apply(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.%[2]s}, spec: {
			group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]ss},
			versions: [{name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			strings.ToLower(kind), group, kind, version))
	}
	cluster.Grant(t, "developer", "", `[{apiGroups: ["", apps], resources: [configmaps, deployments, deployments/scale], verbs: [get, patch]}]`)
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	here := config.Contexts[config.CurrentContext]
	config.Contexts["here"], config.Contexts["gone"] = here, here.DeepCopy()
	config.Clusters["gone"] = config.Clusters[here.Cluster].DeepCopy()
	config.Contexts["gone"].Cluster, config.Clusters["gone"].Server = "gone", "https://"+closed.Addr().String()

	testscript.Run(t, testscript.Params{
		Dir: "testdata/guard",
		Setup: func(env *testscript.Env) error {
			namespace := cluster.Namespace(t)
			own := config.DeepCopy()
			own.CurrentContext, own.Contexts["here"].Namespace = "here", namespace
			env.Setenv("NS", namespace)
			env.Setenv("SERVER", cluster.Config.Host)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
			env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(testenv.Tool(t, "kubectl")))
			return clientcmd.WriteToFile(*own, env.Getenv("KUBECONFIG"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"setenv-stdout": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			"applies": func(ts *testscript.TestScript, _ bool, args []string) {
				for _, object := range testenv.Objects(t, os.Expand(ts.ReadFile(args[1]), ts.Getenv)) {
					resource, err := cluster.Resource(object.Ref())
					ts.Check(err)
					_, err = resource.Apply(t.Context(), object.Name(), &unstructured.Unstructured{Object: object}, metav1.ApplyOptions{FieldManager: args[0], Force: true})
					ts.Check(err)
				}
			},
		},
	})
}
