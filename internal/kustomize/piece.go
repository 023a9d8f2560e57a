package kustomize

import (
	"bytes"
	"iter"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/keelson/keelson/pkg/manifest"
)

// piece is the part of a file that the library parses by itself. A generator's has no text.
type piece struct {
	text []byte
	refs []manifest.Ref
	// words has all its scalars, any of which may name another object.
	words     []string
	malformed bool
}

// documentSeparator is where the library cuts a file, before it parses it.
var documentSeparator = regexp.MustCompile(`\n---.*\n`)

// pieces yields each text that the library parses by itself, and the separator after it.
func pieces(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(body, separator []byte) bool) {
		start := 0
		for _, at := range documentSeparator.FindAllIndex(data, -1) {
			if !yield(data[start:at[0]+1], data[at[0]+1:at[1]]) {
				return
			}
			start = at[1]
		}
		yield(data[start:], nil)
	}
}

// readResources reports false for a file whose objects may not be built one by one.
func readResources(data []byte) ([]*piece, bool) {
	if bytes.IndexByte(data, 0) < 0 { // or it is UTF-16, in which the library finds no separator
		if read, ok := readPieces(data); ok {
			return read, true
		}
	}
	if data = asDocuments(data); data == nil {
		return nil, false
	}
	return readPieces(data)
}

// asDocuments writes each object that the library reads from a file as a document
// of its own. It returns nil unless those read exactly the same.
func asDocuments(data []byte) (documents []byte) {
	defer func() {
		if recover() != nil { // the build reports it
			documents = nil
		}
	}()
	nodes, err := resource.NewFactory(nil).RNodesFromBytes(data)
	if err != nil {
		return nil
	}
	for _, node := range nodes {
		text, exact := encodeExactly(node.YNode())
		if !exact {
			return nil
		}
		documents = append(append(documents, text...), "---\n"...)
	}
	return documents
}

// readPieces reports false unless each piece is at most one object.
func readPieces(data []byte) (read []*piece, ok bool) {
	for body, separator := range pieces(data) {
		p := &piece{text: body[:len(body)+len(separator)]}
		read = append(read, p)
		docs, err := manifest.Parse("", body)
		if err != nil {
			p.malformed = true
			continue
		}
		// The library reads only the first document of a piece, and moves the items of a List to the end of their file.
		if len(docs) > 1 || len(docs) == 1 && strings.HasSuffix(refOf(docs[0]).Kind, "List") {
			return nil, false
		}
		for _, doc := range docs {
			var plain bool
			if p.words, plain = wordsOf(doc.Root, nil); !plain {
				return nil, false
			}
			p.refs = append(p.refs, refOf(doc))
		}
	}
	return read, true
}

// wordsOf lists the scalars below a node. It reports false if one has a tag, which
// may change it, or names an annotation in which the library keeps an object's history.
func wordsOf(node *yaml.Node, words []string) (_ []string, plain bool) {
	if node.Style&yaml.TaggedStyle != 0 || strings.Contains(node.Value, konfig.ConfigAnnoDomain) {
		return nil, false
	}
	if node.Kind == yaml.ScalarNode {
		return append(words, node.Value), true
	}
	for _, child := range node.Content {
		if words, plain = wordsOf(child, words); !plain {
			return nil, false
		}
	}
	return words, true
}
