package render

import (
	"slices"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
)

// Hidden stands for a value from a Secret.
const Hidden = taint.Hidden

// IsSensitive reports whether a field is sensitive, or holds or lies in one that is.
func (c *Content) IsSensitive(field manifest.Path) bool { return touches(c.Sensitive, field) }

// Varied gives the object as it would be with other values in the Secrets that shaped it. Whatever is
// made from an object is made from this too, and the two results go to [Content.Compare].
func (c *Content) Varied() manifest.Object {
	if c.varied == nil {
		return c.Data
	}
	return c.varied
}

// Compare returns the content with each field marked as sensitive that its varied form has otherwise.
func (c *Content) Compare(varied manifest.Object) *Content {
	fields, keys := taint.Differences(c.Data, varied)
	if len(fields) == 0 {
		return c
	}
	marked := *c
	marked.Sensitive, marked.SensitiveKeys, marked.varied = slices.Concat(c.Sensitive, fields), keys, varied
	return &marked
}

// VariedText gives the text of a field of the varied object. For a sensitive field, it differs from the real one.
func (c *Content) VariedText(field manifest.Path) string {
	value, _ := field.In(c.Data)
	varied, _ := field.In(c.Varied())
	if text := taint.Text(varied); text != "" && text != taint.Text(value) || !c.IsSensitive(field) {
		return text
	}
	return taint.VaryText(taint.Text(value))
}

// Field is one field of one object.
type Field struct {
	Object *Object
	Path   manifest.Path
	// IsKey says that the field's key is meant too.
	IsKey bool
}

// Flow follows one value that an owner reads and that comes from no Secret: a variable, a
// Helm value or an input. Such a value is a secret too if it goes into a Secret.
type Flow struct {
	// From is where the value is written. It has no object if that is outside Git.
	From  Field
	Value string
	// Part says that From is a text with other values in it too.
	Part bool
	// Credential says that the value is named like one.
	Credential bool
	// Shapes lists the fields of the owner's objects that the value shapes. Sinks lists at least those
	// of them that are in a Secret or may lead to one, and none if the value also names an object.
	Shapes, Sinks func() []Field
}
