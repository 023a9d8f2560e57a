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
	return r.push(t, "charts/"+chart+":"+strings.ReplaceAll(version, "+", "_"), archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")
}

// Artifact pushes files as "flux push artifact" does, to a reference such as apps:latest, and returns the digest.
func (r *Remote) Artifact(t testing.TB, reference string, files Files) string {
	t.Helper()
	return r.push(t, reference, files.Archive(t, "."), "application/vnd.cncf.flux.content.v1.tar+gzip")
}

func (r *Remote) push(t testing.TB, reference string, archive []byte, mediaType types.MediaType) string {
	t.Helper()
	image, err := mutate.AppendLayers(mutate.MediaType(empty.Image, types.OCIManifestSchema1), static.NewLayer(archive, mediaType))
	must(t, err)
	tag, err := name.NewTag(strings.TrimPrefix(r.OCI, "oci://") + "/" + reference)
	must(t, err)
	must(t, remote.Write(tag, image))
	digest, err := image.Digest()
	must(t, err)
	return digest.String()
}

// Commit adds files to the branch main of the repository /git/NAME, tags the commit, and returns its name.
func (r *Remote) Commit(t testing.TB, repository string, files Files, tags ...string) string {
	t.Helper()
	dir := filepath.Join(r.dir, "git", repository)
	files.Write(t, dir)
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %q: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	git("init", "--quiet", "--initial-branch=main")
	git("add", "--all")
	git("commit", "--quiet", "--message=Change files")
	for _, tag := range tags {
		git("tag", "--annotate", "--message="+tag, tag)
	}
	return git("rev-parse", "HEAD")
}
