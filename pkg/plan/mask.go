package plan

import (
	"slices"

	"github.com/keelson/keelson/pkg/render"
)

// view pairs an object with a copy in which every value from a Secret is hidden.
// A field that is sensitive in the other revision is hidden too: it may be the same value.
func (c *comparison) view(object, other *render.Object) view {
	data := object.Data
	for _, group := range []string{render.KustomizeGroup, render.HelmGroup} {
		data = data.Without("metadata", "labels", group+"/name").Without("metadata", "labels", group+"/namespace")
	}
	return view{map[string]any(data), c.masker.Values(map[string]any(data), slices.Concat(object.Sensitive, other.Sensitive))}
}
