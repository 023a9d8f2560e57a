package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// describeUnknown says of each owner that a revision could not render that its changes are unknown.
// Where the base is not known, any change may delete data.
func (c *comparison) describeUnknown() {
	quiet := 0
	for _, now := range c.head.all {
		earlier := c.base.owners[ownerKey(now)]
		switch {
		case c.lingers(now), c.unseen[earlier], c.starved[now], now.State == render.Whole && (earlier == nil || earlier.State == render.Whole):
		case earlier == nil, earlier.State == render.Whole, now.State == render.Failed:
			c.unknown(now, "it is not rendered in full at the head")
		case earlier.State == render.Failed:
			c.unknownLoss(now, "it fails at the base, so the cluster has what an older revision applied",
				"compare with the last revision that worked, with --base")
		case now.State == render.Incomplete && c.sameInputs(earlier, now):
			quiet++
		default:
			c.unknownLoss(now, "it changes, and is not rendered in full at the base", whyNotRendered(earlier))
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

func (c *comparison) unknownLoss(owner *render.Owner, reason, remedy string) {
	c.add(Change{Action: Unknown, Reason: "what it applies is unknown: " + reason}, owner.Object)
	f := c.loss(owner.Object, fate{unsure: true, remedy: remedy}, "this may destroy data, because what "+owner.ID().String()+" deletes is unknown: "+reason)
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
func (c *comparison) sameInputs(earlier, now *render.Owner) bool {
	if earlier.Release != nil && now.Release != nil {
		return now.Release.Action == render.NoAction
	}
	same := sameEffect
	// Built has the merged values, for which an unread key or a comment is no change.
	if isRelease(now) && now.Built != (manifest.Digest{}) {
		same = func(a, b *render.Content) bool { return a.Ref.ID().Group == "" && a.Ref == b.Ref || sameEffect(a, b) }
	}
	referents := c.head.referents(now)
	return sameEffect(earlier.Content, now.Content) && slices.EqualFunc(earlier.Inputs, now.Inputs, same) &&
		slices.EqualFunc(c.base.referents(earlier), referents, func(a, b *render.Object) bool { return same(a.Content, b.Content) }) &&
		earlier.Built == now.Built && sameLacks(earlier, now) && (now.LacksOnlyRemote || sameObjects(earlier, now)) &&
		(earlier.Parent() == nil || now.Parent() == nil || !hiddenChange(earlier.Object, now.Object)) && !c.unreadFilesDiffer(now, referents)
}

// sameEffect reports whether two forms of an owner, or of what it reads, give the same objects.
func sameEffect(a, b *render.Content) bool {
	if a.Digest == b.Digest {
		return true
	}
	return a.Ref.ID() == b.Ref.ID() && reflect.DeepEqual(effective(a.Data), effective(b.Data)) && reflect.DeepEqual(effective(a.Sealed), effective(b.Sealed))
}

// effective leaves out the fields that say only when, as whom and how patiently a controller works.
func effective(data manifest.Object) manifest.Object {
	data = data.Without("apiVersion").Without("metadata").Without("sops").Without("spec", "chart", "spec", "interval")
	for _, key := range []string{
		"interval", "retryInterval", "timeout", "suspend", "dependsOn", "wait", "waitStrategy", "healthChecks", "healthCheckExprs", "prune", "deletionPolicy",
		"driftDetection", "maxHistory", "install", "upgrade", "rollback", "uninstall",
		"serviceAccountName", "provider", "secretRef", "certSecretRef", "proxySecretRef", "verify",
	} {
		data = data.Without("spec", key)
	}
	return data
}
