//go:build unix

package bench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

// BenchmarkCharts renders many releases with distinct values, beside a loop of helm template.
//
//	HELM=helm go test ./bench -run NONE -bench Charts -benchtime 1x
//
// CHARTS is a pattern of files named NAME-VERSION.tgz, which the releases take in
// turn; without it, a chart of the tests is used. A NAME.yaml beside one holds its
// values, in which $N is the release's number. RELEASES is their count, 100 by default.
func BenchmarkCharts(b *testing.B) {
	dir, keelson := b.TempDir(), build(b)
	loop := writeReleases(b, dir)
	command := func(name, cache string) cost {
		return run(b, dir, keelson, name, ".", "--path=cluster", "--kubernetes-version=1.34", "--cache-dir="+cache)
	}
	fetched := b.TempDir()
	measure(b, "fetch/keelson", func() cost { return command("fetch", b.TempDir()) })
	command("fetch", fetched)
	cold := func() string {
		if err := os.RemoveAll(filepath.Join(fetched, "renders")); err != nil {
			b.Fatal(err)
		}
		return fetched
	}
	measure(b, "render/keelson-cold", func() cost { return command("render", cold()) })
	measure(b, "render/keelson-warm", func() cost { return command("render", fetched) })
	measure(b, "check/keelson-cold", func() cost { return command("check", cold()) })
	measure(b, "check/keelson-warm", func() cost { return command("check", fetched) })
	if helm := os.Getenv("HELM"); helm != "" {
		measure(b, "render/helm-template", func() (total cost) {
			for _, args := range loop {
				total.add(run(b, dir, helm, args...))
			}
			return total
		})
	}
}

// writeReleases writes a repository whose charts are served on loopback, and returns Helm's arguments for each release.
func writeReleases(b *testing.B, dir string) (loop [][]string) {
	b.Helper()
	archives, _ := filepath.Glob(os.Getenv("CHARTS"))
	if os.Getenv("CHARTS") == "" {
		chart := testenv.ReadFiles(b, "../pkg/helm/testdata/shop")
		delete(chart, "templates/ignored.yaml")
		testenv.Files{"shop-1.2.3.tgz": string(chart.Archive(b, "shop"))}.Write(b, dir)
		archives = []string{filepath.Join(dir, "shop-1.2.3.tgz")}
	}
	count, err := strconv.Atoi(cmp.Or(os.Getenv("RELEASES"), "100"))
	if err != nil || len(archives) == 0 {
		b.Fatal("RELEASES must be a number, and CHARTS must match some files")
	}
	remote := testenv.NewRemote(b)
	files := testenv.Files{"cluster/source.yaml": fmt.Sprintf(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: default}, spec: {url: %q}}", remote.URL)}
	for n := range count {
		archive, _ := filepath.Abs(archives[n%len(archives)])
		parts := regexp.MustCompile(`^(.+?)-(v?\d+\.\d+\.\d+.*)\.tgz$`).FindStringSubmatch(filepath.Base(archive))
		data, err := os.ReadFile(archive)
		if err != nil || parts == nil {
			b.Fatalf("%s is not a readable NAME-VERSION.tgz: %v", archive, err)
		}
		if n < len(archives) {
			remote.ChartArchive(b, parts[1], parts[2], data)
		}
		written, _ := os.ReadFile(filepath.Join(filepath.Dir(archive), parts[1]+".yaml"))
		name, values := fmt.Sprintf("app-%d", n), strings.ReplaceAll(cmp.Or(string(written), "fullnameOverride: app-$N"), "$N", strconv.Itoa(n))
		files["values/"+name] = values
		files["cluster/"+name+".yaml"] = fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: default}
spec:
  interval: 1h
  chart: {spec: {chart: %s, version: %s, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    %s`, name, parts[1], parts[2], strings.ReplaceAll(values, "\n", "\n    "))
		loop = append(loop, []string{"template", name, archive, "--values=values/" + name, "--kube-version=1.34.0", "--include-crds", "--skip-tests"})
	}
	files.Write(b, dir)
	return loop
}
