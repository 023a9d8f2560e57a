package expand

import (
	"encoding/base64"
	"index/suffixarray"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// tracer follows the values of a template into its objects. It finds most of them
// there as they are, and renders again with other values to settle the rest.
type tracer struct {
	objects []*render.Object
	values  manifest.Object
	// origin says where a value is written, and whether that is a text with others in it. It gives no object for a secret.
	origin func(manifest.Path) (from render.Field, part bool)
	// rerender gives the counterpart of each object with other values, or nil if that fails.
	rerender func(values manifest.Object) []manifest.Object
	// words gives those of the template itself.
	words func() vocabulary

	mu sync.Mutex
}

// traced is one value.
type traced struct {
	render.Flow
	path manifest.Path
	// sinks lists the fields of Secrets and of owners that it shapes.
	sinks []render.Field
}

// maxProbes bounds the renders that tell values apart. Those that are left together are all taken to go into a Secret.
const maxProbes = 8

func isSecret(object *render.Object) bool { return taint.IsSecretKind(object.Ref.Kind) }

// isSink reports whether an object is a Secret, or hands values to what may make one.
func isSink(object *render.Object) bool {
	group := object.Ref.ID().Group
	return isSecret(object) || group == render.HelmGroup || group == render.KustomizeGroup || group == render.OperatorGroup ||
		object.Ref.Kind == "ConfigMap" && object.Owner.ID().Group == render.OperatorGroup
}

func (t *tracer) flows() []render.Flow {
	var values []*traced
	for path, leaf := range t.values.Leaves() {
		if from, part := t.origin(path); from.Object != nil && taint.Text(leaf) != "" {
			flow := render.Flow{From: from, Part: part, Value: taint.Text(leaf), Credential: isCredentialAt(t.values, path, leaf)}
			values = append(values, &traced{Flow: flow, path: slices.Clone(path)})
		}
	}
	slices.SortFunc(values, func(a, b *traced) int { return comparePaths(a.path, b.path) })
	others := sync.OnceValue(func() *leafIndex { return indexLeaves(t.objects, func(o *render.Object) bool { return !isSecret(o) }) })
	findSinks := sync.OnceFunc(func() { t.findSinks(values, others) })
	isSecretValue := func(v *traced) bool { return v.Credential || inSecret(v.sinks) }
	shapedBySecrets := sync.OnceValues(func() ([]render.Field, bool) {
		return t.probe(slices.DeleteFunc(slices.Clone(values), func(v *traced) bool { return !isSecretValue(v) }))
	})
	flows := make([]render.Flow, 0, len(values))
	for i, v := range values {
		flows = append(flows, v.Flow)
		flows[i].Sinks = func() []render.Field {
			findSinks()
			return v.sinks
		}
		flows[i].Shapes = func() []render.Field {
			if findSinks(); isSecretValue(v) {
				if fields, ok := shapedBySecrets(); ok {
					return fields
				}
			}
			return others().find(v.Value, -1)
		}
	}
	for _, word := range t.passwords() {
		shapes := func() []render.Field {
			return slices.Concat(others().find(word, -1), others().find(base64.RawStdEncoding.EncodeToString([]byte(word)), -1))
		}
		flows = append(flows, render.Flow{Value: word, Credential: true, Shapes: shapes, Sinks: func() []render.Field { return nil }})
	}
	return flows
}

// passwords lists the words in the Secrets that look like passwords. The template's own defaults may have put them elsewhere too.
func (t *tracer) passwords() []string {
	var words []string
	for _, object := range t.objects {
		if !isSecret(object) {
			continue
		}
		for path, leaf := range object.Data.Leaves() {
			if plain, ok := taint.Decode(taint.Text(leaf)); ok && path[0].Key == "data" {
				words = append(words, taint.RandomWords(plain)...)
			} else if path[0].Key == "stringData" {
				words = append(words, taint.RandomWords(taint.Text(leaf))...)
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func inSecret(fields []render.Field) bool {
	return slices.ContainsFunc(fields, func(f render.Field) bool { return isSecret(f.Object) })
}

func (t *tracer) findSinks(values []*traced, others func() *leafIndex) {
	if !slices.ContainsFunc(t.objects, isSink) {
		return
	}
	sinks, names := indexLeaves(t.objects, isSink), taint.Words{}
	for _, object := range t.objects {
		names.Add([]any{object.Ref.Namespace, object.Ref.Name})
	}
	// A value that is in other objects too may be in a Secret by chance. One that is in no Secret may be there in another form.
	var everywhere, nowhere, suspects []*traced
	for _, v := range values {
		if taint.Every(v.Value, names.Has) && len(taint.WordsOf(v.Value)) > 0 {
			continue
		}
		v.sinks = sinks.find(v.Value, -1)
		switch elsewhere := len(others().find(v.Value, 1)) > 0; {
		case v.Credential:
		case elsewhere && inSecret(v.sinks):
			everywhere = append(everywhere, v)
		case !elsewhere && len(v.sinks) == 0 && !t.words().has(v.Value):
			nowhere = append(nowhere, v)
		case len(v.sinks) == 0 && t.words().suspects(v.path, v.Value):
			suspects = append(suspects, v)
		}
	}
	t.settle(everywhere)
	t.settle(nowhere)
	t.settle(suspects)
}

// settle finds the values that shape a sink, by halving the groups that do.
func (t *tracer) settle(values []*traced) {
	var whole []render.Field
	for _, object := range t.objects {
		if isSecret(object) {
			whole = append(whole, render.Field{Object: object})
		}
	}
	for groups, probes := [][]*traced{values}, 0; len(groups) > 0 && probes < maxProbes; groups, probes = groups[1:], probes+1 {
		group := groups[0]
		fields, ok := t.probe(group)
		if fields = slices.DeleteFunc(fields, func(f render.Field) bool { return !isSink(f.Object) }); !ok {
			fields = whole
		}
		for _, v := range group {
			v.sinks = fields
		}
		if len(fields) > 0 && len(group) > 1 {
			groups = append(groups, group[:len(group)/2], group[len(group)/2:])
		}
	}
}

// probe lists the fields that some values shape, and reports whether it can tell.
func (t *tracer) probe(values []*traced) (shaped []render.Field, ok bool) {
	if len(values) == 0 {
		return nil, true
	}
	paths := make([]manifest.Path, len(values))
	for i, v := range values {
		paths[i] = v.path
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	counterparts := t.rerender(varyAt(t.values, paths))
	for i, counterpart := range counterparts {
		fields, keys := taint.Differences(t.objects[i].Data, counterpart)
		for _, field := range fields {
			isKey := len(keys) > 0 && slices.Equal(field, keys[0])
			if isKey {
				keys = keys[1:]
			}
			shaped = append(shaped, render.Field{Object: t.objects[i], Path: field, IsKey: isKey && counterpart != nil})
		}
	}
	return shaped, counterparts != nil
}

// varyAt copies values, with others in some fields.
func varyAt(values manifest.Object, fields []manifest.Path) manifest.Object {
	varied := values.Clone()
	for _, field := range fields {
		last := field[len(field)-1]
		switch parent, _ := field[:len(field)-1].In(varied); parent := parent.(type) {
		case map[string]any:
			parent[last.Key] = taint.Vary(parent[last.Key], nil)
		case []any:
			parent[last.Index] = taint.Vary(parent[last.Index], nil)
		}
	}
	return varied
}

func isCredentialAt(values manifest.Object, field manifest.Path, leaf any) bool {
	parent, _ := field[:len(field)-1].In(values)
	siblings, _ := parent.(map[string]any)
	return taint.IsCredential(taint.NameOf(field[len(field)-1].Key, manifest.Object(siblings).Text), taint.Text(leaf))
}

// leafIndex finds the fields that hold a text, in any letter case.
type leafIndex struct {
	text   *suffixarray.Index
	fields []render.Field
	// ends has the offset in text at which each field ends.
	ends  []int
	found map[string][]render.Field
	mu    sync.Mutex
}

// indexLeaves reads a Secret's data decoded too, and passes over its metadata. Each field lies between two NULs.
func indexLeaves(objects []*render.Object, include func(*render.Object) bool) *leafIndex {
	x, text := &leafIndex{found: map[string][]render.Field{}}, []byte{0}
	for _, object := range objects {
		if !include(object) || object.Ref.Kind == "CustomResourceDefinition" {
			continue
		}
		secret := isSecret(object)
		for path, leaf := range object.Data.Leaves() {
			if secret && slices.Contains([]string{"apiVersion", "kind", "metadata", "type"}, path[0].Key) {
				continue
			}
			value := taint.Text(leaf)
			if plain, ok := taint.Decode(value); ok && secret {
				value += "\x00" + plain
			}
			text = append(append(text, strings.ToLower(value)...), 0)
			x.fields, x.ends = append(x.fields, render.Field{Object: object, Path: slices.Clone(path)}), append(x.ends, len(text)-1)
		}
	}
	x.text = suffixarray.New(text)
	return x
}

// find gives at most limit fields, or all if that is negative. It looks for a short text only as a whole value, since that is a part of so many.
func (x *leafIndex) find(text string, limit int) []render.Field {
	const short = 3
	if text = strings.ToLower(text); len(text) <= short {
		text = "\x00" + text + "\x00"
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	fields, known := x.found[text]
	if known {
		return fields
	}
	for _, offset := range x.text.Lookup([]byte(text), limit) {
		if i, _ := slices.BinarySearch(x.ends, offset+1); i < len(x.fields) {
			fields = append(fields, x.fields[i])
		}
	}
	if limit < 0 {
		x.found[text] = fields
	}
	return fields
}
