package testenv_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestCustomResourcesAndPrivilegedPods(t *testing.T) {
	cluster := testenv.Shared(t)
	objects := cluster.Apply(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boats.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Boat, plural: boats}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: example.com/v1, kind: Boat, metadata: {name: dinghy}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent}
spec: {containers: [{name: agent, image: agent, securityContext: {privileged: true}}]}
`)
	if out := cluster.Kubectl(t, "get", "boats,pods", "-o", "name"); out != "boat.example.com/dinghy\npod/agent\n" {
		t.Errorf("kubectl lists %q", out)
	}
	cluster.Delete(t, objects[1].Ref())
	cluster.WaitGone(t, objects[1].Ref())
}

func TestUsersHaveOnlyWhatIsGranted(t *testing.T) {
	cluster := testenv.Shared(t)
	namespace, user := cluster.Namespace(t), cluster.User(t, "reader")
	list := func(kind string) error {
		resource, err := user.Resource(manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: namespace})
		if err == nil {
			_, err = resource.List(t.Context(), metav1.ListOptions{})
		}
		return err
	}
	if err := list("ConfigMap"); !apierrors.IsForbidden(err) {
		t.Errorf("before the grant: %v", err)
	}
	cluster.Grant(t, "reader", namespace, "- apiGroups: ['']\n  resources: [configmaps]\n  verbs: [list]")
	cluster.Grant(t, "reader", "", "[{apiGroups: [''], resources: [nodes], verbs: [list]}]")
	if err := errors.Join(list("ConfigMap"), list("Node")); err != nil {
		t.Errorf("after the grants: %v", err)
	}
	if err := list("Secret"); !apierrors.IsForbidden(err) {
		t.Errorf("beyond the grants: %v", err)
	}
}

func TestServersEndWithAKilledTestBinary(t *testing.T) {
	const asChild = "TESTENV_CHILD"
	if os.Getenv(asChild) != "" {
		cluster := testenv.Start(t)
		fmt.Println(strings.TrimPrefix(cluster.Config.Host, "https://"), filepath.Dir(cluster.Kubeconfig))
		select {}
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), asChild+"=1")
	stdout, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	listens := func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	}
	if !listens() {
		t.Fatalf("the child started no server: %q", line)
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	testenv.Eventually(t, func() error {
		if _, err := os.Stat(filepath.Join(dir, "server.key")); err == nil || listens() {
			return errors.New("the server or its key is still there")
		}
		return nil
	})
}
