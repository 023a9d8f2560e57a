package plan

import (
	"cmp"
	"fmt"
	"reflect"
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
	return a.Digest == b.Digest && a.Built == b.Built && sameLacks(a, b) && sameObjects(a, b) &&
		slices.EqualFunc(a.Inputs, b.Inputs, func(x, y *render.Content) bool { return x.Digest == y.Digest })
}

func sameObjects(a, b *render.Owner) bool {
	return slices.EqualFunc(a.Objects, b.Objects, func(x, y *render.Object) bool { return x.Digest == y.Digest })
}

// reads reports whether an owner has this very content among its inputs.
func reads(owner *render.Owner, input *render.Content) bool {
	return slices.ContainsFunc(owner.Inputs, func(own *render.Content) bool { return own.Digest == input.Digest })
}

func hasUnknownName(object *render.Object) bool {
	return len(object.Unknown) > 0 && (object.IsUnknown(nameField) || object.IsUnknown(manifest.Keys("metadata", "namespace")))
}

// hiddenChange reports whether an object that renders alike may still change, because
// a value that Git does not show shapes it, and the place that the value comes from changes.
func hiddenChange(earlier, object *render.Object) bool {
	// In a Kustomization's object, an unknown field without a variable is encrypted, and the digest covers it.
	fromOutside := func(field manifest.Path) bool {
		value, _ := field.In(object.Data)
		text, _ := value.(string)
		return !object.Owner.IsKustomization() || strings.Contains(text, "${")
	}
	return slices.ContainsFunc(object.Unknown, fromOutside) && hiddenInputsChange(earlier.Owner, object.Owner)
}

// mayChangeUnseen reports whether a field may change by a value that Git does not show.
func mayChangeUnseen(earlier, object *render.Object, field manifest.Path) bool {
	was, _ := field.In(earlier.Data)
	is, _ := field.In(object.Data)
	return (earlier.IsUnknown(field) || object.IsUnknown(field)) && (!reflect.DeepEqual(was, is) || hiddenChange(earlier, object))
}

func hiddenInputsChange(owner, now *render.Owner) bool {
	for _, field := range [][]string{{"postBuild", "substituteFrom"}, {"valuesFrom"}} {
		if !reflect.DeepEqual(owner.Spec().Get(field...), now.Spec().Get(field...)) {
			return true
		}
	}
	if slices.ContainsFunc(now.Inputs, func(input *render.Content) bool { return len(input.Unknown) > 0 && !reads(owner, input) }) {
		return true
	}
	// The owner may itself be encrypted, or hand on a value from above.
	encrypted := slices.ContainsFunc(now.Unknown, func(field manifest.Path) bool {
		value, _ := field.In(now.Data)
		return value == render.Masked
	})
	return encrypted && owner.Digest != now.Digest || owner.Parent() != nil && now.Parent() != nil && hiddenChange(owner.Object, now.Object)
}

// describeHidden reports an object of which [hiddenChange] holds.
func (c *comparison) describeHidden(object *render.Object) {
	c.add(Change{Action: Unknown, Reason: "it uses a value that is encrypted or not in Git, and that may change"}, object)
	f := c.about(object.Owner.Object, finding.Info, UnknownChanges,
		"objects of "+object.Owner.ID().String()+" use values that are encrypted or not in Git, and those may change", "")
	f.Unchecked = 1
	c.findings = append(c.findings, f)
}

// doubtUpdate warns of an update that the server takes or refuses by what only the live object shows.
func (c *comparison) doubtUpdate(earlier, object *render.Object) {
	warn := func(field manifest.Path, message, hint string) {
		f := object.Finding(finding.Warning, UnknownChanges, field, message)
		f.Hint, f.Unchecked = hint, 1
		c.findings = append(c.findings, f)
	}
	hidesData := slices.ContainsFunc([]string{"data", "stringData"}, func(key string) bool { return object.IsUnknown(manifest.Keys(key)) })
	if hidesData && earlier.Data.Bool("immutable") && earlier.Digest != object.Digest {
		warn(manifest.Keys("immutable"), "the API server refuses this change if any hidden value differs", "give it a new name")
	}
	for _, key := range []string{"storageClassName", "volumeName"} {
		if isClaim(object) && earlier.Data.Get("spec", key) == nil && object.Data.Get("spec", key) != nil {
			warn(specField.Key(key), "the cluster may have filled in "+key+" already, and the API server then refuses any other value", "compare it with the live claim")
		}
	}
}
