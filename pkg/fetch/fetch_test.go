package fetch_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/manifest"
)

// TestMain keeps the user's own credentials and Git settings out of the tests.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "keelson-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DOCKER_CONFIG", "HELM_CONFIG_HOME"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

func webChart(version string) testenv.Files {
	return testenv.Files{"Chart.yaml": "{apiVersion: v2, name: web, version: " + version + "}"}
}

func source(t *testing.T, kind, spec string) fetch.Request {
	t.Helper()
	request, err := fetch.Source(testenv.Objects(t, "{kind: "+kind+", spec: {"+spec+"}}")[0])
	if err != nil {
		t.Fatal(err)
	}
	return request
}

// get does what a run with --fetch does.
func get(t *testing.T, cache *fetch.Cache, request fetch.Request) (*fetch.Artifact, error) {
	t.Helper()
	_, _ = cache.Get(request)
	if _, err := cache.Fill(t.Context(), func(fetch.Download, int, int) {}); err != nil {
		t.Error(err)
	}
	return cache.Get(request)
}

func read(t *testing.T, cache *fetch.Cache, request fetch.Request, name string) string {
	t.Helper()
	artifact, err := get(t, cache, request)
	if err != nil {
		t.Fatalf("%s: %v", request, err)
	}
	content, err := artifact.Tree.Read(filepath.ToSlash(filepath.Join(artifact.Path, name)))
	if err != nil {
		t.Fatalf("%s: %v", request, err)
	}
	return string(content.Data)
}

func entries(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	return files
}

func TestIndexMayBeLargerThanAManifest(t *testing.T) {
	remote := testenv.NewRemote(t)
	remote.Chart(t, webChart("1.0.0"))
	remote.Serve(t, testenv.Files{"index.yaml": "apiVersion: v1\nentries:\n  web: [{name: web, version: 1.0.0, urls: [web-1.0.0.tgz]}]\n  other:\n  - keywords:\n" +
		strings.Repeat("    - a\n", manifest.MaxEntries)})
	read(t, &fetch.Cache{Dir: t.TempDir()}, fetch.Chart(remote.URL, "web", "*", false), "web/Chart.yaml")
}

func TestChartVersions(t *testing.T) {
	remote := testenv.NewRemote(t)
	for _, version := range []string{"1.2.0", "1.10.0", "1.9.0+build.1", "2.0.0", "3.0.0-rc.1"} {
		remote.Chart(t, webChart(version))
	}
	for _, repository := range []string{remote.URL, remote.URL + "/", remote.OCI + "/charts"} {
		cache := &fetch.Cache{Dir: t.TempDir()}
		for asked, want := range map[string]string{"": "2.0.0", "1.x": "1.10.0", "1.2.0": "1.2.0", "1.9.0+build.1": "1.9.0+build.1", ">=0.0.0-0": "3.0.0-rc.1"} {
			if got := read(t, cache, fetch.Chart(repository, "web", asked, true), "web/Chart.yaml"); got != webChart(want)["Chart.yaml"] {
				t.Errorf("%s %q: got %s", repository, asked, got)
			}
		}
		for _, request := range []fetch.Request{fetch.Chart(repository, "web", "4.x", true), fetch.Chart(repository, "wab", "1.2.0", true)} {
			if _, err := get(t, cache, request); err == nil || !strings.Contains(err.Error(), "no") {
				t.Errorf("%s: got %v", request, err)
			}
		}
	}
}

func TestSourceReferences(t *testing.T) {
	remote := testenv.NewRemote(t)
	first := remote.Commit(t, "apps", testenv.Files{"file": "1", ".gitattributes": "file export-ignore"}, "v1.0.0")
	remote.Commit(t, "apps", testenv.Files{"file": "2"}, "v1.1.0")
	remote.Commit(t, "apps", testenv.Files{"file": "3"})
	digest := remote.Artifact(t, "apps:1.0.0", testenv.Files{"file": "1"})
	remote.Artifact(t, "apps:1.1.0", testenv.Files{"file": "2"})
	remote.Artifact(t, "apps:latest", testenv.Files{"file": "3"})
	cache := &fetch.Cache{Dir: t.TempDir()}
	for _, c := range []struct{ kind, ref, want string }{
		{"GitRepository", "branch: main", "3"},
		{"GitRepository", "branch: main, tag: v1.0.0", "1"},
		{"GitRepository", "tag: v1.0.0, semver: 1.x", "1"},
		{"GitRepository", "branch: main, semver: 1.x", "2"},
		{"GitRepository", "semver: 1.x, name: refs/heads/main", "3"},
		{"GitRepository", "branch: main, commit: '" + first + "'", "1"},
		{"GitRepository", "commit: '" + first + "'", "1"},
		{"OCIRepository", "", "3"},
		{"OCIRepository", "tag: 1.0.0", "1"},
		{"OCIRepository", "tag: 1.0.0, semver: '*'", "2"},
		{"OCIRepository", `semver: '*', semverFilter: '^1\.0'`, "1"},
		{"OCIRepository", "semver: '*', digest: '" + digest + "'", "1"},
	} {
		url := map[string]string{"GitRepository": remote.URL + "/git/apps", "OCIRepository": remote.OCI + "/apps"}[c.kind]
		if got := read(t, cache, source(t, c.kind, "url: '"+url+"', ref: {"+c.ref+"}"), "file"); got != c.want {
			t.Errorf("%s {%s}: got %s, want %s", c.kind, c.ref, got, c.want)
		}
	}
}

