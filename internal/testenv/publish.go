package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/keelson/keelson/pkg/manifest"
)

// Files maps slash-separated names to their content.
type Files map[string]string

// ReadFiles reads all files below a folder, but for .git.
func ReadFiles(t testing.TB, dir string) Files {
	t.Helper()
	files, fsys := Files{}, os.DirFS(dir)
	must(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Type().IsRegular():
			data, err := fs.ReadFile(fsys, name)
			files[name] = string(data)
			return err
		}
		return nil
	}))
	return files
}

// Archive packs the files as a .tar.gz, below the given folder.
func (f Files) Archive(t testing.TB, folder string) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(t, packed.WriteHeader(&tar.Header{Name: path.Join(folder, name), Mode: 0o644, Size: int64(len(f[name]))}))
		_, err := packed.Write([]byte(f[name]))
		must(t, err)
	}
	must(t, packed.Close())
	must(t, zipped.Close())
	return archive.Bytes()
}

// Publish makes the files a new revision of a GitRepository, which it creates if
// need be, and returns the revision. It stands in for source-controller, so no
// ignore rule applies. Kustomizations on that source start to reconcile at once.
func (l *Lab) Publish(t testing.TB, namespace, name string, files Files) string {
	t.Helper()
	revision := fmt.Sprintf("main@sha1:%040x", serial.Add(1))
	l.publish(t, sourceRef("GitRepository", namespace, name), "url: http://127.0.0.1/unused", revision, files.Archive(t, "."))
	return revision
}

// PublishChart is like [Lab.Publish] for a HelmChart, which a HelmRelease names
// in chartRef or has made from spec.chart. The files start at Chart.yaml. As in
// a real cluster, a release is upgraded only when the chart's version changes.
func (l *Lab) PublishChart(t testing.TB, namespace, name string, files Files) {
	t.Helper()
	chart := Objects(t, files["Chart.yaml"])[0]
	l.publish(t, sourceRef("HelmChart", namespace, name), "chart: unused, sourceRef: {kind: HelmRepository, name: unused}",
		chart.Text("version"), files.Archive(t, chart.Text("name")))
}

func sourceRef(kind, namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: kind, Namespace: namespace, Name: name}
}

func (l *Lab) publish(t testing.TB, ref manifest.Ref, spec, revision string, archive []byte) {
	t.Helper()
	file := unique("artifact") + ".tar.gz"
	must(t, os.WriteFile(l.servers.file("artifacts/"+file), archive, 0o600))
	source := l.Get(t, ref)
	if source == nil {
		source = l.Apply(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %q}, spec: {interval: 1h, %s}}",
			ref.APIVersion, ref.Kind, ref.Namespace, ref.Name, spec))[0]
	}
	generation, now := source.Get("metadata", "generation"), time.Now().UTC().Format(time.RFC3339)
	l.Patch(t, ref, manifest.Object{"status": map[string]any{
		"observedGeneration": generation,
		"conditions": []any{map[string]any{
			"type": "Ready", "status": "True", "reason": "Succeeded", "message": "published by a test",
			"observedGeneration": generation, "lastTransitionTime": now,
		}},
		"artifact": map[string]any{
			"url": l.artifacts.URL + "/" + file, "path": file, "revision": revision,
			"digest": fmt.Sprintf("sha256:%x", sha256.Sum256(archive)), "lastUpdateTime": now,
		},
	}}, "status")
}
