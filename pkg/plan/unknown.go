package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// describeUnknown says of each owner that a revision could not render that its changes are unknown.
func (c *comparison) describeUnknown() {
	quiet := 0
	for _, now := range c.head.all {
		earlier := c.base.owners[ownerKey(now)]
		switch {
		case c.lingers(now), c.unseen[earlier], now.State == render.Whole && (earlier == nil || earlier.State == render.Whole):
		case earlier != nil && earlier.State == render.Incomplete && now.State == render.Incomplete && sameInputs(earlier, now):
			quiet++
		case now.State != render.Whole:
			c.unknown(now, "it is not rendered in full at the head")
		default:
			c.unknown(earlier, "it is not rendered in full at the base")
		}
	}
	for _, owner := range c.base.all {
		if c.unseen[owner] {
			c.add(Change{Action: Unknown, Reason: "the objects that it deletes could not be rendered"}, owner.Object)
		}
	}
	if quiet > 0 {
		c.findings = append(c.findings, finding.Finding{
			Severity: finding.Info, Code: UnknownChanges, Unchecked: quiet,
			Message: "some owners are not rendered at either revision, so their changes are unknown; they are declared as before",
			Hint:    "keelson check lists them",
		})
	}
}

func (c *comparison) unknown(owner *render.Owner, reason string) {
	c.add(Change{Action: Unknown, Reason: "what it applies is unknown: " + reason}, owner.Object)
	f := c.about(owner.Object, finding.Warning, UnknownChanges, "the changes to what "+owner.ID().String()+" applies are unknown: "+reason, whyNotRendered(owner))
	f.Unchecked = 1
	c.findings = append(c.findings, f)
}

// whyNotRendered gives the owner's worst finding as a hint.
func whyNotRendered(owner *render.Owner) string {
	if len(owner.Findings) == 0 {
		return ""
	}
	f := finding.Merge(owner.Findings)[0]
	if f.Severity == finding.Error {
		return fmt.Sprintf("repair %s: %s", f.Position, f.Message)
	}
	return cmp.Or(f.Hint, f.Message)
}

// sameInputs reports whether nothing differs that the unrendered part of an owner could depend on.
func sameInputs(a, b *render.Owner) bool {
	return a.Digest == b.Digest && a.Built == b.Built && sameLacks(a, b) &&
		slices.EqualFunc(a.Inputs, b.Inputs, func(x, y *render.Content) bool { return x.Digest == y.Digest }) &&
		slices.EqualFunc(a.Objects, b.Objects, func(x, y *render.Object) bool { return x.Digest == y.Digest })
}

// hiddenChange reports whether an object that renders alike may still change,
// because it has a variable from an encrypted object that changes.
func hiddenChange(earlier, object *render.Object) bool {
	usesVariable := func(field manifest.Path) bool {
		value, _ := field.In(object.Data)
		text, _ := value.(string)
		return strings.Contains(text, "${")
	}
	return slices.ContainsFunc(object.Unknown, usesVariable) && slices.ContainsFunc(object.Owner.Inputs, func(now *render.Content) bool {
		return len(now.Unknown) > 0 && !slices.ContainsFunc(earlier.Owner.Inputs, func(was *render.Content) bool { return was.Digest == now.Digest })
	})
}
