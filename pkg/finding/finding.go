// Package finding is the one type for everything that keelson finds wrong or
// could not check. It builds on package manifest for positions and identities.
package finding

import (
	"errors"

	"github.com/keelson/keelson/pkg/manifest"
)

// Severity says how much a finding matters.
type Severity string

const (
	// Error is something that Flux or the API server would refuse or silently
	// drop, or that puts data at risk.
	Error Severity = "error"
	// Warning is something that is accepted but probably not meant.
	Warning Severity = "warning"
	// Info is a remark, such as something that could not be checked.
	Info Severity = "info"
)

// Code names a kind of finding, in lower case with hyphens. Codes are stable.
// Each package declares the codes that it reports.
type Code string

// Malformed is a file that cannot be read as YAML or JSON.
const Malformed Code = "malformed-file"

// Finding is one thing that is wrong, or that could not be checked. In
// a [Report], none of its fields holds the value of a Secret.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Message  string   `json:"message"`
	// Hint says what to do next.
	Hint string `json:"hint,omitempty"`
	manifest.Position
	Field  string       `json:"field,omitempty"`
	Object manifest.Ref `json:"object,omitzero"`
	// SetAt is where the variable behind the finding got its value, in the first of Clusters.
	SetAt    manifest.Position `json:"setAt,omitzero"`
	Clusters []string          `json:"clusters,omitempty"`
	// Unchecked counts the objects or sources, over all of Clusters, that this
	// finding says could not be checked.
	Unchecked int `json:"unchecked,omitempty"`
	// Tainted says that the finding is on an object that a secret has shaped, and has yet to be redacted.
	Tainted bool `json:"-"`
	// Cleared says that Message and Hint are known to quote no secret, so that none of their words is taken for one.
	Cleared bool `json:"-"`
}

// FromError reports input that could not be read, at the place that the error
// names or else in file.
func FromError(file string, err error) Finding {
	f := Finding{Severity: Error, Code: Malformed, Message: err.Error(), Position: manifest.Position{File: file}}
	if located, ok := errors.AsType[*manifest.Error](err); ok {
		f.Message, f.Position = located.Message, located.Position
	}
	return f
}
