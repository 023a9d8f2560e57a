package memo

import "sync"

// Recent is like [Map] for work whose keys grow with the job: it forgets keys
// that have not been asked for while Limit others were, so memory stays flat.
type Recent[K comparable, V any] struct {
	Limit int

	mu         sync.Mutex
	young, old map[K]*entry[V]
	charged    int
}

// Charge counts a large result as n more keys, so that fewer such are remembered.
func (m *Recent[K, V]) Charge(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.charged += n
}

// Get returns the result for key, and computes it if it is not remembered.
func (m *Recent[K, V]) Get(key K, compute func() V) V {
	m.mu.Lock()
	e := m.young[key]
	if e == nil {
		if e = m.old[key]; e == nil {
			e = new(entry[V])
		}
		if m.young == nil || len(m.young)+m.charged >= m.Limit {
			m.young, m.old, m.charged = map[K]*entry[V]{}, m.young, 0
		}
		m.young[key] = e
	}
	m.mu.Unlock()
	return e.get(compute)
}
