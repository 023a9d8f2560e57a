package plan

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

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

// variableName finds the variables that are left in a value.
var variableName = regexp.MustCompile(`\$\{[#!]?(\w+)`)

// hiddenChange reports whether an object that renders alike may still change, because
// a value that Git does not show shapes it, and the place that the value comes from changes.
func hiddenChange(earlier, object *render.Object) bool {
	if len(object.Unknown) == 0 {
		return false
	}
	if !object.Owner.IsKustomization() {
		return hiddenInputsChange(earlier.Owner, object.Owner, nil)
	}
	// An unknown field without a variable is encrypted, and the digest covers it.
	var names []string
	for _, field := range object.Unknown {
		value, _ := field.In(object.Data)
		for _, m := range variableName.FindAllStringSubmatch(fmt.Sprint(field, value), -1) {
			names = append(names, m[1])
		}
	}
	return len(names) > 0 && hiddenInputsChange(earlier.Owner, object.Owner, names)
}

// mayChangeUnseen reports whether a field may change by a value that Git does not show.
func mayChangeUnseen(earlier, object *render.Object, field manifest.Path) bool {
	was, _ := field.In(earlier.Data)
	is, _ := field.In(object.Data)
	return (earlier.IsUnknown(field) || object.IsUnknown(field)) && (!reflect.DeepEqual(was, is) || hiddenChange(earlier, object))
}

// hiddenInputsChange looks at the named variables, or with none at all values.
func hiddenInputsChange(owner, now *render.Owner, names []string) bool {
	for _, field := range [][]string{{"postBuild", "substituteFrom"}, {"valuesFrom"}} {
		if !reflect.DeepEqual(owner.Spec().Get(field...), now.Spec().Get(field...)) {
			return true
		}
	}
	if slices.ContainsFunc(now.Inputs, func(input *render.Content) bool { return len(input.Unknown) > 0 && !readsSame(owner, input, names) }) {
		return true
	}
	// The owner may itself be encrypted, or hand on a value from above.
	encrypted := slices.ContainsFunc(now.Unknown, func(field manifest.Path) bool {
		value, _ := field.In(now.Data)
		return value == render.Masked
	})
	return encrypted && owner.Digest != now.Digest || owner.Parent() != nil && now.Parent() != nil && hiddenChange(owner.Object, now.Object)
}

// readsSame is like [reads], but of an encrypted input it compares only the named variables, if there are any.
// SOPS keeps the ciphertext of the values that an edit leaves alone.
func readsSame(owner *render.Owner, input *render.Content, names []string) bool {
	i := slices.IndexFunc(owner.Inputs, func(own *render.Content) bool { return own.Ref == input.Ref })
	if names == nil || i < 0 || input.Sealed == nil {
		return reads(owner, input)
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc([]string{"data", "stringData"}, func(section string) bool {
			return !reflect.DeepEqual(owner.Inputs[i].Sealed.Get(section, name), input.Sealed.Get(section, name))
		})
	})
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
