package guard

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Change is one request that changes one object.
type Change struct {
	// Before and After are the object as the server stores it, best with its
	// managedFields. A create has no Before, and a delete no After.
	Before, After manifest.Object
	// Manager is the writer's field manager. If it is empty, it and Subresource
	// are read from After's managedFields; failing that, the writer is kubectl.
	Manager     string
	Subresource string
	// Orphan is set for a delete that leaves the object's dependents behind.
	Orphan bool
	// Described lists further writes, whose new values are not known. If there
	// are no others, set After to Before.
	Described []Write
}

// Object returns the object that is written: as it was or, for a create, as it will be.
func (c Change) Object() manifest.Object {
	if c.Before == nil {
		return c.After
	}
	return c.Before
}

// Scope says which part of an object a write touches.
type Scope string

// The scopes.
const (
	// ScopeStatus, in a described write, goes through the status subresource.
	ScopeStatus   Scope = "status"
	ScopeMetadata Scope = "metadata"
	// ScopeSpec is all but metadata and status, so also a ConfigMap's data.
	ScopeSpec Scope = "spec"
	// ScopeCreate makes a new object. In a described write, that is a child of
	// the change's object, as a Job is of a CronJob.
	ScopeCreate Scope = "create-child"
	ScopeDelete Scope = "delete"
)

// Write is one part of a change.
type Write struct {
	Scope Scope `json:"scope"`
	// Paths are in the form of [manifest.ParsePattern]. None, in a write to
	// metadata or spec, means that the fields are not known.
	Paths       []string `json:"paths,omitempty"`
	Description string   `json:"description,omitempty"`
}

// scopeOf gives the scope of a field below the given top-level key.
func scopeOf(key string) Scope {
	if scope := Scope(key); scope == ScopeMetadata || scope == ScopeStatus {
		return scope
	}
	return ScopeSpec
}

// tracked reports whether After's managedFields show this write. They do not
// in a file that was edited by hand, or after a write that only removes.
func (c Change) tracked() bool {
	after := c.After.List("metadata", "managedFields")
	return len(after) > 0 && !equal(after, c.Before.List("metadata", "managedFields"))
}

// withWriter fills in the manager: the one that came to own a written field.
func (c Change) withWriter(written []field) Change {
	if c.Manager != "" {
		return c
	}
	var writer entry
	if c.tracked() {
		for _, e := range entriesOf(c.After) {
			owns := slices.ContainsFunc(written, func(f field) bool { return f.has && e.owns(f.path) })
			// A controller may have updated the status in the meantime.
			if owns && (writer.manager == "" || writer.subresource == "status") {
				writer = e
			}
		}
	}
	c.Manager, c.Subresource = cmp.Or(writer.manager, "kubectl"), cmp.Or(c.Subresource, writer.subresource)
	return c
}

// ownFields leaves out what controllers wrote between the readings of Before and After.
func (c Change) ownFields(written []field) []field {
	if c.Subresource == "status" || c.Before == nil {
		return written
	}
	entries, tracked, statusApart := entriesOf(c.After), c.tracked(), hasStatusSubresource(c.After)
	owned := func(f field, by func(entry) bool) bool {
		return tracked && f.has && slices.ContainsFunc(entries, func(e entry) bool { return by(e) && e.owns(f.path) })
	}
	mayBeWriter := func(e entry) bool { return e.subresource != "status" }
	byManager := func(e entry) bool { return e.manager == c.Manager }
	if slices.ContainsFunc(written, func(f field) bool { return owned(f, byManager) }) {
		mayBeWriter = byManager
	}
	return slices.DeleteFunc(written, func(f field) bool {
		return statusApart && f.path.under("status") || owned(f, func(entry) bool { return true }) && !owned(f, mayBeWriter)
	})
}

// withoutAliases leaves out a Pod's deprecated serviceAccount, which the server copies from serviceAccountName.
// Only the helm command minds it, because its server-side apply forces no conflict.
func (t *trial) withoutAliases(written []field) []field {
	after := t.After
	if t.owner != nil && t.owner.Kind == Release && slices.ContainsFunc(entriesOf(t.Before), func(e entry) bool { return e.isOf(Release) && e.apply }) {
		return written
	}
	return slices.DeleteFunc(written, func(f field) bool {
		if f.path.key(0) != "serviceAccount" || f.path.key(1) != "spec" || IsCustom(after.ID()) {
			return false
		}
		_, named := f.path[:len(f.path)-1].with(keyStep("serviceAccountName")).in(after)
		return named
	})
}

func hasStatusSubresource(object manifest.Object) bool {
	return slices.ContainsFunc(entriesOf(object), func(e entry) bool { return e.subresource == "status" })
}
