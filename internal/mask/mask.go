// Package mask takes secrets out of what is shown to people: objects, findings and lines of source files.
//
// A field is hidden for one of three reasons. Rendering has marked it, because a Secret's value shaped it.
// Its form gives it away: it is a Secret's data, or a value that is named like a credential. Or a value
// flows between it and such a field. Nothing is hidden for being equal to a secret. It builds on package render.
package mask

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// Redactor knows what is secret in one cluster, or in several revisions of it. It works that
// out as it is asked, and is safe for concurrent use.
type Redactor struct {
	owners []*render.Owner
	names  *names
	// objects has all forms of each object, by its identity and by that which it is shown with.
	objects func() map[manifest.ID][]*render.Object
	// settings has the secret words in what controllers read of all owners and their sources.
	settings func() taint.Words

	mu     sync.Mutex
	flows  *flows
	marks  map[*render.Object]*Marks
	scopes map[scopeKey]*scope
}

// For returns the redactor of some revisions of a cluster. Hidden objects of
// the first are named as they are by a redactor of that revision alone.
func For(clusters ...*render.Cluster) *Redactor {
	m := &Redactor{marks: map[*render.Object]*Marks{}, scopes: map[scopeKey]*scope{}}
	for _, c := range clusters {
		m.owners = append(m.owners, c.Owners...)
	}
	m.names, m.flows = newNames(m.owners), newFlows(m.owners)
	m.objects = sync.OnceValue(func() map[manifest.ID][]*render.Object {
		objects := map[manifest.ID][]*render.Object{}
		for object := range objectsOf(m.owners) {
			ids := []manifest.ID{object.Ref.ID(), m.Ref(object.Ref).ID()}
			for _, id := range slices.Compact(ids) {
				objects[id] = append(objects[id], object)
			}
		}
		return objects
	})
	m.settings = sync.OnceValue(func() taint.Words {
		words := taint.Words{}
		for _, owner := range m.owners {
			maps.Copy(words, settingsOf(owner))
		}
		return words
	})
	return m
}

// objectsOf yields the objects of some owners, and the owners that no other applies.
func objectsOf(owners []*render.Owner) iter.Seq[*render.Object] {
	return func(yield func(*render.Object) bool) {
		for _, owner := range owners {
			if owner.Parent() == nil && !yield(owner.Object) {
				return
			}
			for _, object := range owner.Added() {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// Marks says what is hidden in an object. To find out, it may render the object's owner again.
func (m *Redactor) Marks(object *render.Object) *Marks {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Union(Union(m.marksOf(object), m.flows.untraced(object)), Union(m.flows.handedDown(object), m.flows.moved(object)))
}

func (m *Redactor) marksOf(object *render.Object) *Marks {
	marks, known := m.marks[object]
	if !known {
		marks = Union(direct(object.Content), m.flows.marks(object))
		m.marks[object] = marks
	}
	return marks
}

// direct marks what is secret in an object without regard to others.
func direct(object *render.Content) *Marks {
	marks := byForm(object.Data, true)
	for _, field := range object.Sensitive {
		marks = marks.hide(field, false)
	}
	for _, field := range object.SensitiveKeys {
		marks = marks.hide(field, true)
	}
	return marks
}

// Object gives what may be shown of an object.
func (m *Redactor) Object(object *render.Object) manifest.Object {
	fields, _ := m.Marks(object).Apply(map[string]any(object.Data)).(map[string]any)
	shown, actual, alias := manifest.Object(fields), parts(object.Ref), parts(m.Ref(object.Ref))
	for i, field := range taint.Identity() {
		if actual[i] != alias[i] {
			shown = shown.Replace(field, alias[i])
		}
	}
	return shown
}
