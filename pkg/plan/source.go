package plan

import (
	"context"
	"reflect"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/render"
)

// doubtSources looks at the source that stands for the repository.
func (c *comparison) doubtSources(context.Context) {
	if c.base.Rendered == nil || c.head.Rendered == nil {
		return
	}
	k := key{"", c.head.Start.Source}
	if earlier, now := c.base.objects[k], c.head.objects[k]; earlier != nil && now != nil {
		c.doubtSource(earlier[0], now[0])
	}
}

// doubtSource warns if the source that stands for the repository is pointed elsewhere.
// Flux then applies files other than the head's. A project's own tag is taken to name the head.
func (c *comparison) doubtSource(earlier, object *render.Object) {
	if object.Ref.ID() != c.head.Start.Source || c.head.Start.Generated != nil {
		return
	}
	for _, key := range []string{"url", "ref"} {
		if !reflect.DeepEqual(earlier.Data.Get("spec", key), object.Data.Get("spec", key)) {
			reason := "the " + key + " of " + object.Ref.String() + " changes, so Flux goes on to files that this plan has not read"
			c.add(Change{Action: Unknown, Reason: reason}, c.head.all[0].Object)
			f := object.Finding(finding.Warning, UnknownChanges, specField.Key(key), reason)
			f.Hint, f.Unchecked = "plan that revision too, with --head", 1
			c.findings = append(c.findings, f)
		}
	}
}