func TestGitURLsCannotNameLocalFolders(t *testing.T) {
	dir := t.TempDir()
	for _, url := range []string{dir, "file://" + dir} {
		if _, err := get(t, &fetch.Cache{Dir: t.TempDir()}, source(t, "GitRepository", "url: '"+url+"'")); err == nil || !strings.Contains(err.Error(), "not allowed") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestBaseSpellings(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/org/repo//deploy/base?ref=v1":    "https://example.com/org/repo v1 | deploy/base",
		"https://example.com/org/repo/deploy?version=v1":      "https://example.com/org/repo v1 | deploy",
		"https://example.com/a/b/repo.git/deploy":             "https://example.com/a/b/repo.git HEAD | deploy",
		"git::https://me:token@example.com/org/repo":          "https://example.com/org/repo HEAD | .",
		"https://example.com/org/project/_git/repo/deploy":    "https://example.com/org/project/_git/repo HEAD | deploy",
		"github.com/org/repo/deploy?ref=main":                 "https://github.com/org/repo main | deploy",
		"git@example.com:org/repo.git//deploy?ref=v1":         "git@example.com:org/repo.git v1 | deploy",
		"ssh://git@example.com:2222/org/repo//deploy":         "ssh://git@example.com:2222/org/repo HEAD | deploy",
		"https://example.com/releases/v1/install.yaml?key=no": "https://example.com/releases/v1/install.yaml | ",
	} {
		if request, folder := fetch.Base(address); request.String()+" | "+folder != want {
			t.Errorf("%s: got %s | %s, want %s", address, request, folder, want)
		}
	}
}

func TestBaseThatMayBeAFileOrAFolder(t *testing.T) {
	remote, cache := testenv.NewRemote(t), &fetch.Cache{Dir: t.TempDir()}
	remote.Serve(t, testenv.Files{"releases/v1/install": "a file"})
	remote.Commit(t, "apps", testenv.Files{"deploy/file": "in a folder"})
	remote.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/git/apps/deploy" {
			_, _ = w.Write([]byte("<html>a page about the folder</html>"))
		} else {
			next.ServeHTTP(w, r)
		}
	})
	file, _ := fetch.Base(remote.URL + "/releases/v1/install")
	folder, _ := fetch.Base(remote.URL + "/git/apps/deploy")
	if got := read(t, cache, file, "") + ", " + read(t, cache, folder, "file"); got != "a file, in a folder" {
		t.Errorf("got %s", got)
	}
}

func TestRenewal(t *testing.T) {
	remote, dir := testenv.NewRemote(t), t.TempDir()
	remote.Chart(t, webChart("1.0.0"))
	exact, ranged := fetch.Chart(remote.URL, "web", "1.0.0", false), fetch.Chart(remote.URL, "web", "1.x", false)
	for _, request := range []fetch.Request{exact, ranged} {
		read(t, &fetch.Cache{Dir: dir}, request, "web/Chart.yaml")
	}
	remote.Chart(t, webChart("1.1.0"))
	for _, c := range []struct {
		renew    fetch.Renewal
		request  fetch.Request
		revision string
		asks     bool
	}{
		{fetch.RenewNothing, ranged, "1.0.0", false},
		{fetch.RenewMoving, exact, "1.0.0", false},
		{fetch.RenewMoving, ranged, "1.1.0", true},
		{fetch.RenewNothing, ranged, "1.1.0", false},
		{fetch.RenewAll, exact, "1.0.0", true},
	} {
		before := remote.Requests()
		artifact, err := get(t, &fetch.Cache{Dir: dir, Renew: c.renew}, c.request)
		if err != nil || artifact.Revision != c.revision || remote.Requests() > before != c.asks {
			t.Errorf("%+v: got %+v, %v after %d requests", c, artifact, err, remote.Requests()-before)
		}
	}
}

