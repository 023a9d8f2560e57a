// Package memo does equal work once, across goroutines.
package memo

import (
	"sync"
	"sync/atomic"
)

// Map remembers one result for each key. The zero value is ready to use.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	mu    sync.Mutex
	done  atomic.Bool
	value V
}

// get differs from [sync.Once] in that a call that panics does not count.
func (e *entry[V]) get(compute func() V) V {
	if e.done.Load() {
		return e.value
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.done.Load() {
		e.value = compute()
		e.done.Store(true)
	}
	return e.value
}

// Get returns the result for key. The first caller computes it, and others
// with the same key wait for that. If compute panics, the next caller tries again.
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
	return e.get(compute)
}
