package webhook

import (
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// entry is a watched object. It is kept as compressed JSON, a small part of the size of its maps.
type entry struct {
	metav1.PartialObjectMetadata
	packed []byte
	serial uint64
	// keys are the hashes under which the store's index lists it.
	keys []uint64
}

type place struct{ namespace, name string }

func (e *entry) place() place { return place{e.Namespace, e.Name} }

func (e *entry) object() manifest.Object {
	// The store wrote both layers.
	text, _ := s2.Decode(nil, e.packed)
	var fields map[string]any
	_ = json.Unmarshal(text, &fields)
	return fields
}

// store holds the watched objects of one kind. A reflector fills it.
type store struct {
	seed maphash.Seed

	mu      sync.RWMutex
	entries map[place]*entry
	// index finds entries by name, and owners by the objects that they hold or read.
	index    index
	bySerial map[uint64]*entry
	inserted uint64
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

func (s *store) keyOf(id manifest.ID) uint64 { return s.key(id.Namespace, id.Name, id.Group, id.Kind) }

// idle starts the keys of the owners that may have something yet to apply in a namespace. It is no object's name.
const idle = "/idle"

func (s *store) compact(object manifest.Object) *entry {
	e := &entry{keys: []uint64{s.key(object.Name())}}
	e.Namespace, e.Name, e.ResourceVersion = object.Namespace(), object.Name(), object.Text("metadata", "resourceVersion")
	text, _ := json.Marshal(object) // it came from JSON
	e.packed = slices.Clone(s2.Encode(nil, text))
	for _, held := range object.Maps("status", "inventory", "entries") {
		e.keys = append(e.keys, s.key(held.Text("id")))
	}
	for _, held := range object.Maps("status", "resources") {
		// Argo CD may list a namespace for a kind that has none.
		for _, namespace := range []string{held.Text("namespace"), ""} {
			e.keys = append(e.keys, s.key(namespace, held.Text("name"), held.Text("group"), held.Text("kind")))
		}
	}
	for _, input := range guard.Inputs(object) {
		e.keys = append(e.keys, s.keyOf(input.ID))
	}
	if slices.Contains([]guard.Kind{guard.Kustomization, guard.HelmRelease, guard.Application}, guard.Kind(object.Kind())) && guard.Idle(object) {
		reach := guard.Reach(object)
		for _, namespace := range reach {
			e.keys = append(e.keys, s.key(idle, namespace))
		}
		if reach == nil {
			e.keys = append(e.keys, s.key(idle))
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
		return s.under(s.key(q.Name)), nil
	case q.Holds != manifest.ID{}:
		return s.under(s.keyOf(q.Holds), s.key(idle, q.Holds.Namespace), s.key(idle)), nil
	case q.Reads != manifest.ID{}:
		return s.under(s.keyOf(q.Reads)), nil
	}
	return slices.Collect(maps.Values(s.entries)), nil
}

func (s *store) under(keys ...uint64) (entries []*entry) {
	var serials []uint64
	for _, key := range keys {
		serials = append(serials, s.index.get(key)...)
	}
	slices.Sort(serials)
	for _, serial := range slices.Compact(serials) {
		entries = append(entries, s.bySerial[serial])
	}
	return entries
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
	s.inserted++
	e.serial = s.inserted
	s.entries[e.place()], s.bySerial[e.serial] = e, e
	for _, key := range e.keys {
		s.index.add(key, e.serial)
	}
}

func (s *store) remove(at place) {
	old := s.entries[at]
	if old == nil {
		return
	}
	delete(s.entries, at)
	delete(s.bySerial, old.serial)
	for _, key := range old.keys {
		s.index.remove(key, old.serial)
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
	s.entries, s.bySerial = make(map[place]*entry, len(objects)), make(map[uint64]*entry, len(objects))
	s.index, s.err = newIndex(), nil
	for _, object := range objects {
		s.insert(object.(*entry))
	}
	return nil
}

func (s *store) Resync() error { return nil }
