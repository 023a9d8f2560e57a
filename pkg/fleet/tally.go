package fleet

import (
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
)

// Tally counts rendered clusters for a summary. The zero value is ready to use.
type Tally struct {
	clusters, objects int
	minors            []schema.Minor
	fluxes            []render.FluxVersion
}

// Add counts a cluster, if it is not nil.
func (t *Tally) Add(r *Rendered) {
	if r == nil {
		return
	}
	t.clusters++
	for _, owner := range r.Owners {
		t.objects += len(owner.Objects)
	}
	t.minors, t.fluxes = append(t.minors, r.Kubernetes), append(t.fluxes, r.Flux)
}

// Summary gives the counts, and the versions that were used.
func (t *Tally) Summary() finding.Summary {
	return finding.Summary{Clusters: t.clusters, Objects: t.objects, KubernetesVersions: versions(t.minors), FluxVersions: versions(t.fluxes)}
}

func versions[V interface {
	~int
	String() string
}](used []V) []string {
	var names []string
	for _, version := range slices.Compact(slices.Sorted(slices.Values(used))) {
		names = append(names, version.String())
	}
	return names
}
