package kustomize

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

// largeBuild has n objects: Deployments that each refer to a ConfigMap of their own, and to one that all share.
func largeBuild(n int, settings string) map[string]string {
	files := map[string]string{"kustomization.yaml": settings + "resources:\n" + repeat(n/2, "- %d.yaml\n")}
	for i := range n / 2 {
		files[fmt.Sprintf("%d.yaml", i)] = fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c%[1]d}, data: {a: b}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d%[1]d}, spec: {template: {spec: {containers: [
  {name: main, image: web, envFrom: [{configMapRef: {name: c%[1]d}}, {configMapRef: {name: c0}}]}]}}}}
`, i)
	}
	return files
}

func largeSettings(n int) map[string]string {
	return map[string]string{
		"namespace": "namespace: a\n",
		"prefix":    "namePrefix: a-\n",
		"patches":   "patches:\n" + repeat(n/2, "- {target: {name: d%d}, patch: '{kind: A, metadata: {name: a}, spec: {replicas: 2}}'}\n"),
	}
}

func TestALargeBuildGivesWhatTheLibraryGives(t *testing.T) {
	for name, settings := range largeSettings(fewestBatched) {
		files := largeBuild(fewestBatched, settings)
		b := collect(artifactOf(files), Spec{})
		want, err := run(b.contents(), ".", false)
		_, batched := b.runBatches(newMemoryFS(b.contents()), batchSize)
		got, _ := runInWorker(request{Files: b.contents(), Dir: "."}, b.weigh(b.contents()).limits())
		if err != nil || !batched || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: batched is %v, and the error is %v", name, batched, err)
		}
	}
}

func BenchmarkLargeBuild(b *testing.B) {
	for _, n := range []int{150, 1500} {
		for name, settings := range largeSettings(n) {
			artifact := artifactOf(largeBuild(n, settings))
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					if build := newTestBuilder().Build(artifact, Spec{}); len(build.Objects) != n {
						b.Fatal(build.problems)
					}
				}
			})
		}
	}
}

func BenchmarkLocateInEachFile(b *testing.B) {
	for _, n := range []int{800, 8000} {
		files := largeBuild(2*n, "")
		artifact, objects := artifactOf(files), buildTop(files).Objects
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				bundle := collect(artifact, Spec{})
				for _, object := range objects {
					bundle.Locate(tracerOf(files), object, manifest.Keys("metadata", "name"))
				}
			}
		})
	}
}
