package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/keelson/keelson/pkg/manifest"
)

// FieldManager owns what a [Client] writes. Flux treats managers whose names
// start with kubectl in a special way, and this is not one of them.
const FieldManager = "testenv"

// Client is one user's access to a cluster.
type Client struct {
	Config *rest.Config
	// Kubeconfig is the path of a file that holds Config.
	Kubeconfig string
	Dynamic    dynamic.Interface

	mapper *restmapper.DeferredDiscoveryRESTMapper
}

var serial atomic.Int64

func unique(prefix string) string { return fmt.Sprintf("%s-%d", prefix, serial.Add(1)) }

func (c *Cluster) connect(user string, groups ...string) (*Client, error) {
	cert, err := c.authority.issue(user, groups...)
	if err != nil {
		return nil, err
	}
	const name = "testenv"
	client := &Client{Kubeconfig: c.servers.file(unique("kubeconfig"))}
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.host, CertificateAuthorityData: c.authority.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: cert, ClientKeyData: c.authority.keyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, client.Kubeconfig); err != nil {
		return nil, err
	}
	if client.Config, err = clientcmd.BuildConfigFromFlags("", client.Kubeconfig); err != nil {
		return nil, err
	}
	client.Config.QPS, client.Config.WarningHandler = -1, rest.NoWarnings{}
	if client.Dynamic, err = dynamic.NewForConfig(client.Config); err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(client.Config)
	if err != nil {
		return nil, err
	}
	client.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds))
	return client, nil
}

// Objects parses a YAML stream as kubectl does.
func Objects(t testing.TB, yaml string) []manifest.Object {
	t.Helper()
	objects, err := parse([]byte(yaml))
	must(t, err)
	return objects
}

func parse(yaml []byte) ([]manifest.Object, error) {
	docs, err := manifest.Parse("", yaml)
	if err != nil {
		return nil, err
	}
	objects := make([]manifest.Object, len(docs))
	for i, doc := range docs {
		if objects[i], err = doc.Object(manifest.Kubectl); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Resource returns the client for ref's kind and namespace, for requests whose
// options or errors matter to a test. An empty namespace is "default".
func (c *Client) Resource(ref manifest.Ref) (dynamic.ResourceInterface, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	switch {
	case err != nil:
		return nil, err
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		return c.Dynamic.Resource(mapping.Resource), nil
	case ref.Namespace == "":
		ref.Namespace = metav1.NamespaceDefault
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(ref.Namespace), nil
}

func (c *Client) resource(t testing.TB, ref manifest.Ref) dynamic.ResourceInterface {
	t.Helper()
	resource, err := c.Resource(ref)
	must(t, err)
	return resource
}

// Apply applies a YAML stream in order, as [Client.ApplyObject] does, and returns the stored objects.
func (c *Client) Apply(t testing.TB, yaml string) []manifest.Object {
	t.Helper()
	objects := Objects(t, yaml)
	for i, object := range objects {
		objects[i] = c.ApplyObject(t, object)
	}
	return objects
}

// ApplyObject applies server-side, with force. For a CRD it waits until its kind is served.
func (c *Client) ApplyObject(t testing.TB, object manifest.Object) manifest.Object {
	t.Helper()
	stored, err := c.apply(object)
	must(t, err)
	return stored
}

func (c *Client) apply(object manifest.Object) (manifest.Object, error) {
	resource, err := c.Resource(object.Ref())
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	stored, err := resource.Apply(ctx, object.Name(), &unstructured.Unstructured{Object: object},
		metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	if err != nil {
		return nil, fmt.Errorf("applying %s: %w", object.Ref(), err)
	}
	if object.Kind() != "CustomResourceDefinition" {
		return stored.Object, nil
	}
	return stored.Object, poll(ctx, func() error {
		_, err := c.Resource(manifest.Ref{APIVersion: object.Text("spec", "group") + "/", Kind: object.Text("spec", "names", "kind")})
		return err
	})
}

// Create posts an object and returns the server's answer.
func (c *Client) Create(t testing.TB, object manifest.Object) manifest.Object {
	t.Helper()
	stored, err := c.resource(t, object.Ref()).Create(context.Background(), &unstructured.Unstructured{Object: object},
		metav1.CreateOptions{FieldManager: FieldManager})
	must(t, err)
	return stored.Object
}

// Get returns an object with its managed fields, or nil if it or its kind does not exist.
func (c *Client) Get(t testing.TB, ref manifest.Ref) manifest.Object {
	t.Helper()
	resource, err := c.Resource(ref)
	if meta.IsNoMatchError(err) {
		return nil
	}
	must(t, err)
	stored, err := resource.Get(context.Background(), ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(t, err)
	return stored.Object
}

// Patch sends a JSON merge patch to an object, or to a subresource such as "status".
func (c *Client) Patch(t testing.TB, ref manifest.Ref, patch manifest.Object, subresource ...string) manifest.Object {
	t.Helper()
	body, err := json.Marshal(patch)
	must(t, err)
	stored, err := c.resource(t, ref).Patch(context.Background(), ref.Name, types.MergePatchType, body,
		metav1.PatchOptions{FieldManager: FieldManager}, subresource...)
	must(t, err)
	return stored.Object
}

// Delete asks for an object's deletion, and does not wait for it.
func (c *Client) Delete(t testing.TB, ref manifest.Ref) {
	t.Helper()
	must(t, c.resource(t, ref).Delete(context.Background(), ref.Name, metav1.DeleteOptions{}))
}

// Wait returns the object once done is true of it. While it does not exist, done gets nil.
func (c *Client) Wait(t testing.TB, ref manifest.Ref, done func(manifest.Object) bool) manifest.Object {
	t.Helper()
	var object manifest.Object
	Eventually(t, func() error {
		t.Helper()
		if object = c.Get(t, ref); !done(object) {
			return fmt.Errorf("waiting for %s (exists: %t, status: %v)", ref, object != nil, object.Get("status"))
		}
		return nil
	})
	return object
}

// WaitGone returns once the object does not exist.
func (c *Client) WaitGone(t testing.TB, ref manifest.Ref) {
	t.Helper()
	c.Wait(t, ref, func(object manifest.Object) bool { return object == nil })
}

// Namespace creates a namespace that no other test has, and returns its name.
func (c *Client) Namespace(t testing.TB) string {
	t.Helper()
	return c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+unique("test")+"}}")[0].Name()
}

// Command prepares a program, such as the [Tool] kubectl, to run as this user.
func (c *Client) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.Kubeconfig+".cache")
	return cmd
}

// Kubectl runs kubectl as this user, and returns all that it prints.
func (c *Client) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := c.Command(t, Tool(t, "kubectl"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, out)
	}
	return string(out)
}
