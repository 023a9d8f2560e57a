package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/manifest"
)

// match is how well one piece of source accounts for a field.
type match struct {
	site Site
	// depth is how many steps of the field's path the source has.
	depth int
	// wrote says that it has the whole path, with the value that was built.
	wrote bool
}

// trace is the search for the source of one field of one built object.
type trace struct {
	*Bundle
	Tracer
	object manifest.Object
	origin *origin
	field  manifest.Path
}

// Locate says where a field of a built object is written: in the last patch or
// setting that gave it its value, else in the object's own document. For a
// field that is absent, it gives the source that comes nearest to it.
func (b *Bundle) Locate(t Tracer, object manifest.Object, field manifest.Path) Site {
	o, ok := b.originOf(object)
	if !ok {
		return b.site(t, b.top.at(nil))
	}
	tr := trace{b, t, object, o, field}
	first := b.steps[o.step]
	best := match{site: b.site(t, first.layer.at(first.path()))}
	if !o.doc.IsNull() {
		best = tr.follow(o.doc, 0, true)
	}
	marks := b.marksOf(o, object)
	for _, e := range tr.candidates() {
		if !marks.selectedBy(e.target) {
			continue
		}
		for _, m := range tr.matches(e) {
			if m.wrote || !best.wrote && m.depth > best.depth {
				best = m
			}
		}
		marks.apply(e, o.history)
	}
	return best.site
}

// candidates gives the edits that aim at the object. If a patch has given it another identity, that counts too.
func (t trace) candidates() []*edit {
	h := t.origin.history
	edits := t.editsOf(h)
	if built := withoutHash(idOf(t.object.Ref())); built != withoutHash(h.last()) {
		edits = append(edits, t.editsOf(history{h[0], {built, h[0].step}})...)
		slices.SortFunc(edits, compareEdits)
	}
	return slices.Compact(edits)
}

func (t trace) matches(e *edit) []match {
	switch e.list {
	case configMaps, secrets:
		return t.generated(e.step)
	case mergePatches, patches, jsonPatches:
		return t.patched(e)
	}
	if setting := t.setting(e.step); setting != nil {
		return []match{{t.site(t.Tracer, e.layer.at(setting)), len(t.field), true}}
	}
	return nil
}

// follow goes down the field's path, from a given step on, in a document that
// stands for the value at that step.
func (t trace) follow(doc manifest.Document, from int, isOrigin bool) match {
	entry, depth := manifest.Entry{Key: doc, Value: doc}, from
	for ; depth < len(t.field); depth++ {
		step := t.field[depth]
		if step.InList {
			built, _ := t.field[:depth+1].In(t.object)
			step.Index = sameItem(entry.Value.Items(), built, step.Index, isOrigin)
		}
		next, n := entry.Value.Find(manifest.Path{step})
		if n == 0 {
			break
		}
		entry = next
	}
	m := match{site: siteOf(entry, depth == len(t.field)), depth: depth}
	if built, ok := t.field.In(t.object); ok && depth == len(t.field) && !entry.Value.IsMap() && !entry.Value.IsList() {
		written, _ := entry.Value.Value(manifest.Kustomize)
		// Every patch repeats the name and kind, and does not set them.
		m.wrote = fmt.Sprint(written) == fmt.Sprint(built) && (isOrigin || from > 0 || !isIdentity(t.field))
	}
	return m
}

func isIdentity(field manifest.Path) bool {
	return slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}, field.String())
}

// sameItem finds the item of a written list that became a built one, since
// patches reorder lists. It gives -1 if there is none.
func sameItem(items []manifest.Document, built any, index int, isOrigin bool) int {
	best, most := -1, 0
	fields, _ := built.(map[string]any)
	for i, item := range items {
		n := 0
		if name := item.Field("name").Text(); name != "" && name != fields["name"] {
			// A prefix or hash may have been added to a name that refers to another object.
			if builtName, _ := fields["name"].(string); !isOrigin || i != index || !strings.Contains(builtName, name) {
				continue
			}
			n++
		} else if name != "" {
			n += 2
		}
		written, _ := item.Value(manifest.Kustomize)
		n += likeness(written, built)
		if n > most || n == most && i == index && (n > 0 || isOrigin) {
			best, most = i, n
		}
	}
	return best
}

