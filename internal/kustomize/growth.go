package kustomize

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/manifest"
)

// isOpenEnded reports whether a step can read any field of one object and write any of another, or change what other steps do.
func (s step) isOpenEnded() bool {
	return slices.Contains([]string{configurations, crds, generators, replacements, transformers, validators, variables}, s.list)
}

// countedRepeat is the part of a regular expression that multiplies its size.
var countedRepeat = regexp.MustCompile(`\{\d`)

// growth ranks a step by how far it can multiply its input. It is zero for one that cannot.
func (b *Bundle) growth(s step) (rank int) {
	repeats := func(expressions ...string) {
		for _, expression := range expressions {
			rank += len(countedRepeat.FindAllStringIndex(expression, -1))
		}
	}
	switch {
	case s.isOpenEnded():
		rank = 1 + len(b.textOf(s))/entryBytes
	case s.list == images:
		repeats(s.layer.Images[s.index].Name)
	case s.list == patches || s.list == jsonPatches:
		text, _, target := s.inlinePatch()
		rank = countCopies([]byte(text)) + countCopies(b.files[s.file].Data)
		if target != nil {
			repeats(target.Group, target.Version, target.Kind, target.Namespace, target.Name)
		}
	}
	return rank
}

// textOf gives a step's entry, and the file that it names.
func (b *Bundle) textOf(s step) string {
	var k types.Kustomization
	s.addTo(&k, "")
	return asJSON(k) + string(b.files[s.file].Data)
}

// countCopies counts the operations of a JSON patch that can double an object.
func countCopies(patch []byte) (copies int) {
	// Without an escape, a tag or UTF-16, the word can be written in only one way.
	if !bytes.Contains(patch, []byte("copy")) && !bytes.ContainsAny(patch, "\\!\x00") {
		return 0
	}
	docs, err := manifest.Parse("", patch)
	if err != nil {
		return 1
	}
	for _, doc := range docs {
		for _, operation := range doc.Items() {
			if !slices.Contains([]string{"add", "remove", "replace", "move", "test"}, operation.Field("op").Text()) {
				copies++
			}
		}
	}
	return copies
}

// multipliers names the steps that can multiply their input, by their content. It is empty if there are none.
func (b *Bundle) multipliers() string {
	var texts []any
	for _, s := range b.steps {
		if b.growth(s) > 0 {
			texts = append(texts, manifest.Sum(b.textOf(s)))
		}
	}
	if texts == nil {
		return ""
	}
	return fmt.Sprintf("%x", manifest.Sum(texts...))
}

// mayExit reports whether the library could call [log.Fatal]. It does if a generator merges
// into odd data, and if it cannot print an object that a reference fits as well as another.
func (b *Bundle) mayExit() bool {
	generated := map[manifest.Ref]bool{}
	for _, s := range b.steps {
		if args, _ := s.generator(); args != nil {
			if merges(args) != generated[s.generated()] {
				return true
			}
			generated[s.generated()] = true
		}
	}
	return slices.ContainsFunc(b.layers[1:], func(l *layer) bool { return l.NamePrefix != "" || l.NameSuffix != "" }) && b.sharesNames()
}

// sharesNames reports whether two objects of one kind have had one name, and end with different ones.
func (b *Bundle) sharesNames() bool {
	for _, origins := range b.origins().byKind {
		last := map[string]string{}
		for _, o := range origins {
			for _, name := range o.history.names() {
				if other, seen := last[name]; seen && other != o.history.last().Name {
					return true
				}
				last[name] = o.history.last().Name
			}
		}
	}
	return false
}

// heaviest gives the place that is the likeliest cause of a build that had to be stopped.
func (b *Bundle) heaviest() place {
	at, most := b.top.at(nil), 0
	for _, s := range b.steps {
		if growth := b.growth(s); growth > most {
			at, most = s.layer.at(s.path()), growth
		}
	}
	if most > 0 {
		return at
	}
	most = len(b.files[b.top.file].Data)
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if size := b.uses[name] * (len(b.files[name].Data) + b.aliasBytes[name]); name != b.top.file && size > most {
			at, most = place{position: manifest.Position{File: b.artifact.Origin(name), Line: 1}}, size
		}
	}
	return at
}
