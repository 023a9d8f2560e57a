package render

import (
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

type objectKey struct {
	target string
	id     manifest.ID
}

// index finds objects by identity and by kind. The first of two with one identity counts.
type index struct {
	byID   map[objectKey]*Object
	byKind map[objectKey][]*Object
}

func newIndex() *index {
	return &index{byID: map[objectKey]*Object{}, byKind: map[objectKey][]*Object{}}
}

// add reports whether the object is new.
func (x *index) add(target string, object *Object) bool {
	id := object.Ref.ID()
	if x.byID[objectKey{target, id}] != nil {
		return false
	}
	x.byID[objectKey{target, id}] = object
	kind := objectKey{target, manifest.ID{Group: id.Group, Kind: id.Kind}}
	x.byKind[kind] = append(x.byKind[kind], object)
	return true
}

func (x *index) get(target string, id manifest.ID) *Object { return x.byID[objectKey{target, id}] }

func (x *index) list(target, group, kind string) []*Object {
	return x.byKind[objectKey{target, manifest.ID{Group: group, Kind: kind}}]
}

// View is the cluster as one owner's controller sees it. It remembers each
// answer: if the finished render would answer otherwise, the render is repeated.
type View struct {
	pass *pass
	home string
	// holds has one test for each answer given.
	holds []func(*Cluster) bool
	read  []*Content
	// missed says that something was asked for that a later owner might still bring.
	missed bool
	// usedSettings says that the result depends on how Flux is set up.
	usedSettings bool
}

// Root returns the root of the cluster being rendered.
func (v *View) Root() Root { return v.pass.root }

// Get returns an object of the cluster that the owner is in, or nil.
func (v *View) Get(id manifest.ID) *Object {
	object := v.pass.now.index.get(v.home, id)
	if object == nil {
		object = v.pass.earlier.Get(v.home, id)
	}
	if v.missed = v.missed || object == nil; object != nil {
		v.read = append(v.read, object.Content)
	}
	v.holds = append(v.holds, func(c *Cluster) bool { return sameButMetadata(object, c.Get(v.home, id)) })
	return object
}

// List returns the objects of one kind in the cluster that the owner is in.
func (v *View) List(group, kind string) []*Object {
	objects := v.pass.earlier.List(v.home, group, kind)
	if found := v.pass.now.List(v.home, group, kind); len(found) >= len(objects) {
		objects = found
	}
	v.holds = append(v.holds, func(c *Cluster) bool {
		return slices.EqualFunc(objects, c.List(v.home, group, kind), sameButMetadata)
	})
	return objects
}

func (v *View) settings() settings {
	v.usedSettings = true
	return v.pass.settings
}

// sameButMetadata compares all that a controller reads of another object.
func sameButMetadata(a, b *Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Digest == b.Digest || a.Ref == b.Ref && len(a.Unknown) == len(b.Unknown) &&
		reflect.DeepEqual(a.Data.Without("metadata"), b.Data.Without("metadata"))
}
