package guard

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// entry is one item of managedFields.
type entry struct {
	manager, subresource string
	apiVersion           string
	apply                bool
	time                 string
	fields               manifest.Object
}

func entriesOf(object manifest.Object) []entry {
	items := object.Maps("metadata", "managedFields")
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{
			manager: item.Text("manager"), subresource: item.Text("subresource"), apiVersion: item.APIVersion(),
			apply: item.Text("operation") == "Apply", time: item.Text("time"), fields: item.Map("fieldsV1"),
		}
	}
	return entries
}

// before reports whether the entry was surely written before a time. Its own is cut to seconds.
func (e entry) before(t time.Time) bool {
	written, err := time.Parse(time.RFC3339, e.time)
	return err == nil && written.Add(time.Second).Before(t)
}

// isOf reports whether the entry is that of an owner's controller.
func (e entry) isOf(kind Kind) bool {
	return e.subresource == "" && slices.Contains(kind.managers(), e.manager)
}

// owns reports whether the entry holds the field, the atomic value around it, or something below it.
func (e entry) owns(p path) bool { return p.heldIn(e.fields) }

func (p path) heldIn(node manifest.Object) bool {
	for _, s := range p.serverUnit() {
		node = node.Map(s.id)
	}
	return node != nil
}

// serverUnit cuts the path at the first value that server-side apply replaces whole.
func (p path) serverUnit() path {
	return p.cut(func(s step) bool { return s.id == "" || s.inAtomic })
}

func (p path) cut(before func(step) bool) path {
	if i := slices.IndexFunc(p, before); i >= 0 {
		return p[:i]
	}
	return p
}

// shape tells how the server merges one place in an object. For a built-in kind
// its schema says. For a custom one the managedFields do, which follow the
// schema; in doubt a list is atomic, which never clears a write.
type shape struct {
	// path shares its array with those of the other places on one walk, so copy it to keep it.
	path   path
	custom bool
	schema *schema.Shape
	// nodes are the parts of the managedFields entries that reach this place.
	nodes []manifest.Object
}

func shapeOf(c Change) shape {
	object := c.Object()
	const usualDepth = 10
	s := shape{path: make(path, 0, usualDepth), custom: IsCustom(object.ID())}
	if builtin := schema.Newest().Builtin(object.APIVersion(), object.Kind()); builtin != nil {
		s.schema = builtin.Shape()
	} else {
		metadata := schema.Newest().Builtin("v1", "ConfigMap").Shape().Field("metadata")
		s.schema = &schema.Shape{Type: schema.Map, Fields: map[string]*schema.Shape{"metadata": metadata}}
	}
	for _, e := range slices.Concat(entriesOf(c.Before), entriesOf(c.After)) {
		s.nodes = append(s.nodes, e.fields)
	}
	return s
}

// IsCustom reports whether an object's kind is not one of Kubernetes' own.
func IsCustom(id manifest.ID) bool {
	_, builtin := (*schema.CRDs)(nil).Namespaced(id.Group, id.Kind)
	return !builtin
}

func (s shape) child(to step) shape {
	s.path, s.nodes = append(s.path, to), below(s.nodes, to.id)
	if s.schema != nil && to.InList {
		s.schema = s.schema.Elem
	} else if s.schema != nil {
		s.schema = s.schema.Field(to.Key)
	}
	return s
}

// below steps into each of the managedFields nodes that has a child of that name.
func below(nodes []manifest.Object, id string) (children []manifest.Object) {
	for _, node := range nodes {
		if child := node.Map(id); child != nil {
			children = append(children, child)
		}
	}
	return children
}

// key steps into a mapping.
func (s shape) key(key string) shape {
	to := keyStep(key)
	to.inAtomic = s.atomic()
	return s.child(to)
}

// atomic reports whether the mapping here is replaced whole.
func (s shape) atomic() bool {
	if s.schema != nil {
		return s.schema.Atomic
	}
	return len(s.nodes) > 0 && !slices.ContainsFunc(s.nodes, func(node manifest.Object) bool { return len(node) > 0 })
}

// listKeys returns the fields that identify the entries of the list here, or reports that it is a set.
func (s shape) listKeys() (keys []string, set bool) {
	if s.schema != nil {
		return slices.Sorted(slices.Values(s.schema.Keys)), s.schema.Set
	}
	for _, node := range s.nodes {
		for id := range node {
			var fields map[string]any
			if text, ok := strings.CutPrefix(id, "k:"); ok && json.Unmarshal([]byte(text), &fields) == nil {
				keys = slices.AppendSeq(keys, maps.Keys(fields))
			}
			set = set || strings.HasPrefix(id, "v:")
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), set
}

// entries gives a step for each entry of each list. If they cannot all be told apart, they go by index.
func (s shape) entries(lists ...[]any) [][]step {
	keys, set := s.listKeys()
	steps := make([][]step, len(lists))
	distinct := true
	for n, list := range lists {
		seen := make(map[string]bool, len(list))
		for i, item := range list {
			to := entryStep(i, item, keys, set)
			distinct = distinct && to.id != "" && !seen[to.id]
			seen[to.id] = true
			steps[n] = append(steps[n], to)
		}
	}
	for _, list := range steps {
		for i := range list {
			if !distinct {
				list[i] = step{Step: list[i].Step}
			}
		}
	}
	return steps
}

func entryStep(index int, item any, keys []string, set bool) step {
	to := step{Step: manifest.Step{Index: index, InList: true}}
	if set {
		text, _ := json.Marshal(item) // JSON data always encodes
		to.id, to.member = "v:"+string(text), item
		return to
	}
	fields, _ := item.(map[string]any)
	var pairs []string
	for _, key := range keys {
		if value := keyValue(fields, key); value != nil && (key != "protocol" || to.keys != nil || len(keys) == 1) {
			to.keys = manifest.Object(to.keys).With(value, key)
			text, _ := json.Marshal(value) // many times as fast as for the whole mapping
			pairs = append(pairs, `"`+key+`":`+string(text))
		}
	}
	if to.keys != nil {
		to.id = "k:{" + strings.Join(pairs, ",") + "}"
	}
	return to
}
