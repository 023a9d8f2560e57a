package testenv

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

// WriteServingPair writes a new tls.crt and tls.key for 127.0.0.1 into a folder, and returns their paths.
func (c *Cluster) WriteServingPair(t testing.TB, dir, name string) (certFile, keyFile string) {
	t.Helper()
	cert, err := c.authority.issue(name)
	must(t, err)
	certFile, keyFile = filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	must(t, os.WriteFile(certFile, cert, 0o600))
	must(t, os.WriteFile(keyFile, c.authority.keyPEM, 0o600))
	return certFile, keyFile
}

// Transport trusts the certificates of [Cluster.WriteServingPair].
func (c *Cluster) Transport() *http.Transport {
	roots := x509.NewCertPool()
	roots.AddCert(c.authority.cert)
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
}

// WebhookUser applies the shipped RBAC, below the folder deploy/webhook, and
// returns a client for the webhook's service account.
func (c *Cluster) WebhookUser(t testing.TB, shipped string) *Client {
	t.Helper()
	files := ReadFiles(t, shipped)
	c.Apply(t, files["base/namespace.yaml"]+"---\n"+files["base/rbac.yaml"])
	const user = "system:serviceaccount:keelson-system:keelson-webhook"
	review := Objects(t, "{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview,"+
		" spec: {user: '"+user+"', resourceAttributes: {verb: get, group: apps, resource: deployments}}}")[0]
	Eventually(t, func() error {
		if !c.Create(t, review).Bool("status", "allowed") {
			return fmt.Errorf("%s does not have its role yet", user)
		}
		return nil
	})
	return c.User(t, user)
}

// RegisterWebhook applies the shipped registration until the test ends. It differs
// in two ways: it calls an address in place of the Service, and covers one namespace.
func (c *Cluster) RegisterWebhook(t testing.TB, shipped, address, namespace string) {
	t.Helper()
	registration := Objects(t, ReadFiles(t, shipped)["base/registration.yaml"])[0].With(unique("webhook"), "metadata", "name")
	hook := registration.Maps("webhooks")[0]
	hook = hook.With(map[string]any{
		"url":      "https://" + address + hook.Text("clientConfig", "service", "path"),
		"caBundle": base64.StdEncoding.EncodeToString(c.authority.certPEM),
	}, "clientConfig").With(namespace, "namespaceSelector", "matchLabels", "kubernetes.io/metadata.name")
	// A selector of namespaces lets all cluster-wide objects through.
	hook = hook.With([]any{map[string]any(hook.Maps("rules")[0].With("Namespaced", "scope"))}, "rules")
	c.ApplyObject(t, registration.With([]any{map[string]any(hook)}, "webhooks"))
	t.Cleanup(func() { c.Delete(t, registration.Ref()) })
}

// ServeKind installs a CRD that takes any fields, status included, with a scale subresource at spec.size.
func (c *Cluster) ServeKind(t testing.TB, apiVersion, kind, plural string) {
	t.Helper()
	group, version := manifest.SplitAPIVersion(apiVersion)
	c.Apply(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]s, kind: %[3]s}
  versions:
    - name: %[4]s
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
`, plural, group, kind, version))
}
