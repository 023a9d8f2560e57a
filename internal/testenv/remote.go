package testenv

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Remote is a server on loopback with a Helm repository at its top, an OCI
// registry, and Git repositories below /git.
type Remote struct {
	// URL is http://127.0.0.1:PORT, and OCI is the same with the scheme oci.
	URL, OCI string

	dir       string
	commits   atomic.Int64
	mu        sync.Mutex
	index     map[string][]any
	requests  int
	intercept Interceptor
}

// Interceptor stands before a [Remote], and may pass a request on to it.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// NewRemote starts an empty server for the length of a test.
func NewRemote(t testing.TB) *Remote {
	t.Helper()
	git, err := exec.LookPath("git")
	must(t, err)
	r := &Remote{dir: t.TempDir(), index: map[string][]any{}}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(r.dir)))
	mux.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	mux.Handle("/git/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1"}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		intercept := r.intercept
		r.requests++
		r.mu.Unlock()
		if intercept == nil {
			mux.ServeHTTP(w, request)
		} else {
			intercept(w, request, mux)
		}
	}))
	t.Cleanup(server.Close)
	r.URL, r.OCI = server.URL, "oci://"+server.Listener.Addr().String()
	return r
}

// Intercept replaces the interceptor, which may be nil.
func (r *Remote) Intercept(intercept Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// Requests counts the requests so far.
func (r *Remote) Requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

// Write puts the files below a folder.
func (f Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range f {
		file := filepath.Join(dir, filepath.FromSlash(name))
		must(t, os.MkdirAll(filepath.Dir(file), 0o750))
		must(t, os.WriteFile(file, []byte(content), 0o600))
	}
}

// Serve adds plain files.
func (r *Remote) Serve(t testing.TB, files Files) {
	t.Helper()
	files.Write(t, r.dir)
}

// Chart adds a chart to the Helm repository, and to the registry as charts/NAME.
// It returns the digest that it has there.
func (r *Remote) Chart(t testing.TB, files Files) string {
	t.Helper()
	chart := Objects(t, files["Chart.yaml"])[0]
	return r.ChartArchive(t, chart.Text("name"), chart.Text("version"), files.Archive(t, chart.Text("name")))
}

// ChartArchive is like [Remote.Chart], for a packed chart or for any other bytes.
func (r *Remote) ChartArchive(t testing.TB, chart, version string, archive []byte) string {
	t.Helper()
	file := chart + "-" + version + ".tgz"
	r.index[chart] = append(r.index[chart], map[string]any{
		"apiVersion": "v2", "name": chart, "version": version, "urls": []string{file}, "digest": fmt.Sprintf("%x", sha256.Sum256(archive)),
	})
	index, err := json.Marshal(map[string]any{"apiVersion": "v1", "entries": r.index})
	must(t, err)
	r.Serve(t, Files{file: string(archive), "index.yaml": string(index)})
	return r.Push(t, "charts/"+chart+":"+strings.ReplaceAll(version, "+", "_"), archive, ChartConfig, ChartLayer)
}

// Artifact pushes files as "flux push artifact" does, to a reference such as apps:latest, and returns the digest.
func (r *Remote) Artifact(t testing.TB, reference string, files Files) string {
	t.Helper()
	return r.Push(t, reference, files.Archive(t, "."), "application/vnd.cncf.flux.config.v1+json", "application/vnd.cncf.flux.content.v1.tar+gzip")
}

// The media types of a chart in a registry.
const (
	ChartConfig types.MediaType = "application/vnd.cncf.helm.config.v1+json"
	ChartLayer  types.MediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// Push adds an artifact of one layer to the registry, and returns its digest.
func (r *Remote) Push(t testing.TB, reference string, archive []byte, config, layer types.MediaType) string {
	t.Helper()
	image, err := mutate.AppendLayers(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), config), static.NewLayer(archive, layer))
	must(t, err)
	tag, err := name.NewTag(strings.TrimPrefix(r.OCI, "oci://") + "/" + reference)
	must(t, err)
	must(t, remote.Write(tag, image))
	digest, err := image.Digest()
	must(t, err)
	return digest.String()
}

// Commit adds files to the present branch of the repository /git/NAME, which is main
// at first. It tags the commit, and returns its name. Each commit is a second newer than the last.
func (r *Remote) Commit(t testing.TB, repository string, files Files, tags ...string) string {
	t.Helper()
	files.Write(t, filepath.Join(r.dir, "git", repository))
	r.Git(t, repository, "init", "--quiet", "--initial-branch=main")
	r.Git(t, repository, "add", "--all")
	r.commits.Add(1)
	r.Git(t, repository, "commit", "--quiet", "--message=Change files")
	for _, tag := range tags {
		r.Git(t, repository, "tag", "--annotate", "--message="+tag, tag)
	}
	return r.Git(t, repository, "rev-parse", "HEAD")
}

// Git runs git in the repository /git/NAME, and returns its output.
func (r *Remote) Git(t testing.TB, repository string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = filepath.Join(r.dir, "git", repository)
	cmd.Env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", fmt.Sprintf("GIT_COMMITTER_DATE=%d +0000", 1_700_000_000+r.commits.Load())}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Submodule makes a folder of a repository a link to a commit at a URL, from the next [Remote.Commit] on.
func (r *Remote) Submodule(t testing.TB, repository, folder, url, commit string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(r.dir, "git", repository, folder), 0o750))
	r.Git(t, repository, "init", "--quiet", "--initial-branch=main")
	r.Git(t, repository, "config", "--file=.gitmodules", "submodule."+folder+".path", folder)
	r.Git(t, repository, "config", "--file=.gitmodules", "submodule."+folder+".url", url)
	r.Git(t, repository, "update-index", "--add", "--cacheinfo", "160000,"+commit+","+folder)
}
