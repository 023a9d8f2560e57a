// Package memo does equal work once, across goroutines.
package memo

import "sync"

// Map remembers one result for each key. The zero value is ready to use.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	once  sync.Once
	value V
}

// Get returns the result for key. The first caller computes it, and others
// with the same key wait for that.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	m.mu.Lock()
	e := m.entries[key]
	if e == nil {
		if m.entries == nil {
			m.entries = map[K]*entry[V]{}
		}
		e = new(entry[V])
		m.entries[key] = e
	}
	m.mu.Unlock()
	e.once.Do(func() { e.value = compute() })
	return e.value
}
