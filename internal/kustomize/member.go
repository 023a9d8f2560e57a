package kustomize

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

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
			read, ok := readResources(files[s.file])
			if !ok {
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
	if b.openEnded || len(b.top.BuildMetadata) > 0 || b.top.SortOptions != nil && b.top.SortOptions.Order != types.FIFOSortOrder {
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
