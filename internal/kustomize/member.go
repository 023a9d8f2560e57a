package kustomize

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/keelson/keelson/pkg/manifest"
)

// member is one object of a build that is split into batches.
type member struct {
	step int
	*piece
	// history is nil for a piece that cannot be read.
	history history
	edits   []*edit
	// merges marks a generator that changes an earlier member, and adds none.
	merges bool
	// bound has groups that the library must see whole, by the number of each.
	bound []int
}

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

// readPieces reports false for a file whose objects may not be built one by one.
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

// membersOf lists the objects of a build in the order of its output. It reports
// false if one of them could shape another in a way that batches do not allow for.
func (b *Bundle) membersOf(files map[string][]byte) ([]*member, bool) {
	var members []*member
	cut := map[string][]*piece{}
	for number, s := range b.steps {
		if args, _ := s.generator(); args != nil {
			members = append(members, &member{step: number, piece: &piece{refs: []manifest.Ref{s.generated()}}, merges: merges(args)})
		}
		if s.list != resources || s.file == "" {
			continue
		}
		if _, done := cut[s.file]; !done {
			read, ok := readPieces(files[s.file])
			if !ok || bytes.IndexByte(files[s.file], 0) >= 0 { // the separators of UTF-16 are not the library's
				return nil, false
			}
			cut[s.file] = read
		}
		for _, p := range cut[s.file] {
			members = append(members, &member{step: number, piece: p})
		}
	}
	for _, m := range members {
		if len(m.refs) > 0 {
			m.history = b.historyOf(m.refs[0], m.step)
			m.edits = b.editsOf(m.history)
		}
	}
	return members, true
}

// allowsBatches reports whether the layers use only what batches allow for.
func (b *Bundle) allowsBatches() bool {
	if b.openEnded || len(b.top.BuildMetadata) > 0 || b.top.SortOptions != nil {
		return false
	}
	for _, l := range b.layers {
		if len(l.OpenAPI) > 0 || strings.Contains(asJSON(l.Kustomization), konfig.ConfigAnnoDomain) || l.hasLabelFields() {
			return false
		}
	}
	for _, edits := range b.edits() {
		if slices.ContainsFunc(edits, (*edit).mayRename) {
			return false
		}
	}
	return true
}

// mayRename reports whether a patch could change an object's identity or history.
func (e *edit) mayRename() bool {
	if e.list == patches {
		if options := e.layer.Patches[e.index].Options; options != nil && (options.AllowNameChange || options.AllowKindChange) {
			return true
		}
	}
	return e.malformed || slices.ContainsFunc(e.patch, func(doc manifest.Document) bool {
		if _, plain := wordsOf(doc.Root, nil); !plain {
			return true
		}
		if doc.IsMap() {
			return mergeMayRename(doc)
		}
		return slices.ContainsFunc(doc.Items(), func(operation manifest.Document) bool {
			from := operation.Field("from")
			return holdsIdentity(operation.Field("path").Text()) || operation.Field("op").Text() == "move" && holdsIdentity(from.Text())
		})
	})
}

// directive is the key by which a strategic merge patch deletes or replaces a mapping.
const directive = "$patch"

// mergeMayRename is about the annotations that hold the history: a merge patch keeps the identity.
func mergeMayRename(doc manifest.Document) bool {
	annotations := doc.Field("metadata", "annotations")
	return strings.HasSuffix(refOf(doc).Kind, "List") || annotations.Root != nil && !annotations.IsMap() ||
		!doc.Field(directive).IsNull() && !deletes(doc) ||
		!doc.Field("metadata", directive).IsNull() || !annotations.Field(directive).IsNull()
}

func deletes(patch manifest.Document) bool { return patch.Field(directive).Text() == "delete" }

func holdsIdentity(pointer string) bool {
	return slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata/name", "metadata/namespace"}, strings.Join(pointerKeys(pointer), "/"))
}

// mayVanish reports whether a patch may delete the member.
func (m *member) mayVanish() bool {
	return slices.ContainsFunc(m.edits, func(e *edit) bool { return slices.ContainsFunc(e.patch, deletes) })
}

// canBeReferred reports whether the library may keep a history of the member. It updates no reference to any other.
func (m *member) canBeReferred() bool {
	return slices.ContainsFunc(m.edits, func(e *edit) bool {
		return e.list == configMaps || e.list == secrets || e.list == settings && e.layer.changesIdentity() ||
			slices.ContainsFunc(e.patch, manifest.Document.IsList)
	})
}

// mentions lists the strings that the member may hold when the library updates references.
func (m *member) mentions() []string {
	words := slices.Clone(m.words)
	for _, e := range m.edits {
		for _, doc := range e.patch {
			words, _ = wordsOf(doc.Root, words)
		}
		if e.list == settings {
			words = append(words, e.layer.Namespace)
			for _, value := range e.layer.CommonAnnotations {
				words = append(words, value)
			}
		}
	}
	return words
}
