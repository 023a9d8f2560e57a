package schema

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
)

// Builtin is a kind that an API server serves with its default settings.
type Builtin struct {
	APIVersion, Kind string
	Namespaced       bool

	shape func() *Shape
}

// Shape returns the kind's fields.
func (b *Builtin) Shape() *Shape { return b.shape() }

// Builtin returns a kind that the minor serves, or nil.
func (m Minor) Builtin(apiVersion, kind string) *Builtin {
	for _, builtin := range m.release().byKind[kind] {
		if builtin.APIVersion == apiVersion {
			return builtin
		}
	}
	return nil
}

// Builtins lists the kinds that the minor serves. The caller must not change the list.
func (m Minor) Builtins() []*Builtin { return m.release().kinds }

func builtinScope(group, kind string) (namespaced, known bool) {
	for _, builtin := range Newest().release().byKind[kind] {
		if g, _ := manifest.SplitAPIVersion(builtin.APIVersion); g == group {
			return builtin.Namespaced, true
		}
	}
	return false, false
}

// release is one embedded file. Each of its lines is a kind or a named shape,
// and a shape is decoded only when a kind needs it, which keeps start-up short.
type release struct {
	kinds  []*Builtin
	byKind map[string][]*Builtin

	mu      sync.Mutex
	encoded map[string]string
	shapes  map[string]*Shape
}

var releases memo.Map[Minor, *release]

func (m Minor) release() *release {
	return releases.Get(m, func() *release {
		r := &release{byKind: map[string][]*Builtin{}, encoded: map[string]string{}, shapes: map[string]*Shape{}}
		for _, row := range rows("kubernetes/" + m.String() + ".tsv") {
			if row[0] == "shape" {
				r.encoded[row[1]] = row[2]
				continue
			}
			builtin := &Builtin{APIVersion: row[1], Kind: row[2], Namespaced: row[3] == "Namespaced"}
			builtin.shape = sync.OnceValue(func() *Shape { return r.shape(row[4]) })
			r.kinds = append(r.kinds, builtin)
			r.byKind[builtin.Kind] = append(r.byKind[builtin.Kind], builtin)
		}
		return r
	})
}

// rows splits an embedded table. A minor that is not embedded has no rows.
func rows(name string) (table [][]string) {
	data, _ := embedded.ReadFile(name)
	for line := range strings.Lines(string(data)) {
		if line[0] != '#' {
			table = append(table, strings.Split(strings.TrimSpace(line), "\t"))
		}
	}
	return table
}

func (r *release) shape(name string) *Shape {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.decode(name)
}

func (r *release) decode(name string) *Shape {
	shape := r.shapes[name]
	if shape == nil {
		shape = new(Shape)
		mustDecode(r.encoded[name], shape)
		r.shapes[name] = shape
		r.link(shape)
	}
	return shape
}

// link replaces each reference with the shape that it names. The copy shares
// that shape's children, so this also works for shapes that contain themselves.
func (r *release) link(shape *Shape) {
	if shape.Ref != "" {
		atomic := shape.Atomic
		*shape = *r.decode(shape.Ref)
		shape.Atomic = shape.Atomic || atomic
		return
	}
	for _, field := range shape.Fields {
		r.link(field)
	}
	if shape.Elem != nil {
		r.link(shape.Elem)
	}
}

func mustDecode(text string, into any) {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		panic("schema: embedded data is damaged: " + err.Error())
	}
}
