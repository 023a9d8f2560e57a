package kustomize

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/pkg/manifest"
)

// edit is a step that can change objects which earlier steps have brought in.
type edit struct {
	step
	number int
	// patch has the documents of a patch, and malformed says that it has more that cannot be read.
	patch     []manifest.Document
	malformed bool
	// target is a patch's own, and selector gives the library's matcher of it.
	target   *types.Selector
	selector func() (*types.SelectorRegex, error)
	// ids has the objects that a generator or a patch without a target names.
	ids map[resid.ResId]bool
}

// editIndex finds the edits of an object without a look at those of all others.
type editIndex map[editKey][]*edit

// editKey has no name for an edit that may apply to objects of any name.
type editKey struct {
	scope *layer
	name  string
}

func (b *Bundle) indexEdits() editIndex {
	index := editIndex{}
	for number, s := range b.steps {
		e := &edit{step: s, number: number, ids: map[resid.ResId]bool{}}
		var names []string
		switch s.list {
		case configMaps, secrets:
			ref := s.generated()
			e.ids[idOf(ref)], names = true, []string{ref.Name}
		case mergePatches, patches, jsonPatches:
			names = b.readPatch(e)
		case replicas:
			names = []string{s.layer.Replicas[s.index].Name}
		case settings, images:
			names = []string{""}
		}
		for _, name := range names {
			key := editKey{s.layer.scope(), name}
			index[key] = append(index[key], e)
		}
	}
	return index
}

// readPatch fills in the edit of a patch, and returns the names to index it by.
func (b *Bundle) readPatch(e *edit) (names []string) {
	text, _, target := e.inlinePatch()
	data := []byte(text)
	if e.file != "" {
		data = b.files[e.file].Data
	}
	docs, err := manifest.Parse(b.artifact.Origin(e.file), data)
	e.patch, e.malformed, e.target = docs, err != nil, target
	if target == nil {
		for _, doc := range unwrapLists(docs) {
			ref := refOf(doc)
			e.ids[idOf(ref)], names = true, append(names, ref.Name)
		}
		return names
	}
	e.selector = sync.OnceValues(func() (*types.SelectorRegex, error) { return types.NewSelectorRegex(target) })
	if regexp.QuoteMeta(target.Name) == target.Name {
		return []string{target.Name}
	}
	return []string{""}
}

// inlinePatch gives the text of a patch that is written in its layer, where that is, and the target of any patch.
func (s step) inlinePatch() (text string, at manifest.Path, target *types.Selector) {
	switch s.list {
	case mergePatches:
		return string(s.layer.PatchesStrategicMerge[s.index]), s.path(), nil
	case patches:
		return s.layer.Patches[s.index].Patch, s.path().Key("patch"), s.layer.Patches[s.index].Target
	case jsonPatches:
		return s.layer.PatchesJson6902[s.index].Patch, s.path().Key("patch"), s.layer.PatchesJson6902[s.index].Target
	}
	return "", nil, nil
}

// editsOf gives, in order, the edits that aim at an object as far as its identity goes.
func (b *Bundle) editsOf(h history) []*edit {
	var found []*edit
	from, names := h[0].step, append(h.names(), "")
	for scope := range b.steps[from].layer.scopes() {
		for _, name := range names {
			for _, e := range b.edits()[editKey{scope, name}] {
				if e.number >= from && e.aimsAt(h.before(e.number)) {
					found = append(found, e)
				}
			}
		}
	}
	slices.SortFunc(found, compareEdits)
	return slices.Compact(found)
}

func compareEdits(a, b *edit) int { return a.number - b.number }

// isFor reports whether a document of a merge patch that aims at an object is the one for it.
func (e *edit) isFor(doc manifest.Document, h history) bool {
	return e.target != nil || h.before(e.number).has(idOf(refOf(doc)))
}

// aimsAt mirrors the library: a target fits an object's first or current name and
// namespace, and anything else that names an object fits any identity that it has had.
func (e *edit) aimsAt(h history) bool {
	first, current := h[0], h.last()
	switch {
	case e.list == settings || e.list == images:
		return true
	case e.list == replicas:
		return slices.Contains(h.names(), e.layer.Replicas[e.index].Name)
	case e.target == nil:
		return slices.ContainsFunc(h, func(id identity) bool { return e.ids[id.ResId] })
	}
	s, err := e.selector() // the build reports a bad expression
	return err == nil && s.MatchGvk(current.Gvk) &&
		(s.MatchName(first.Name) || s.MatchName(current.Name)) &&
		(s.MatchNamespace(first.Namespace) || s.MatchNamespace(current.Namespace))
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// pointerKeys splits a JSON pointer.
func pointerKeys(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		keys[i] = unescapePointer.Replace(key)
	}
	return keys
}
