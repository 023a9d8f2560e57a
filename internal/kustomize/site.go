package kustomize

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/keelson/keelson/pkg/manifest"
)

// Site is where a field is written.
type Site struct {
	manifest.Position
	// Key is where the field's key is, if it has one there.
	Key manifest.Position
	// SetAt is where a variable that shaped the field got its value.
	SetAt manifest.Position
	// Quoted says that the value stands in quotes.
	Quoted bool
	// body is the line on which the value's text starts, if its lines are the file's.
	body int
}

// SiteIn gives the site of a field of a document.
func SiteIn(doc manifest.Document, path manifest.Path) Site {
	entry, depth := doc.Find(path)
	return siteOf(entry, depth == len(path))
}

func siteOf(entry manifest.Entry, exact bool) Site {
	site := Site{Position: entry.Key.Position(), Key: entry.Key.Position()}
	if value := entry.Value; exact && value.Text() != "" {
		site.Position = value.Position()
		site.Quoted = value.Root.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
		if value.Root.Style&yaml.LiteralStyle != 0 {
			site.body = site.Line + 1
		}
	}
	return site
}

// At narrows the site of a text of many lines to the line that holds part.
func (s Site) At(text, part string) Site {
	if before, _, found := strings.Cut(text, part); found && s.body > 0 {
		s.Line, s.Column = s.body+strings.Count(before, "\n"), 0
	}
	return s
}

// Tracer reaches what lies outside a bundle, which many Flux Kustomizations may share.
type Tracer struct {
	// Spec gives the site of a field of the Flux Kustomization's spec.
	Spec func(manifest.Path) Site
	// File gives the content of a file that a position names, or nil.
	File func(name string) []byte
}

// place is a position, a field of the Flux spec, or a field of a layer's file.
type place struct {
	position manifest.Position
	spec     manifest.Path
	layer    *layer
	field    manifest.Path
}

// at gives the place of a field of the layer, which the Flux spec may have written.
func (l *layer) at(field manifest.Path) place {
	for n := 1; n <= min(len(field), 2); n++ {
		if inSpec, ok := l.inSpec[field[:n].String()]; ok {
			return place{spec: append(inSpec[:len(inSpec):len(inSpec)], field[n:]...)}
		}
	}
	if l.generated {
		return place{spec: manifest.Keys("path")}
	}
	return place{layer: l, field: field}
}

func (b *Bundle) site(t Tracer, at place) Site {
	switch {
	case at.spec != nil:
		return t.Spec(at.spec)
	case at.layer == nil:
		return Site{Position: at.position}
	}
	docs := b.parse(at.layer.file)
	if len(docs) == 0 {
		return Site{Position: manifest.Position{File: b.artifact.Origin(at.layer.file), Line: 1}}
	}
	// kustomize reads the older bases as further resources.
	if f := at.field; len(f) == 2 && f[0].Key == resources {
		if _, depth := docs[0].Find(f); depth < len(f) {
			return SiteIn(docs[0], manifest.Keys("bases").Index(f[1].Index-len(docs[0].Field(resources).Items())))
		}
	}
	return SiteIn(docs[0], at.field)
}

// inline parses YAML that is written inside a string, and moves its positions
// to where they are in the file. Only a block keeps its lines; for any other
// string, all is at its start.
func (t Tracer) inline(text string, outer Site) []manifest.Document {
	docs, _ := manifest.Parse(outer.File, []byte(text))
	indent := -1
	if outer.body > 0 {
		indent = blockIndent(t.File(outer.File), outer.body, text)
	}
	var move func(*yaml.Node)
	move = func(node *yaml.Node) {
		switch {
		case outer.body == 0:
			node.Line, node.Column, node.Style = outer.Line, outer.Column, node.Style&^yaml.LiteralStyle|literalAsFolded(node)
		case indent < 0:
			node.Line, node.Column = node.Line+outer.body-1, 0
		default:
			node.Line, node.Column = node.Line+outer.body-1, node.Column+indent
		}
		for _, child := range node.Content {
			move(child)
		}
	}
	for _, doc := range docs {
		move(doc.Root)
	}
	return docs
}

// literalAsFolded keeps a block a string, without the promise that its lines are the file's.
func literalAsFolded(node *yaml.Node) yaml.Style {
	if node.Style&yaml.LiteralStyle != 0 {
		return yaml.FoldedStyle
	}
	return 0
}

// blockIndent gives the indentation of a block that starts on a line of a file, or -1.
func blockIndent(file []byte, line int, text string) int {
	first, _, _ := strings.Cut(text, "\n")
	written, found := file, true
	for n := 1; n < line && found; n++ {
		_, written, found = bytes.Cut(written, []byte("\n"))
	}
	if !found || strings.TrimSpace(first) == "" {
		return -1
	}
	return len(written) - len(bytes.TrimLeft(written, " ")) - (len(first) - len(strings.TrimLeft(first, " ")))
}
