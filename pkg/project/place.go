package project

import (
	"fmt"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Place is where something is written in a project file. It holds no syntax
// tree: the file is parsed again if a line number is asked for, which is rare.
// The zero Place is nowhere.
type Place struct {
	document func() manifest.Document
	path     manifest.Path
}

// At returns the place below a chain of keys.
func (p Place) At(keys ...string) Place { return Place{p.document, p.path.Key(keys...)} }

// Item returns the place of a list item.
func (p Place) Item(i int) Place { return Place{p.document, p.path.Index(i)} }

// Written reports whether the file has a value at this place.
func (p Place) Written() bool {
	if p.document == nil {
		return false
	}
	entry, depth := p.document().Find(p.path)
	return depth == len(p.path) && !entry.Value.IsNull()
}

// Position gives the file and line. For an absent key it is that of the nearest key above.
func (p Place) Position() manifest.Position {
	if p.document == nil {
		return manifest.Position{}
	}
	return p.document().Locate(p.path)
}

// Report makes a finding at this place.
func (p Place) Report(severity finding.Severity, code finding.Code, hint, format string, args ...any) finding.Finding {
	return finding.Finding{
		Severity: severity, Code: code, Message: fmt.Sprintf(format, args...), Hint: hint, Position: p.Position(),
	}
}

// firstWritten returns the first place that has a value, or else the last.
func firstWritten(places ...Place) Place {
	last := len(places) - 1
	for _, place := range places[:last] {
		if place.Written() {
			return place
		}
	}
	return places[last]
}
