package render

import (
	"slices"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Site is where a field is written, and where a variable in it got its value.
type Site = kustomize.Site

// Content is what an object holds. Clusters share it, so it is read-only.
type Content struct {
	Data manifest.Object
	Ref  manifest.Ref
	// Digest covers Data, and the ciphertext of what is masked in it.
	Digest manifest.Digest
	// Unknown lists the fields whose value cannot be known from Git: encrypted
	// ones, which read **SOPS**, and those with a variable kept elsewhere, which keep their ${NAME}.
	Unknown []manifest.Path
	// Switched says that it is unknown as a whole only because one of [Release.Switches] decides whether it exists.
	Switched bool
	// Sensitive lists the fields that a Secret's value has shaped, with all below them.
	// SensitiveKeys lists those of them whose own key it has shaped too.
	Sensitive, SensitiveKeys []manifest.Path
	// Sealed is the object as it was built, with its ciphertext, if it has any.
	Sealed manifest.Object
	// Retyped lists the fields that substitution did not leave as the text that was put in.
	Retyped []Retype

	varied manifest.Object
}

// NewContent wraps data that holds nothing unknown.
func NewContent(data manifest.Object) *Content {
	return &Content{Data: data, Ref: data.Ref(), Digest: manifest.Sum(data)}
}

// IsUnknown reports whether a field is unknown, or holds or lies in one that is.
func (c *Content) IsUnknown(field manifest.Path) bool { return touches(c.Unknown, field) }

func touches(paths []manifest.Path, field manifest.Path) bool {
	return slices.ContainsFunc(paths, func(p manifest.Path) bool { return p.HasPrefix(field) || field.HasPrefix(p) })
}

// Object is one object that is applied to one cluster.
type Object struct {
	*Content
	// Owner applies it. It is nil for what a [Root] has as Present.
	Owner *Owner
	// Locate says where a field is written. It may parse files, so call it only to report something.
	Locate func(field manifest.Path) Site
	// Template is the chart's file that gave the object, if its owner is a HelmRelease.
	Template string
	// Hook and InCRDsFolder mark a chart's objects that are no part of the release
	// itself, so that neither an upgrade nor an uninstall deletes them.
	Hook, InCRDsFolder bool
}

// FromDocument makes an object of a document, as it is written.
func FromDocument(doc manifest.Document) (*Object, error) {
	data, err := doc.Object(manifest.Kustomize)
	if err != nil {
		return nil, err
	}
	return &Object{Content: NewContent(data), Locate: func(field manifest.Path) Site { return kustomize.SiteIn(doc, field) }}, nil
}

// Finding reports something about a field of the object, at the place where
// that field is written.
func (o *Object) Finding(severity finding.Severity, code finding.Code, field manifest.Path, message string) finding.Finding {
	site := o.Locate(field)
	if o.Template != "" {
		message = o.Template + ": " + message
	}
	return finding.Finding{
		Severity: severity, Code: code, Message: message,
		Position: site.Position, SetAt: site.SetAt, Field: field.String(), Object: o.Ref, Tainted: len(o.Sensitive) > 0,
	}
}

// Unchecked reports that count things could not be checked because of a field of the object.
func (o *Object) Unchecked(code finding.Code, field manifest.Path, count int, message string) finding.Finding {
	f := o.Finding(finding.Info, code, field, message)
	f.Unchecked = count
	return f
}
