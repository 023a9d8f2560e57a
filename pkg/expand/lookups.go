package expand

import (
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// lookups holds the objects with secrets that a chart has looked up. It is safe for concurrent use.
type lookups struct {
	mu      sync.Mutex
	objects map[manifest.ID]*render.Content
}

// lookedUp notes an object that the template function lookup returns.
func (v *values) lookedUp(object *render.Object) {
	if object.Ref.Kind != "Secret" && len(object.Sensitive) == 0 {
		return
	}
	v.lookups.mu.Lock()
	defer v.lookups.mu.Unlock()
	v.lookups.objects[object.Ref.ID()] = object.Content
}

func (l *lookups) any() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.objects) > 0
}

// vary gives an answer of lookup, which is an object or a list, with other values in place of its secrets.
func (l *lookups) vary(answer manifest.Object) map[string]any {
	if items := answer.Maps("items"); len(items) > 0 {
		varied := make([]any, len(items))
		for i, item := range items {
			varied[i] = l.vary(item)
		}
		return answer.With(varied, "items")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if content := l.objects[answer.ID()]; content != nil && len(content.Sensitive) > 0 && answer.Kind() != "Secret" {
		return content.Varied()
	} else if content != nil {
		answer = answer.With(content.Varied()["metadata"], "metadata")
	}
	return withVariedData(answer)
}

// withVariedData gives a Secret other values under the same keys. It leaves any other object as it is.
func withVariedData(object manifest.Object) manifest.Object {
	for _, section := range []string{"data", "stringData"} {
		if values := object[section]; values != nil && object.Kind() == "Secret" {
			object = object.With(taint.Vary(values, func(string) bool { return true }), section)
		}
	}
	return object
}
