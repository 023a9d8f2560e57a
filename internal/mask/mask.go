// Package mask takes the values of Secrets out of what is shown to people:
// objects, text and lines of source files. It builds on package render.
package mask

import (
	"regexp"
	"slices"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// Values copies a value of an object, and hides what a Secret holds in it and
// the fields that are sensitive. The copy has the same form and the same keys.
func (m *Masker) Values(value any, sensitive []manifest.Path) any {
	return m.values(value, nil, sensitive, false)
}

// Object is like [Masker.Values], and hides values from Secrets in keys too.
func (m *Masker) Object(object *render.Object) manifest.Object {
	shown, _ := m.Keys(m.Values(map[string]any(object.Data), object.Sensitive)).(map[string]any)
	return shown
}

// values hides all scalars if secret.
func (m *Masker) values(value any, at manifest.Path, sensitive []manifest.Path, secret bool) any {
	secret = secret || slices.ContainsFunc(sensitive, at.HasPrefix)
	switch value := value.(type) {
	case map[string]any:
		fields := manifest.Object(value)
		shown := make(map[string]any, len(value))
		for key, item := range value {
			text, _ := item.(string)
			holds := holdsSecret(fields.Kind(), fields.Text("target", "kind"), key) || m.variables[variable{key, text}]
			shown[key] = m.values(item, at.Key(key), sensitive, secret || holds)
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = m.values(item, at.Index(i), sensitive, secret)
		}
		return shown
	case string:
		if secret || embedsSecret(value) {
			return render.Hidden
		}
		return m.Text(value)
	}
	if secret && value != nil {
		return render.Hidden
	}
	return value
}

// holdsSecret reports whether a key of a mapping has a Secret's values. Secrets
// also lie inside other objects, as in a ResourceSet or a chart's extra manifests.
func holdsSecret(kind, targetKind, key string) bool {
	return kind == "Secret" && (key == "data" || key == "stringData") || key == "patch" && targetKind == "Secret"
}

var (
	secretInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`kind"?:\s*["']?Secret\b`) })
	dataInText   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(data|stringData)"?:|/(data|stringData)\b`) })
)

// embedsSecret finds a Secret, or a patch for one, that is written inside a string.
func embedsSecret(text string) bool {
	return secretInText().MatchString(text) && dataInText().MatchString(text)
}

// Keys copies a value, and hides values from Secrets in the keys of its mappings.
func (m *Masker) Keys(value any) any {
	switch value := value.(type) {
	case map[string]any:
		shown := make(map[string]any, len(value))
		for key, item := range value {
			shown[m.Text(key)] = m.Keys(item)
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = m.Keys(item)
		}
		return shown
	}
	return value
}
