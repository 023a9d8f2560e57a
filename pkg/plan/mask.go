package plan

import (
	"regexp"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// view pairs an object with a copy in which every value from a Secret is hidden.
// A field that is sensitive in the other revision is hidden too: it may be the same value.
func (c *comparison) view(object, other *render.Object) view {
	data := object.Data
	for _, group := range []string{render.KustomizeGroup, render.HelmGroup} {
		data = data.Without("metadata", "labels", group+"/name").Without("metadata", "labels", group+"/namespace")
	}
	m := masker{c.hide, slices.Concat(object.Sensitive, other.Sensitive)}
	return view{map[string]any(data), m.mask(map[string]any(data), nil, false)}
}

type masker struct {
	hide      func(string) string
	sensitive []manifest.Path
}

// secretInText finds a Secret, or a patch for one, that is written inside a string.
var secretInText = regexp.MustCompile(`kind"?:\s*["']?Secret\b`)

// mask copies a value, and hides all its scalars if secret.
func (m masker) mask(value any, at manifest.Path, secret bool) any {
	secret = secret || slices.ContainsFunc(m.sensitive, at.HasPrefix)
	switch value := value.(type) {
	case map[string]any:
		fields := manifest.Object(value)
		shown := make(map[string]any, len(value))
		for key, item := range value {
			// Secrets also lie inside other objects, as in a ResourceSet or a chart's extra manifests.
			holds := fields.Kind() == "Secret" && (key == "data" || key == "stringData") ||
				key == "patch" && fields.Text("target", "kind") == "Secret"
			shown[key] = m.mask(item, at.Key(key), secret || holds)
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = m.mask(item, at.Index(i), secret)
		}
		return shown
	case string:
		if secret || secretInText.MatchString(value) && dataInText.MatchString(value) {
			return render.Hidden
		}
		return m.hide(value)
	}
	if secret && value != nil {
		return render.Hidden
	}
	return value
}

var dataInText = regexp.MustCompile(`\b(data|stringData)"?:|/(data|stringData)\b`)

// hideKeys hides values from Secrets in the keys of mappings too.
func hideKeys(value any, hide func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		shown := make(map[string]any, len(value))
		for key, item := range value {
			shown[hide(key)] = hideKeys(item, hide)
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = hideKeys(item, hide)
		}
		return shown
	}
	return value
}
