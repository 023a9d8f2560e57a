package fleet

import (
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
)

// CRDs returns the definitions that a rendered cluster has, or the other cluster
// that target names: its own, over those of the options, over Flux's. Where the
// cluster was running before, they are the live ones that nothing replaces or deletes.
func (f *Fleet) CRDs(r *Rendered, target string) *schema.CRDs {
	live := definitionsIn(r.Cluster, target)
	if earlier := r.Start.Earlier; earlier != nil {
		for name, was := range definitionsIn(earlier, target) {
			if now := live[name]; now == nil && !prunes(was) || now != nil && KeepsLive(now) {
				live[name] = was
			}
		}
	}
	var own []*schema.CRD
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if object := live[name]; schema.IsCRD(object.Data) {
			own = append(own, schema.NewCRD(object.Data, object.Digest))
		}
	}
	return f.judge.base.With(own...)
}

// definitionsIn gives each CRD from the first owner that applies it over a live one, or else from the first.
func definitionsIn(c *render.Cluster, target string) map[string]*render.Object {
	found := map[string]*render.Object{}
	for _, owner := range c.Owners {
		for _, object := range owner.Objects {
			if owner.Target != target || object.Ref.Kind != "CustomResourceDefinition" {
				continue
			}
			name := object.Ref.Name
			if first := found[name]; first == nil || KeepsLive(first) && !KeepsLive(object) {
				found[name] = object
			}
		}
	}
	return found
}
