package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"helm.sh/helm/v4/pkg/helmpath"
	kubetransport "k8s.io/client-go/transport"

	"github.com/keelson/keelson/pkg/manifest"
)

// repository is an entry of the file that "helm repo add" writes.
type repository = manifest.Document

func readHelmConfig(variable string, name ...string) (file string, data []byte, err error) {
	file = cmp.Or(os.Getenv(variable), helmpath.ConfigPath(name...))
	if data, err = os.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return file, data, err
}

func readRepositories() ([]repository, error) {
	file, data, err := readHelmConfig("HELM_REPOSITORY_CONFIG", "repositories.yaml")
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Parse(file, data)
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	return docs[0].Field("repositories").Items(), nil
}

// transportFor applies the password and certificates that Helm has for a repository.
func (c *client) transportFor(base *url.URL) (http.RoundTripper, error) {
	repositories, err := c.repositories()
	if err != nil {
		return nil, err
	}
	for _, entry := range repositories {
		text := func(key string) string { return entry.Field(key).Text() }
		if strings.TrimRight(text("url"), "/") != base.String() {
			continue
		}
		transport := c.transport.Clone()
		if transport.TLSClientConfig, err = kubetransport.TLSConfigFor(&kubetransport.Config{TLS: kubetransport.TLSConfig{
			CAFile: text("caFile"), CertFile: text("certFile"), KeyFile: text("keyFile"), Insecure: text("insecure_skip_tls_verify") == "true",
		}}); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Position(), err)
		}
		transport.DisableKeepAlives = true // nothing would close its idle connections
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			// An index or a redirect may lead to another host, which must not get the password.
			sameHost := request.URL.Scheme == base.Scheme && request.URL.Host == base.Host
			if text("username") != "" && (sameHost || text("pass_credentials_all") == "true") {
				request = request.Clone(request.Context())
				request.SetBasicAuth(text("username"), text("password"))
			}
			return transport.RoundTrip(request)
		}), nil
	}
	return c.transport, nil
}

// helmKeychain has what "helm registry login" stored.
type helmKeychain struct{}

func (helmKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	file, data, err := readHelmConfig("HELM_REGISTRY_CONFIG", "registry", "config.json")
	if err != nil || len(data) == 0 {
		return authn.Anonymous, err
	}
	config, err := dockerconfig.LoadFromReader(strings.NewReader(string(data)))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a list of registry logins", file)
	}
	host := target.RegistryStr()
	if host == name.DefaultRegistry {
		host = authn.DefaultAuthKey
	}
	login, err := config.GetAuthConfig(host)
	if err != nil || login.Password == "" && login.IdentityToken == "" {
		return authn.Anonymous, err
	}
	return authn.FromConfig(authn.AuthConfig{Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken}), nil
}
