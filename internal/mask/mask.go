// Package mask takes the values of Secrets out of what is shown to people:
// objects, text and lines of source files. It builds on package render.
package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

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
			text := textOf(item)
			holds := holdsSecret(fields.Text, key) || m.variables[variable{key, text}] ||
				isInput(at) && isCredential(nameOf(fields.Text, key), text)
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

// textOf gives a string or a number as text: a password may be all digits.
func textOf(value any) string {
	switch value.(type) {
	case string, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

// mapping gives the text below some keys of one mapping.
type mapping func(keys ...string) string

// holdsSecret reports whether a key of a mapping has a Secret's values. Secrets
// also lie inside other objects, as in a ResourceSet or a chart's extra manifests.
func holdsSecret(text mapping, key string) bool {
	switch {
	case key == "patch":
		return patchesSecret(text("target", "kind"), text("patch"))
	case text("kind") != "Secret":
		return false
	case text("metadata", "name") == "": // a reference to a Secret, or a part of one
		return key == "data" || key == "stringData"
	}
	// Values are no less secret under a key that is misspelt.
	return !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key)
}

// patchesSecret reports whether a patch may set a Secret's values. A target's kind is a regular expression.
func patchesSecret(targetKind, patch string) bool {
	switch targetKind {
	case "Secret":
		return true
	case "":
		return strings.Contains(patch, "stringData") || strings.Contains(patch, "/data")
	}
	matches, _ := regexp.MatchString("^(?:"+targetKind+")$", "Secret") // kustomize refuses a bad one
	return matches && dataInText().MatchString(patch)
}

// isInput reports whether a field lies in Helm values or among variables. A chart
// or a manifest that is not rendered may put those in a Secret.
func isInput(field manifest.Path) bool {
	return slices.ContainsFunc(field, func(step manifest.Step) bool { return step.Key == "values" || step.Key == "substitute" })
}

// nameOf gives the name that a key's value goes by, which in {name: a, value: b} is a.
func nameOf(text mapping, key string) string {
	if key == "value" || key == "default" {
		return text("name")
	}
	return key
}

// isCredential goes by a value's name, and leaves out those that only name a Secret.
func isCredential(name, value string) bool {
	return value != "" && !strings.HasPrefix(value, "${") && credentialName().MatchString(name) &&
		(!referenceName().MatchString(name) || len(validation.IsDNS1123Subdomain(value)) > 0)
}

var (
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|credentials?|(api|private|access|secret)[-_]?key|key-data)$`)
	})
	referenceName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^existing.*|pull[-_]?)secret$`) })
	secretInText  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`kind"?:\s*["']?Secret\b`) })
	dataInText    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(data|stringData)"?:|/(data|stringData)\b`) })
)

// embedsSecret finds a Secret, or a patch for one, that is written inside a string.
func embedsSecret(text string) bool {
	return strings.Contains(text, "Secret") && secretInText().MatchString(text) && dataInText().MatchString(text)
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
