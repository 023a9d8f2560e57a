package project

import (
	"reflect"
	"sync"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// readFile calls each for every document of a file.
func readFile(tree *source.Tree, file string, each func(*decoder, manifest.Document)) notes {
	var d decoder
	docs, err := tree.Documents(file)
	if err != nil {
		return notes{findings: []finding.Finding{finding.FromError(file, err)}}
	}
	again := sync.OnceValue(func() []manifest.Document {
		docs, _ := tree.Documents(file) // a tree is a snapshot, so this cannot fail now
		return docs
	})
	for i, doc := range docs {
		d.here = Place{document: func() manifest.Document { return again()[i] }}
		each(&d, doc)
	}
	return d.notes
}

// decodeAs returns nil for a document that lacks something essential.
func decodeAs[T any](d *decoder, doc manifest.Document) *T {
	var value *T
	d.decode(doc, reflect.ValueOf(&value).Elem(), &field{})
	return value
}

// parsed is a file of one document. Its value is nil if it cannot be used.
type parsed[T any] struct {
	value *T
	notes
}

type version struct {
	file   string
	digest manifest.Digest
}

// cache holds the files of one kind, so that revisions share those that are equal.
type cache[T any] struct{ files memo.Map[version, parsed[T]] }

func (c *cache[T]) read(tree *source.Tree, file string) parsed[T] {
	content, err := tree.Read(file)
	if err != nil {
		return parsed[T]{notes: notes{findings: []finding.Finding{finding.FromError(file, err)}}}
	}
	return c.files.Get(version{file, content.Digest}, func() (p parsed[T]) {
		count := 0
		p.notes = readFile(tree, file, func(d *decoder, doc manifest.Document) {
			if count++; count == 1 {
				p.value = decodeAs[T](d, doc)
			} else {
				d.report(finding.Error, InvalidProject, doc, "give each its own folder", "the file holds more than one document")
			}
		})
		if count == 0 && len(p.findings) == 0 && file != File {
			p.findings = []finding.Finding{fileError(file, InvalidProject, "fill or remove it", "the file is empty")}
		}
		return p
	})
}

func fileError(file string, code finding.Code, hint, message string) finding.Finding {
	return finding.Finding{Severity: finding.Error, Code: code, Message: message, Hint: hint, Position: manifest.Position{File: file}}
}