// patched follows the field in a patch that aims at the object.
func (t trace) patched(e *edit) []match {
	found := t.inPatch(e, e.patch)
	if len(found) > 0 && e.file == "" {
		text, at, _ := e.inlinePatch()
		return t.inPatch(e, t.inline(text, t.site(t.Tracer, e.layer.at(at))))
	}
	return found
}

func (t trace) inPatch(e *edit, docs []manifest.Document) []match {
	var found []match
	for _, doc := range unwrapLists(docs) {
		if doc.IsMap() && (e.isFor(doc, t.origin.history) || idOf(refOf(doc)) == withoutHash(idOf(t.object.Ref()))) {
			found = append(found, t.follow(doc, 0, false))
		}
		for _, operation := range doc.Items() {
			if n, ok := t.pointsAlong(operation.Field("path").Text()); ok && !operation.Field("value").IsNull() {
				found = append(found, t.follow(operation.Field("value"), n, false))
			}
		}
	}
	return found
}

// pointsAlong reports whether a JSON pointer leads along the field's path, and
// how far. Any index fits, since later patches shift items.
func (t trace) pointsAlong(pointer string) (int, bool) {
	parts := pointerKeys(pointer)
	if len(parts) == 0 || len(parts) > len(t.field) {
		return 0, false
	}
	for i, part := range parts {
		if !t.field[i].InList && t.field[i].Key != part {
			return 0, false
		}
	}
	return len(parts), true
}

// setting finds the field of a step, other than a patch or generator, that wrote the field.
func (t trace) setting(s step) manifest.Path {
	l := s.layer
	built, ok := t.field.In(t.object)
	if !ok || len(t.field) < 2 {
		return nil
	}
	text, key, above := fmt.Sprint(built), t.field[len(t.field)-1].Key, t.field[len(t.field)-2].Key
	has := func(pairs map[string]string) bool {
		value, ok := pairs[key]
		return ok && value == text
	}
	switch {
	case s.list == replicas && key == "replicas" && text == fmt.Sprint(l.Replicas[s.index].Count):
		return s.path().Key("count")
	case s.list == images && key == "image" && gives(l.Images[s.index], text):
		return s.path()
	case s.list != settings:
		return nil
	case t.field.String() == "metadata.namespace" && l.Namespace == text,
		t.field.String() == "metadata.name" && t.object.Kind() == "Namespace" && l.Namespace == text:
		return manifest.Keys("namespace")
	case above == "annotations" && has(l.CommonAnnotations):
		return manifest.Keys("commonAnnotations", key)
	case above != "annotations" && has(l.CommonLabels):
		return manifest.Keys("commonLabels", key)
	}
	for i, entry := range l.Labels {
		if above != "annotations" && has(entry.Pairs) {
			return manifest.Keys("labels").Index(i).Key("pairs", key)
		}
	}
	return nil
}

// gives reports whether an entry of images can have made a reference.
func gives(entry types.Image, reference string) bool {
	rest, ok := strings.CutPrefix(reference, cmp.Or(entry.NewName, entry.Name))
	return ok && (rest == "" || rest[0] == ':' || rest[0] == '@') && strings.Contains(rest, entry.NewTag) && strings.Contains(rest, entry.Digest)
}

// generated finds the source of a data key in a generator of the object.
func (t trace) generated(s step) []match {
	args, _ := s.generator()
	if len(t.field) != 2 || t.field[0].Key == "metadata" {
		return nil
	}
	key := t.field[1].Key
	var found []match
	add := func(site Site) { found = append(found, match{site, len(t.field), true}) }
	inFile := func(name string, line int) Site {
		return Site{Position: manifest.Position{File: t.artifact.Origin(name), Line: line}, body: line}
	}
	for _, entry := range args.EnvSources {
		name := path.Join(s.layer.dir, entry)
		for i, line := range bytes.Split(t.files[name].Data, []byte("\n")) {
			if bytes.HasPrefix(bytes.TrimLeft(line, " \t\ufeff"), []byte(key+"=")) {
				add(inFile(name, i+1))
			}
		}
	}
	for i, entry := range args.LiteralSources {
		if strings.HasPrefix(entry, key+"=") {
			site := t.site(t.Tracer, s.layer.at(s.path().Key("literals").Index(i)))
			site.Quoted = true // a generator makes only strings
			add(site)
		}
	}
	for _, entry := range args.FileSources {
		if fileKey, file := splitFileSource(entry); fileKey == key {
			add(inFile(path.Join(s.layer.dir, file), 1))
		}
	}
	return found
}