func status(code int) testenv.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(code) }
}

// rewrite changes the body of an archive, and leaves its stated length as it was.
func rewrite(change func([]byte) []byte) testenv.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		body := answer.Body.Bytes()
		if bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
			body = change(body)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body)
	}
}

func TestFaultsLeaveTheCacheSound(t *testing.T) {
	for name, c := range map[string]struct {
		fault    testenv.Interceptor
		want     string
		protocol []string
	}{
		"401":       {status(http.StatusUnauthorized), "access was denied", []string{"http", "oci", "git"}},
		"429":       {status(http.StatusTooManyRequests), "429", []string{"http", "oci", "git"}},
		"503":       {status(http.StatusServiceUnavailable), "tried 3 times", []string{"http", "oci", "git"}},
		"silence":   {func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { waitAWhile(r) }, "no complete answer within", []string{"http", "oci", "git"}},
		"truncated": {rewrite(func(b []byte) []byte { return b[:len(b)/2] }), "broke off", []string{"http", "oci"}},
		"corrupt":   {rewrite(func(b []byte) []byte { b[len(b)-5] ^= 1; return b }), "tried 3 times", []string{"http", "oci"}},
	} {
		for _, protocol := range c.protocol {
			t.Run(name+" "+protocol, func(t *testing.T) {
				t.Parallel()
				remote, dir := testenv.NewRemote(t), t.TempDir()
				remote.Chart(t, webChart("1.0.0"))
				remote.Commit(t, "web", testenv.Files{"web/Chart.yaml": "in Git"})
				request := map[string]fetch.Request{
					"http": fetch.Chart(remote.URL, "web", "1.0.0", false),
					"oci":  fetch.Chart(remote.OCI+"/charts", "web", "1.0.0", true),
					"git":  source(t, "GitRepository", "url: '"+remote.URL+"/git/web', ref: {branch: main}"),
				}[protocol]
				remote.Intercept(c.fault)
				cache := &fetch.Cache{Dir: dir}
				if name == "silence" {
					cache.Timeout = 100 * time.Millisecond
				}
				if _, err := get(t, cache, request); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
				if left := entries(dir); len(left) > 0 {
					t.Errorf("the cache holds %v", left)
				}
				remote.Intercept(nil)
				read(t, &fetch.Cache{Dir: dir}, request, "web/Chart.yaml")
			})
		}
	}
}

