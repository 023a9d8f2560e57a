// Package testenv runs real servers for tests, on loopback: etcd and
// kube-apiserver as a [Cluster], and the Flux controllers on top as a [Lab].
//
// It installs the programs when they are first needed, and a test fails if it
// cannot. The servers end with the test binary, however that ends, so no
// TestMain is needed. Helpers that take a [testing.TB] fail it on any error.
package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/internal/testenv/tools"
)

// Cluster is an API server with RBAC and no controllers. It admits privileged
// pods, and pods without a ServiceAccount. Its Client is the administrator's.
type Cluster struct {
	*Client

	servers   *group
	authority *authority
	host      string
}

const apiServer = "kube-apiserver"

var sharedCluster = sync.OnceValues(func() (*Cluster, error) { return startCluster(apiServer, nil) })

// Shared returns the one cluster that the tests of a package share. Keep tests
// apart with [Client.Namespace].
func Shared(t testing.TB) *Cluster {
	t.Helper()
	cluster, err := sharedCluster()
	must(t, err)
	return cluster
}

// Start gives a test a cluster of its own, with further flags for kube-apiserver.
func Start(t testing.TB, flags ...string) *Cluster {
	t.Helper()
	return start(t, apiServer, flags)
}

// StartVersion is like [Start] for another release of Kubernetes, such as 1.29.4.
func StartVersion(t testing.TB, version string) *Cluster {
	t.Helper()
	return start(t, apiServer+"@"+version, nil)
}

func start(t testing.TB, program string, flags []string) *Cluster {
	t.Helper()
	cluster, err := startCluster(program, flags)
	must(t, err)
	t.Cleanup(cluster.servers.stop)
	return cluster
}

// Tool returns the path of a program such as kubectl, kustomize or helm.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := tools.Path(context.Background(), name)
	must(t, err)
	return path
}

// Eventually calls check until it gives no error, and fails with the last one after some minutes.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	must(t, poll(context.Background(), check))
}

// Log returns the end of what a server, such as "helm-controller", has printed.
func (c *Cluster) Log(server string) string { return c.servers.log(server) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startCluster tries more than once, because another process may take a port
// between our choosing it and the server's listening on it.
func startCluster(program string, flags []string) (*Cluster, error) {
	var failures error
	for range 3 {
		servers, err := newGroup()
		if err != nil {
			return nil, err
		}
		cluster := &Cluster{servers: servers}
		if err = cluster.start(program, flags); err == nil {
			return cluster, nil
		}
		servers.stop()
		failures = cmp.Or(failures, err)
	}
	return nil, failures
}

func (c *Cluster) start(program string, flags []string) error {
	addresses, err := freeAddresses(3)
	if err != nil {
		return err
	}
	etcd, peer := "http://"+addresses[0], "http://"+addresses[1]
	c.host = "https://" + addresses[2]
	_, port, _ := net.SplitHostPort(addresses[2])

	if err := c.servers.start("etcd", nil, []string{
		"--data-dir", c.servers.file("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}, answers(http.DefaultClient, etcd+"/health")); err != nil {
		return err
	}

	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	serving, err := c.authority.issue("kube-apiserver")
	if err != nil {
		return err
	}
	ca, cert, key := c.servers.file("ca.crt"), c.servers.file("server.crt"), c.servers.file("server.key")
	if err := errors.Join(
		os.WriteFile(ca, c.authority.certPEM, 0o600),
		os.WriteFile(cert, serving, 0o600),
		os.WriteFile(key, c.authority.keyPEM, 0o600),
	); err != nil {
		return err
	}
	if c.Client, err = c.connect("admin", "system:masters"); err != nil {
		return err
	}
	admin, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	return c.servers.start(program, nil, append([]string{
		"--etcd-servers", etcd,
		"--bind-address", "127.0.0.1", "--secure-port", port,
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--tls-cert-file", cert, "--tls-private-key-file", key, "--client-ca-file", ca,
		"--service-account-key-file", key, "--service-account-signing-key-file", key,
		"--service-account-issuer", c.host,
		"--service-cluster-ip-range", "10.96.0.0/16",
		"--authorization-mode", "RBAC",
		"--allow-privileged",
		"--disable-admission-plugins", "ServiceAccount",
	}, flags...), func() error {
		return cmp.Or(answers(admin, c.host+"/readyz")(), answers(admin, c.host+"/api/v1/namespaces/default")())
	})
}

// User returns a client for a user who has only the rights that RBAC objects give
// to that name or to those groups. [Cluster.Grant] makes such objects.
func (c *Cluster) User(t testing.TB, name string, groups ...string) *Client {
	t.Helper()
	client, err := c.connect(name, groups...)
	must(t, err)
	return client
}

// Grant gives a user RBAC rules, written as a YAML list, in one namespace or,
// if that is empty, in all. It returns once the server acts on them.
func (c *Cluster) Grant(t testing.TB, user, namespace, rules string) {
	t.Helper()
	kind, name := "Role", unique("grant")
	if namespace == "" {
		kind = "ClusterRole"
	}
	const header = "apiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: {name: %s, namespace: %q}\n"
	role := Objects(t, fmt.Sprintf(header+"rules:\n  %s", kind, name, namespace, strings.ReplaceAll(rules, "\n", "\n  ")))[0]
	// A rule for a resource that does not exist shows when the server has seen both objects.
	marker := map[string]any{"apiGroups": []any{""}, "resources": []any{name}, "verbs": []any{"get"}}
	c.ApplyObject(t, role.With(append(role.List("rules"), marker), "rules"))
	c.Apply(t, fmt.Sprintf(header+"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %[2]s}\nsubjects: [{kind: User, name: %[5]q}]",
		kind+"Binding", name, namespace, kind, user))
	review := Objects(t, fmt.Sprintf("apiVersion: authorization.k8s.io/v1\nkind: SubjectAccessReview\n"+
		"spec: {user: %q, resourceAttributes: {verb: get, resource: %s, namespace: %q}}", user, name, namespace))[0]
	Eventually(t, func() error {
		if !c.Create(t, review).Bool("status", "allowed") {
			return fmt.Errorf("%s does not have the rules yet", user)
		}
		return nil
	})
}
