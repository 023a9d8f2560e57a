//go:build unix

package bench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// BenchmarkRepository runs the commands and the library on one cluster of a plain Flux repository.
//
//	go test ./bench -bench Repository -benchtime 5x
//
// REPOSITORY is its folder and ENTRY the cluster's; without them the example is
// used. FLUX is the command of the peer, which fetches any remote base that the repository names.
func BenchmarkRepository(b *testing.B) {
	keelson, entry := build(b), cmp.Or(os.Getenv("ENTRY"), "clusters/production")
	dir := commitCopy(b, cmp.Or(os.Getenv("REPOSITORY"), "../examples/flux"))
	for _, args := range [][]string{{"check"}, {"render"}, {"plan", "--base=HEAD"}} {
		measure(b, args[0]+"/keelson", func() cost { return run(b, dir, keelson, append(args, "--path", entry, noCache)...) })
	}
	open := func() *fleet.Fleet {
		tree, err := source.Dir(dir)
		if err != nil {
			b.Fatal(err)
		}
		clusters, err := fleet.Open(tree, fleet.Options{Paths: []string{entry}})
		if err != nil {
			b.Fatal(err)
		}
		return clusters
	}
	b.Run("check/library", func(b *testing.B) {
		for b.Loop() {
			if _, err := open().Check(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	})
	flux := os.Getenv("FLUX")
	if flux == "" {
		return
	}
	clusters := open()
	cluster, err := clusters.Render(b.Context(), clusters.Clusters[0])
	if err != nil {
		b.Fatal(err)
	}
	builds := fluxBuilds(b, cluster.Owners)
	measure(b, "render/flux-build-recursive", func() cost {
		return run(b, dir, flux, append(builds[0], "--recursive", "--local-sources=GitRepository/flux-system/flux-system=.")...)
	})
	measure(b, "check/flux-build-each", func() (total cost) {
		for _, args := range builds {
			total.add(run(b, dir, flux, args...))
		}
		return total
	})
}

// fluxBuilds gives the arguments of flux build for each Kustomization that keelson renders whole.
func fluxBuilds(b *testing.B, owners []*render.Owner) (builds [][]string) {
	dir := b.TempDir()
	for i, owner := range owners {
		if !owner.IsKustomization() || owner.State != render.Whole {
			continue
		}
		file := filepath.Join(dir, fmt.Sprint(i, ".yaml"))
		text, err := owner.Data.YAML()
		if err := cmp.Or(err, os.WriteFile(file, text, 0o666)); err != nil {
			b.Fatal(err)
		}
		builds = append(builds, []string{
			"build", "kustomization", owner.Ref.Name, "--namespace", owner.Ref.Namespace,
			"--dry-run", "--kustomization-file", file, "--path", source.Resolve(owner.Spec().Text("path")),
		})
	}
	return builds
}

// BenchmarkStart times the commands whose work is small, and so the start of every command.
func BenchmarkStart(b *testing.B) {
	keelson := build(b)
	measure(b, "version", func() cost { return run(b, ".", keelson, "version") })
	measure(b, "init", func() cost { return run(b, b.TempDir(), keelson, "init", "fleet") })
	measure(b, "fn", func() cost {
		return run(b, ".", "sh", "-c", `echo "$1" | "$0" fn`, keelson,
			"{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}")
	})
}
