package mask

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
)

// Marks says what is hidden in a value. Nil hides nothing.
type Marks struct {
	// value hides the value with all below it, and key the key that it has in its mapping.
	value, key bool
	below      map[manifest.Step]*Marks
}

// Key gives the marks of one entry of a mapping.
func (m *Marks) Key(key string) *Marks { return m.step(manifest.Step{Key: key}) }

// Index gives the marks of one item of a list.
func (m *Marks) Index(i int) *Marks { return m.step(manifest.Step{Index: i, InList: true}) }

// At gives the marks of a field.
func (m *Marks) At(field manifest.Path) *Marks {
	for _, step := range field {
		m = m.step(step)
	}
	return m
}

func (m *Marks) step(step manifest.Step) *Marks {
	switch {
	case m == nil:
		return nil
	case m.value:
		return &Marks{value: true, key: !step.InList}
	}
	return m.below[step]
}

// HidesValue reports whether all of the value is hidden.
func (m *Marks) HidesValue() bool { return m != nil && m.value }

// HidesKey reports whether the value's key is hidden too.
func (m *Marks) HidesKey() bool { return m != nil && m.key }

// Union gives the marks that hide what either does. It shares their parts.
func Union(a, b *Marks) *Marks {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	both := &Marks{value: a.value || b.value, key: a.key || b.key, below: map[manifest.Step]*Marks{}}
	maps.Copy(both.below, a.below)
	for step, below := range b.below {
		both.below[step] = Union(both.below[step], below)
	}
	return both
}

// hide marks a field, and its key if asked. It changes m, which may be nil, and returns it.
func (m *Marks) hide(field manifest.Path, key bool) *Marks {
	if m == nil {
		m = &Marks{}
	}
	if len(field) == 0 {
		m.value, m.key = true, m.key || key
		return m
	}
	return m.with(field[0], m.below[field[0]].hide(field[1:], key))
}

// with sets the marks below a step. It changes m, which may be nil, and returns it.
func (m *Marks) with(step manifest.Step, below *Marks) *Marks {
	if below == nil {
		return m
	}
	if m == nil {
		m = &Marks{}
	}
	if m.below == nil {
		m.below = map[manifest.Step]*Marks{}
	}
	m.below[step] = below
	return m
}

// Apply gives what may be shown of a value. It shares the parts that have no marks.
func (m *Marks) Apply(value any) any {
	if m == nil || value == nil {
		return value
	}
	if m.value {
		return taint.Hidden
	}
	switch value := value.(type) {
	case map[string]any:
		shown, hiddenKeys := make(map[string]any, len(value)), 0
		for _, key := range slices.Sorted(maps.Keys(value)) {
			below, name := m.Key(key), key
			if below.HidesKey() {
				hiddenKeys++
				name = HiddenKey(hiddenKeys)
			}
			shown[name] = below.Apply(value[key])
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = m.Index(i).Apply(item)
		}
		return shown
	}
	return value
}

// HiddenKey stands for the nth hidden key of a mapping, counted from 1.
func HiddenKey(n int) string {
	if n == 1 {
		return taint.Hidden
	}
	return taint.Hidden + "-" + strconv.Itoa(n)
}

// each visits the fields that are hidden, and none below those. It reuses the memory of at.
func (m *Marks) each(at manifest.Path, visit func(manifest.Path, *Marks)) {
	switch {
	case m == nil:
	case m.value:
		visit(at, m)
	default:
		for step, below := range m.below {
			below.each(append(at, step), visit)
		}
	}
}
