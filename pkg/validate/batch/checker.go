// Package batch validates files, folders and streams of manifests. It builds on
// package validate, and adds what needs more than one object or the text:
// CRDs that come with the input, catalogues, repeated keys and repeated objects.
package batch

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/schema/catalog"
	"github.com/keelson/keelson/pkg/validate"
)

// The codes that this package adds to those of package validate.
const (
	IgnoredText       finding.Code = "ignored-text"
	RepeatedKey       finding.Code = "repeated-key"
	RepeatedObject    finding.Code = "repeated-object"
	RejectedKind      finding.Code = "rejected-kind"
	RejectedPath      finding.Code = "rejected-path"
	SchemaUnavailable finding.Code = "schema-unavailable"
	Unreadable        finding.Code = "unreadable-file"
)

// Default is the location that stands for the API server's rules and the CRDs.
const Default = "default"

// Options configure a [Checker]. The zero value checks against the newest minor.
type Options struct {
	Minor schema.Minor
	// CRDs replace the embedded Flux ones, and give way to those in the input.
	CRDs []*schema.CRD
	// Locations are asked for a kind's schema in order. None means [Default] alone.
	Locations []string
	Catalog   catalog.Options
	// IgnoreMissingSchemas makes a kind that no location has unchecked, where it would be an error.
	IgnoreMissingSchemas bool
	// Skip and Reject name kinds, as [Kinds] describes. Skip is asked first.
	Skip, Reject Kinds
	// SkipPaths and RejectPaths are matched against the paths of files, written with slashes.
	SkipPaths, RejectPaths []*regexp.Regexp
	// KeepAll makes [Checker.Run] return an outcome for every object and empty document, and not only for those with findings.
	KeepAll bool
}

// Checker validates manifests. It is safe for concurrent use.
type Checker struct {
	options   Options
	validator *validate.Validator
	crds      *schema.CRDs
	// catalogs has one entry for each location, and nil for the default.
	catalogs []*catalog.Catalog
}

// New checks the options. It reads no schema until one is needed.
func New(options Options) (*Checker, error) {
	if options.Minor == 0 {
		options.Minor = schema.Newest()
	}
	if len(options.Locations) == 0 {
		options.Locations = []string{Default}
	}
	c := &Checker{
		options: options, validator: validate.New(options.Minor, validate.Kubectl),
		crds: schema.FluxCRDs().With(options.CRDs...), catalogs: make([]*catalog.Catalog, len(options.Locations)),
	}
	for i, location := range options.Locations {
		if location == Default {
			continue
		}
		var err error
		if c.catalogs[i], err = catalog.New(location, options.Catalog); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Outcome is the result for one object, or for input that could not be read.
type Outcome struct {
	Position manifest.Position
	Object   manifest.Ref
	// GenerateName is set for an object that leaves its name to the server.
	GenerateName string
	// Source is the template that a "# Source:" comment of Helm's names.
	Source string
	// Skipped is set if the options skip the object's kind, or ignore that it has no schema.
	Skipped bool
	// FromCatalog is set if a catalogue's schema decided.
	FromCatalog bool
	Findings    []Finding
}

// Finding adds the path that Field spells out.
type Finding struct {
	finding.Finding
	Path manifest.Path
}

func (o *Outcome) add(severity finding.Severity, code finding.Code, at manifest.Position, message, hint string) {
	o.Findings = append(o.Findings, Finding{Finding: finding.Finding{
		Severity: severity, Code: code, Position: at, Object: o.Object, Message: message, Hint: hint,
	}})
}

// With returns a checker that also has the given CRDs, and shares all compiled schemas with c.
func (c *Checker) With(crds ...*schema.CRD) *Checker {
	extended := *c
	extended.crds = c.crds.With(crds...)
	return &extended
}

// Object checks one object that was read from doc.
func (c *Checker) Object(ctx context.Context, doc manifest.Document, object manifest.Object) Outcome {
	return c.judge(ctx, manifest.Item{Object: object, Position: doc.Position(), Document: func() manifest.Document { return doc }})
}

// judge asks for the item's document only if there is something to report.
func (c *Checker) judge(ctx context.Context, item manifest.Item) Outcome {
	object := item.Object
	o := Outcome{Position: item.Position, Object: object.Ref(), GenerateName: object.Text("metadata", "generateName")}
	switch {
	case c.options.Skip.Match(o.Object):
		o.Skipped = true
		return o
	case c.options.Reject.Match(o.Object):
		o.add(finding.Error, RejectedKind, item.Document().Locate(manifest.Keys("kind")), "prohibited resource kind "+o.Object.Kind, "")
		return o
	}
	problems, fromCatalog, err := c.problems(ctx, object)
	if err != nil {
		o.add(finding.Error, SchemaUnavailable, item.Document().Locate(manifest.Keys("kind")),
			fmt.Sprintf("cannot get the schema for %s %s: %v", o.Object.APIVersion, o.Object.Kind, err), "")
		return o
	}
	o.FromCatalog, o.Skipped = fromCatalog, problems.Unchecked() && c.options.IgnoreMissingSchemas
	for _, problem := range problems {
		if problem.Code == validate.NoSchema && !o.Skipped {
			problem.Severity = finding.Error
		}
		o.Findings = append(o.Findings, Finding{problem.Finding(o.Object, problem.Locate(item.Document())), problem.Path})
	}
	return o
}

// problems asks the first location that knows the object's kind.
func (c *Checker) problems(ctx context.Context, object manifest.Object) (_ validate.Problems, fromCatalog bool, _ error) {
	apiVersion, kind := object.APIVersion(), object.Kind()
	if apiVersion == "" || kind == "" {
		return c.validator.Object(object, c.crds), false, nil
	}
	var unknown validate.Problems
	for _, location := range c.catalogs {
		if location == nil {
			if unknown = c.validator.Object(object, c.crds); !unknown.Unchecked() {
				return unknown, false, nil
			}
			continue
		}
		found, err := location.Find(ctx, apiVersion, kind)
		if err != nil {
			return nil, false, err
		}
		if found != nil {
			return validate.JSONSchema(found, object), true, nil
		}
	}
	if !slices.Contains(c.catalogs, nil) {
		unknown = validate.Problems{{Severity: finding.Info, Code: validate.NoSchema, Path: manifest.Keys("kind"), Message: "no schema for " + apiVersion + " " + kind}}
	}
	return unknown, false, nil
}
