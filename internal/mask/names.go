package mask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// names gives an alias to each part of an identity that a secret has shaped. An alias tells
// such objects apart, is the same in each run and is one word to a shell.
// It is made of public facts, so it gives no guess away.
type names struct {
	aliases map[string]string
	taken   map[string]bool
	// tries counts the aliases that have been made of the same facts.
	tries map[manifest.Digest]int64
	// hidden says which parts of an identity are hidden.
	hidden map[manifest.ID][4]bool
	// public has the parts of other identities, which stay in a text although they equal hidden ones.
	public map[string]bool
	// passages has what is replaced in any text, by its first word, the longest first.
	passages map[string][]passage
}

type passage struct{ text, alias string }

// parts lists those of a reference, in the order of [taint.Identity].
func parts(ref manifest.Ref) [4]string {
	return [4]string{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name}
}

func hiddenParts(object *render.Object) (hidden [4]bool) {
	if len(object.Sensitive) > 0 {
		for i, field := range taint.Identity() {
			hidden[i] = parts(object.Ref)[i] != "" && object.IsSensitive(field)
		}
	}
	return hidden
}

func newNames(owners []*render.Owner) *names {
	n := &names{
		aliases: map[string]string{}, taken: map[string]bool{}, tries: map[manifest.Digest]int64{},
		hidden: map[manifest.ID][4]bool{}, public: map[string]bool{}, passages: map[string][]passage{},
	}
	var refs []manifest.Ref
	for object := range objectsOf(owners) {
		if hidden := hiddenParts(object); hidden != [4]bool{} {
			n.add(object, hidden)
			refs = append(refs, object.Ref)
		}
	}
	if len(refs) == 0 {
		return n
	}
	for object := range objectsOf(owners) {
		for i, part := range parts(object.Ref) {
			n.public[part] = n.public[part] || !n.hidden[object.Ref.ID()][i]
		}
	}
	for _, ref := range refs {
		n.addPassage(ref.String(), n.ref(ref).String())
		ref.Namespace = ""
		n.addPassage(ref.String(), n.ref(ref).String())
	}
	for part, alias := range n.aliases {
		if !n.public[part] {
			n.addPassage(part, alias)
		}
	}
	for _, passages := range n.passages {
		slices.SortFunc(passages, func(a, b passage) int { return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.text, b.text)) })
	}
	return n
}

func (n *names) add(object *render.Object, hidden [4]bool) {
	id := object.Ref.ID()
	// The server drops the namespace of a kind that has none, and so do findings.
	for _, id := range []manifest.ID{id, {Group: id.Group, Kind: id.Kind, Name: id.Name}} {
		all := n.hidden[id]
		for i := range all {
			all[i] = all[i] || hidden[i]
		}
		n.hidden[id] = all
	}
	facts := []any{object.Template}
	for i, part := range parts(object.Ref) {
		if !hidden[i] && i > 0 {
			facts = append(facts, part)
		}
	}
	if object.Owner != nil {
		facts = append(facts, n.ref(object.Owner.Ref).String())
	}
	for i, part := range parts(object.Ref) {
		if hidden[i] && n.aliases[part] == "" {
			n.aliases[part] = n.newAlias(manifest.Sum(facts, int64(i)))
		}
	}
}

func (n *names) newAlias(facts manifest.Digest) string {
	for {
		n.tries[facts]++
		digest := manifest.Sum(facts, n.tries[facts])
		if alias := fmt.Sprintf("hidden-%x", digest[:3]); !n.taken[alias] {
			n.taken[alias] = true
			return alias
		}
	}
}

func (n *names) addPassage(text, alias string) {
	if first, rest := taint.FirstWord(text); first != "" && text != alias {
		first = strings.ToLower(first)
		n.passages[first] = append(n.passages[first], passage{rest, alias})
	}
}

func (n *names) ref(ref manifest.Ref) manifest.Ref {
	if len(n.aliases) == 0 {
		return ref
	}
	hidden, known := n.hidden[ref.ID()]
	for i, part := range []*string{&ref.APIVersion, &ref.Kind, &ref.Namespace, &ref.Name} {
		if alias := n.aliases[*part]; alias != "" && (hidden[i] || !known && !n.public[*part]) {
			*part = alias
		}
	}
	return ref
}

// Ref names an object as it may be shown.
func (m *Redactor) Ref(ref manifest.Ref) manifest.Ref { return m.names.ref(ref) }

// Names replaces the hidden names of objects in a text.
func (m *Redactor) Names(text string) string {
	if len(m.names.passages) == 0 {
		return text
	}
	return taint.Replace(text, func(word string, offset int) (int, string) {
		for _, p := range m.names.passages[strings.ToLower(word)] {
			if taint.StartsWith(text[offset:], p.text) {
				return len(p.text), p.alias
			}
		}
		return 0, ""
	})
}
