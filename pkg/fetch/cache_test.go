package fetch_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"net/http"
	"testing"

	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/manifest"
)

// olderCache writes a cache in the first format, with one artifact whose revision is "older".
func olderCache(t *testing.T, protocol, url, chart, pin, versions, ref, layer string) string {
	t.Helper()
	var entry bytes.Buffer
	archive, dir := zip.NewWriter(&entry), t.TempDir()
	if err := errors.Join(archive.SetComment("older\n"), archive.Close()); err != nil {
		t.Fatal(err)
	}
	if err := store.Below(dir, "sources").Put(manifest.Sum("artifact 1", protocol, url, chart, pin, versions, "", ref, layer), entry.Bytes()); err != nil {
		t.Fatal(err)
	}
	return dir
}

// cachedRevision is what a run without --fetch gets.
func cachedRevision(dir string, request fetch.Request) string {
	artifact, err := (&fetch.Cache{Dir: dir}).Get(request)
	if err != nil {
		return err.Error()
	}
	return artifact.Revision
}

func TestOlderCachesOpen(t *testing.T) {
	const url, oci, layer = "http://127.0.0.1:1/a/b", "oci://127.0.0.1:1", string(testenv.ChartLayer)
	git := func(spec string) fetch.Request { return source(t, "GitRepository", "url: '"+url+"', "+spec) }
	base, _ := fetch.Base(url + "//deploy?ref=v1")
	for request, dir := range map[fetch.Request]string{
		fetch.Chart(url, "web", "1.x", false):            olderCache(t, "helm", url, "web", "", "1.x", "", ""),
		fetch.Chart(oci, "web", "v1.0.0+1", false):       olderCache(t, "oci", oci+"/web", "", "", "", "v1.0.0_1", layer),
		fetch.Chart(oci, "web", "2026.01.2", false):      olderCache(t, "oci", oci+"/web", "", "", "2026.01.2", "", layer),
		source(t, "OCIRepository", "url: '"+oci+"/web'"): olderCache(t, "oci", oci+"/web", "", "", "", "latest", ""),
		git("ref: {commit: abc}"):                        olderCache(t, "git", url, "", "abc", "", "refs/heads/master", ""),
		git("ref: {commit: abc, tag: v1}"):               olderCache(t, "git", url, "", "abc", "", "refs/tags/v1", ""),
		base:                                             olderCache(t, "git", url, "", "", "", "v1", ""),
	} {
		if got := cachedRevision(dir, request); got != "older" {
			t.Errorf("%s: got %s", request, got)
		}
	}
	if got := cachedRevision(olderCache(t, "git", url, "", "", "", "refs/heads/master", ""), git("recurseSubmodules: true")); got == "older" {
		t.Error("an artifact without submodules stands for one with them")
	}
}

func TestFetchJudgesAnOlderCacheAgain(t *testing.T) {
	remote := testenv.NewRemote(t)
	remote.Chart(t, webChart("1.0.0"))
	remote.Serve(t, testenv.Files{"linked/index.yaml": "{apiVersion: v1, entries: {web: [{name: web, version: 1.0.0, urls: ['" + remote.OCI + "/charts/web:1.0.0']}]}}"})
	remote.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/private/index.yaml" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	for _, c := range []struct {
		folder, version string
		fails           bool
		after           string
	}{
		{"", "1.0.0", false, "1.0.0"},
		{"/linked", "1.0.0", true, fetch.ErrNotCached.Error()},
		{"", "2.x", true, fetch.ErrNotCached.Error()},
		{"/private", "1.0.0", false, "older"},
		{"/private", "1.x", true, "older"},
	} {
		dir, request := olderCache(t, "helm", remote.URL+c.folder, "web", "", c.version, "", ""), fetch.Chart(remote.URL+c.folder, "web", c.version, false)
		_, err := get(t, &fetch.Cache{Dir: dir, Renew: fetch.RenewMoving}, request)
		if got := cachedRevision(dir, request); got != c.after || (err != nil) != c.fails {
			t.Errorf("%+v: fetching gives %v, and then the cache gives %s", c, err, got)
		}
	}
}

func TestBaseHasItsSubmodulesUnlessItSaysOtherwise(t *testing.T) {
	remote, cache := testenv.NewRemote(t), &fetch.Cache{Dir: t.TempDir()}
	remote.Submodule(t, "outer", "part", "../inner", remote.Commit(t, "inner", testenv.Files{"file": "inner"}))
	remote.Commit(t, "outer", testenv.Files{"file": "outer"})
	with, _ := fetch.Base(remote.URL + "/git/outer?ref=main")
	if got := read(t, cache, with, "part/file"); got != "inner" {
		t.Errorf("got %s", got)
	}
	remote.Submodule(t, "outer", "part", "../gone", remote.Git(t, "inner", "rev-parse", "HEAD"))
	remote.Commit(t, "outer", nil, "v1")
	broken, _ := fetch.Base(remote.URL + "/git/outer?ref=v1")
	if _, err := get(t, cache, broken); err == nil {
		t.Error("a submodule that cannot be fetched was left out")
	}
	without, _ := fetch.Base(remote.URL + "/git/outer?ref=v1&submodules=false")
	read(t, cache, without, "file")
}
