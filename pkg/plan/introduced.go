package plan

import (
	"context"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/validate"
)

// introduced adds what check finds at the head and not at the base. An object
// that is the same at both, under the same schema, is validated at neither.
func (c *comparison) introduced(ctx context.Context) {
	if c.head.Rendered == nil {
		return
	}
	differsIn := func(other side) func(*render.Object) bool {
		return func(object *render.Object) bool {
			k := c.key(object)
			twin := other.find(k, object.Owner)
			return twin == nil || twin.Digest != object.Digest || appliesClientSide(twin) != appliesClientSide(object) || c.base.Kubernetes != c.head.Kubernetes ||
				c.baseCRDs.of(k.cluster).Key(k.id.Group, k.id.Kind) != c.headCRDs.of(k.cluster).Key(k.id.Group, k.id.Kind)
		}
	}
	found := c.revisions.Head.CheckSome(ctx, c.head.Rendered, differsIn(c.base))
	// Lines move, so a finding is known by all but its place in the file.
	type identity struct {
		severity       finding.Severity
		code           finding.Code
		object         manifest.Ref
		field, message string
	}
	identify := func(f finding.Finding) identity { return identity{f.Severity, f.Code, f.Object, f.Field, f.Message} }
	old := map[identity]bool{}
	// What Kustomizations that have left Git make of the head is not for this commit to repair.
	for _, owner := range c.head.all {
		if c.lingers(owner) {
			for _, f := range owner.Findings {
				old[identify(f)] = true
			}
		}
	}
	if len(found) > 0 && c.base.Rendered != nil {
		for _, f := range c.revisions.Base.CheckSome(ctx, c.base.Rendered, differsIn(c.head)) {
			// These say that the plan itself lacks something, whatever was so before.
			old[identify(f)] = !slices.Contains([]finding.Code{validate.NoSchema, fleet.NothingRendered, output.OutOfDate}, f.Code)
		}
	}
	c.findings = append(c.findings, slices.DeleteFunc(found, func(f finding.Finding) bool { return old[identify(f)] })...)
}

func appliesClientSide(object *render.Object) bool {
	return object.Owner.Release != nil && object.Owner.Release.ClientSide
}
