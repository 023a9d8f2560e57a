package evidence_test

import (
	"context"
	"fmt"

	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

func ExampleGatherer() {
	live := manifest.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{
		"name": "settings", "namespace": "shop",
		"labels": map[string]any{"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"},
	}}
	// With evidence.NewCluster in place of Saved, this reads a live cluster.
	gatherer := evidence.Gatherer{Reader: evidence.Saved{}}
	change := guard.Change{Before: live}
	verdict := guard.Judge(change, gatherer.Gather(context.Background(), change))
	fmt.Println(verdict.Outcome, "-", verdict.Owner)
	// Output: unknown - Flux Kustomization flux-system/apps
}
