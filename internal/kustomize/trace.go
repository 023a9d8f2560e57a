package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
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
	origin origin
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
	for _, s := range b.steps[o.step:] {
		if !s.layer.reaches(first.layer) {
			continue
		}
		for _, m := range tr.matches(s) {
			if m.wrote || !best.wrote && m.depth > best.depth {
				best = m
			}
		}
	}
	return best.site
}

func (t trace) matches(s step) []match {
	l := s.layer
	switch s.list {
	case configMaps, secrets:
		return t.generated(s)
	case mergePatches:
		return t.patched(s, string(l.PatchesStrategicMerge[s.index]), s.path(), nil)
	case patches:
		return t.patched(s, l.Patches[s.index].Patch, s.path().Key("patch"), l.Patches[s.index].Target)
	case jsonPatches:
		return t.patched(s, l.PatchesJson6902[s.index].Patch, s.path().Key("patch"), l.PatchesJson6902[s.index].Target)
	case otherTransforms:
		if setting := t.setting(l); setting != nil {
			return []match{{t.site(t.Tracer, l.at(setting)), len(t.field), true}}
		}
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
		written, _ := item.Value(manifest.Kustomize)
		n := likeness(written, built)
		if name := item.Field("name").Text(); name != "" && name != fields["name"] {
			// A prefix or hash may have been added to a name that refers to another object.
			if builtName, _ := fields["name"].(string); !isOrigin || i != index || !strings.Contains(builtName, name) {
				continue
			}
			n++
		} else if name != "" {
			n += 2
		}
		if n > most || n == most && i == index && (n > 0 || isOrigin) {
			best, most = i, n
		}
	}
	return best
}

// patched follows the field in a patch, if that is aimed at the object.
func (t trace) patched(s step, text string, textAt manifest.Path, target *types.Selector) []match {
	if target != nil && !t.selectedBy(target) {
		return nil
	}
	docs := t.parse(s.file)
	if s.file == "" {
		docs = t.inline(text, t.site(t.Tracer, s.layer.at(textAt)))
	}
	var found []match
	for _, doc := range docs {
		if ref := refOf(doc); doc.IsMap() && (target != nil || ref.Kind == t.origin.ref.Kind && t.isNamed(func(name string) bool { return name == ref.Name })) {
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
	parts := strings.Split(pointer, "/")[1:]
	if len(parts) == 0 || len(parts) > len(t.field) {
		return 0, false
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for i, part := range parts {
		if !t.field[i].InList && t.field[i].Key != unescape.Replace(part) {
			return 0, false
		}
	}
	return len(parts), true
}

// isNamed tries the name that the object started with and the one that it ended with.
func (t trace) isNamed(fits func(string) bool) bool {
	return fits(t.origin.ref.Name) || fits(t.object.Name())
}

func (t trace) selectedBy(target *types.Selector) bool {
	fits := func(pattern string) func(string) bool {
		return func(text string) bool {
			ok, _ := regexp.MatchString("^(?:"+pattern+")$", text)
			return ok || pattern == ""
		}
	}
	selects := func(selector string, fields manifest.Object) bool {
		set := labels.Set{}
		for key, value := range fields {
			set[key] = fmt.Sprint(value)
		}
		parsed, err := labels.Parse(selector)
		return err != nil || parsed.Matches(set)
	}
	id := t.object.ID()
	return fits(target.Kind)(id.Kind) && fits(target.Group)(id.Group) && t.isNamed(fits(target.Name)) &&
		selects(target.LabelSelector, t.object.Map("metadata", "labels")) &&
		selects(target.AnnotationSelector, t.object.Map("metadata", "annotations"))
}

// setting finds the field of a kustomization file, other than a patch, that wrote the field.
func (t trace) setting(l *layer) manifest.Path {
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
	for i, entry := range l.Replicas {
		if key == "replicas" && text == fmt.Sprint(entry.Count) && t.isNamed(func(name string) bool { return name == entry.Name }) {
			return manifest.Keys("replicas").Index(i).Key("count")
		}
	}
	for i, entry := range l.Images {
		if key == "image" && strings.HasPrefix(text, cmp.Or(entry.NewName, entry.Name)) && strings.Contains(text, entry.NewTag) {
			return manifest.Keys("images").Index(i)
		}
	}
	return nil
}

// generated finds the source of a data key in a generator of the object.
func (t trace) generated(s step) []match {
	args, kind := s.generator()
	if kind != t.origin.ref.Kind || args.Name != t.origin.ref.Name || len(t.field) != 2 || t.field[0].Key == "metadata" {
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
