package webhook

import (
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/manifest"
)

// entry is a watched object. It is kept as JSON, which is a tenth the size of its maps.
type entry struct {
	metav1.PartialObjectMetadata
	json []byte
	// keys are the hashes under which the store's index lists it.
	keys []uint64
}

type place struct{ namespace, name string }

func (e *entry) place() place { return place{e.Namespace, e.Name} }

// store holds the watched objects of one kind. A reflector fills it.
type store struct {
	seed maphash.Seed

	mu      sync.RWMutex
	entries map[place]*entry
	// index finds entries by name, and owners by the objects in their inventories.
	index map[uint64][]*entry
	// err is why the entries cannot be relied on.
	err error
}

var errStarting = errors.New("the webhook is still starting")

func newStore() *store { return &store{seed: maphash.MakeSeed(), err: errStarting} }

// key hashes a name, or an inventory's ID as Flux writes it. Those who read
// the entries check them, so a collision does no harm.
func (s *store) key(parts ...string) uint64 {
	return maphash.String(s.seed, strings.ReplaceAll(strings.Join(parts, "_"), ":", "__"))
}

func (s *store) compact(object manifest.Object) *entry {
	e := &entry{keys: []uint64{s.key(object.Name())}}
	e.Namespace, e.Name, e.ResourceVersion = object.Namespace(), object.Name(), object.Text("metadata", "resourceVersion")
	e.json, _ = json.Marshal(object) // it came from JSON
	for _, held := range object.Maps("status", "inventory", "entries") {
		e.keys = append(e.keys, s.key(held.Text("id")))
	}
	for _, held := range object.Maps("status", "resources") {
		// Argo CD may list a namespace for a kind that has none.
		for _, namespace := range []string{held.Text("namespace"), ""} {
			e.keys = append(e.keys, s.key(namespace, held.Text("name"), held.Text("group"), held.Text("kind")))
		}
	}
	slices.Sort(e.keys)
	e.keys = slices.Clone(slices.Compact(e.keys))
	return e
}

// candidates returns all entries that a query can match, and perhaps others.
func (s *store) candidates(q evidence.Query) ([]*entry, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	switch {
	case s.err != nil:
		return nil, s.err
	case q.Name != "" && q.Namespace != "":
		if e := s.entries[place{q.Namespace, q.Name}]; e != nil {
			return []*entry{e}, nil
		}
		return nil, nil
	case q.Name != "":
		return slices.Clone(s.index[s.key(q.Name)]), nil
	case q.Holds != manifest.ID{}:
		return slices.Clone(s.index[s.key(q.Holds.Namespace, q.Holds.Name, q.Holds.Group, q.Holds.Kind)]), nil
	}
	return slices.Collect(maps.Values(s.entries)), nil
}

func (s *store) state() (size int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.entries), s.err
}

func (s *store) setError(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

func (s *store) insert(e *entry) {
	s.entries[e.place()] = e
	for _, key := range e.keys {
		s.index[key] = append(s.index[key], e)
	}
}

func (s *store) remove(at place) {
	old := s.entries[at]
	if old == nil {
		return
	}
	delete(s.entries, at)
	for _, key := range old.keys {
		if s.index[key] = slices.DeleteFunc(s.index[key], func(e *entry) bool { return e == old }); len(s.index[key]) == 0 {
			delete(s.index, key)
		}
	}
}

// The methods below are those of cache.ReflectorStore.

func (s *store) Add(object any) error { return s.Update(object) }

func (s *store) Update(object any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(object.(*entry).place())
	s.insert(object.(*entry))
	return nil
}

func (s *store) Delete(object any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(object.(*entry).place())
	return nil
}

func (s *store) Replace(objects []any, _ string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries, s.index, s.err = make(map[place]*entry, len(objects)), map[uint64][]*entry{}, nil
	for _, object := range objects {
		s.insert(object.(*entry))
	}
	return nil
}

func (s *store) Resync() error { return nil }
