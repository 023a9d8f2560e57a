package manifest

import "maps"

// Object is a Kubernetes object, or any other mapping, as JSON data. Its values
// are nil, bool, int64, float64, string, []any and map[string]any.
//
// Objects are shared between clusters and goroutines, so treat one that you did
// not make as read-only: change it through [Object.With] or a [Object.Clone].
// The getters give the zero value for a field that is absent or of another type.
type Object map[string]any

// APIVersion returns apiVersion.
func (o Object) APIVersion() string { return o.Text("apiVersion") }

// Kind returns kind.
func (o Object) Kind() string { return o.Text("kind") }

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

// Label returns one label's value.
func (o Object) Label(key string) string { return o.Text("metadata", "labels", key) }

// Annotation returns one annotation's value.
func (o Object) Annotation(key string) string { return o.Text("metadata", "annotations", key) }

// Ref names the object.
func (o Object) Ref() Ref {
	meta := o.Map("metadata")
	return Ref{APIVersion: o.APIVersion(), Kind: o.Kind(), Namespace: meta.Text("namespace"), Name: meta.Text("name")}
}

// ID identifies the object.
func (o Object) ID() ID { return o.Ref().ID() }

// Get returns the value below a chain of keys.
func (o Object) Get(keys ...string) any {
	var value any = map[string]any(o)
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// Text returns the string below a chain of keys.
func (o Object) Text(keys ...string) string {
	s, _ := o.Get(keys...).(string)
	return s
}

// Bool returns the boolean below a chain of keys.
func (o Object) Bool(keys ...string) bool {
	b, _ := o.Get(keys...).(bool)
	return b
}

// Map returns the mapping below a chain of keys.
func (o Object) Map(keys ...string) Object {
	m, _ := o.Get(keys...).(map[string]any)
	return m
}

// List returns the list below a chain of keys.
func (o Object) List(keys ...string) []any {
	l, _ := o.Get(keys...).([]any)
	return l
}

// Maps returns a list of mappings. An item of another type is nil, so indices hold.
func (o Object) Maps(keys ...string) []Object {
	list := o.List(keys...)
	items := make([]Object, len(list))
	for i, item := range list {
		items[i], _ = item.(map[string]any)
	}
	return items
}

// Texts returns a list of strings. An item of another type is empty, so indices hold.
func (o Object) Texts(keys ...string) []string {
	list := o.List(keys...)
	items := make([]string, len(list))
	for i, item := range list {
		items[i], _ = item.(string)
	}
	return items
}

// With returns an object that has value below a chain of keys, and shares all else with o.
func (o Object) With(value any, keys ...string) Object {
	out := make(Object, len(o)+1)
	maps.Copy(out, o)
	if len(keys) > 1 {
		value = map[string]any(o.Map(keys[0]).With(value, keys[1:]...))
	}
	out[keys[0]] = value
	return out
}

// Without returns an object that lacks the field below a chain of keys, and shares all else with o.
func (o Object) Without(keys ...string) Object {
	last := len(keys) - 1
	parent := o.Map(keys[:last]...)
	if _, ok := parent[keys[last]]; !ok {
		return o
	}
	parent = maps.Clone(parent)
	delete(parent, keys[last])
	if last == 0 {
		return parent
	}
	return o.With(map[string]any(parent), keys[:last]...)
}

// Clone returns a deep copy.
func (o Object) Clone() Object {
	if o == nil {
		return nil
	}
	return o.MapLeaves(func(leaf any) any { return leaf })
}