func waitAWhile(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-time.After(2 * time.Second):
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	remote := testenv.NewRemote(t)
	remote.Chart(t, webChart("1.0.0"))
	for _, repository := range []string{remote.URL, remote.OCI + "/charts"} {
		var refused atomic.Bool
		remote.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if refused.Swap(true) {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		read(t, &fetch.Cache{Dir: t.TempDir()}, fetch.Chart(repository, "web", "1.0.0", true), "web/Chart.yaml")
	}
}

func TestCancellingFillKeepsNoFailure(t *testing.T) {
	remote, cache := testenv.NewRemote(t), &fetch.Cache{Dir: t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	remote.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { cancel(); waitAWhile(r) })
	request := fetch.Chart(remote.URL, "web", "1.0.0", false)
	_, _ = cache.Get(request)
	if _, err := cache.Fill(ctx, func(d fetch.Download, _, _ int) { t.Errorf("reported %v", d) }); !errors.Is(err, context.Canceled) {
		t.Errorf("Fill: %v", err)
	}
	if _, err := cache.Get(request); !errors.Is(err, fetch.ErrNotCached) {
		t.Errorf("Get: %v", err)
	}
}

func archive(t *testing.T, headers ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipped)
	for _, header := range headers {
		if err := writer.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	_ = writer.Close() // it fails for a file whose stated size was never written
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestBadArchives(t *testing.T) {
	whole := webChart("1.0.0").Archive(t, "web")
	for want, data := range map[string][]byte{
		`"../up", which is outside`:  archive(t, tar.Header{Name: "../up"}),
		`"/top", which is outside`:   archive(t, tar.Header{Name: "/top"}),
		"more than 512 MiB":          archive(t, tar.Header{Name: "large", Size: fetch.MaxUnpackedBytes + 1}),
		"is not a .tar.gz":           []byte("<html>Sign in to this network</html>"),
		"is damaged: unexpected EOF": whole[:len(whole)-4],
	} {
		remote, dir := testenv.NewRemote(t), t.TempDir()
		remote.ChartArchive(t, "web", "1.0.0", data)
		if _, err := get(t, &fetch.Cache{Dir: dir}, fetch.Chart(remote.URL, "web", "1.0.0", false)); err == nil || !strings.Contains(err.Error(), want) || entries(dir) != nil {
			t.Errorf("got %v, want %q; the cache holds %v", err, want, entries(dir))
		}
	}
}

func TestLinksInArchivesVanish(t *testing.T) {
	remote := testenv.NewRemote(t)
	remote.ChartArchive(t, "web", "1.0.0", archive(t, tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "../up"}, tar.Header{Name: "file"}))
	artifact, err := get(t, &fetch.Cache{Dir: t.TempDir()}, fetch.Chart(remote.URL, "web", "1.0.0", false))
	if err != nil {
		t.Fatal(err)
	}
	if listed, err := artifact.Tree.List("."); err != nil || len(listed) != 1 || listed[0].Name != "file" {
		t.Errorf("got %v, %v", listed, err)
	}
}

func TestConcurrentRunsAndDamagedEntries(t *testing.T) {
	remote, dir := testenv.NewRemote(t), t.TempDir()
	remote.Chart(t, webChart("1.0.0"))
	request := fetch.Chart(remote.URL, "web", "1.0.0", false)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if _, err := get(t, &fetch.Cache{Dir: dir}, request); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if len(entries(dir)) != 1 {
		t.Fatalf("the cache holds %v", entries(dir))
	}
	if err := os.Truncate(entries(dir)[0], 100); err != nil {
		t.Fatal(err)
	}
	if _, err := (&fetch.Cache{Dir: dir}).Get(request); !errors.Is(err, fetch.ErrNotCached) {
		t.Errorf("a damaged entry gives %v", err)
	}
	read(t, &fetch.Cache{Dir: dir}, request, "web/Chart.yaml")
	if _, err := (&fetch.Cache{Dir: dir}).Get(request); err != nil {
		t.Errorf("the entry was not replaced: %v", err)
	}
}

func requirePassword(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if user, password, _ := r.BasicAuth(); user != "me" || password != "open" {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	next.ServeHTTP(w, r)
}

func TestUsualCredentials(t *testing.T) {
	remote := testenv.NewRemote(t)
	remote.Chart(t, webChart("1.0.0"))
	remote.Commit(t, "web", testenv.Files{"web/Chart.yaml": "in Git"})
	remote.Intercept(requirePassword)
	logins := `{"auths": {"` + strings.TrimPrefix(remote.OCI, "oci://") + `": {"auth": "bWU6b3Blbg=="}}}`
	oci := fetch.Chart(remote.OCI+"/charts", "web", "1.0.0", true)
	for _, c := range []struct {
		file, content string
		request       fetch.Request
	}{
		{"repositories.yaml", "repositories: [{name: web, url: '" + remote.URL + "/', username: me, password: open}]", fetch.Chart(remote.URL, "web", "1.0.0", false)},
		{"registry/config.json", logins, oci},
		{"config.json", logins, oci},
		{".netrc", "machine 127.0.0.1 login me password open", source(t, "GitRepository", "url: '"+remote.URL+"/git/web', ref: {branch: main}")},
	} {
		t.Run(c.file, func(t *testing.T) {
			home := t.TempDir()
			for _, name := range []string{"HOME", "DOCKER_CONFIG", "HELM_CONFIG_HOME"} {
				t.Setenv(name, home)
			}
			if _, err := get(t, &fetch.Cache{Dir: t.TempDir()}, c.request); !errors.Is(err, fetch.ErrDenied) {
				t.Errorf("without the file: %v", err)
			}
			testenv.Files{c.file: c.content}.Write(t, home)
			read(t, &fetch.Cache{Dir: t.TempDir()}, c.request, "web/Chart.yaml")
		})
	}
}

func TestPasswordStaysWithItsRepository(t *testing.T) {
	index, mirror, home := testenv.NewRemote(t), testenv.NewRemote(t), t.TempDir()
	mirror.Chart(t, webChart("1.0.0"))
	index.Serve(t, testenv.Files{"index.yaml": "apiVersion: v1\nentries: {web: [{name: web, version: 1.0.0, urls: ['" + mirror.URL + "/web-1.0.0.tgz']}]}"})
	index.Intercept(requirePassword)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the mirror got the password")
		}
		next.ServeHTTP(w, r)
	})
	t.Setenv("HELM_CONFIG_HOME", home)
	testenv.Files{"repositories.yaml": "repositories: [{url: '" + index.URL + "', username: me, password: open}]"}.Write(t, home)
	read(t, &fetch.Cache{Dir: t.TempDir()}, fetch.Chart(index.URL, "web", "1.0.0", false), "web/Chart.yaml")
}
