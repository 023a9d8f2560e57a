package expand

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
)

// vocabulary is what the text of some templates tells without a render.
type vocabulary struct {
	// all has their words, and inSecrets those that follow the start of a Secret's data.
	all, inSecrets taint.Words
}

var secretData = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)kind: *"?Secret\b.*?\b(?:data|stringData):(.*)`)
})

func newVocabulary(values ...any) vocabulary {
	return vocabulary{taint.WordsOf(values...), taint.Words{}}
}

func (v vocabulary) add(template string) {
	v.all.Add(template)
	for document := range strings.SplitSeq(template, "\n---") {
		if match := secretData().FindStringSubmatch(document); match != nil {
			v.inSecrets.Add(match[1])
		}
	}
}

// has reports whether all words of a text are in the templates.
func (v vocabulary) has(text string) bool { return taint.Every(text, v.all.Has) }

// suspects reports whether a value may go into a Secret: it looks like a password, or a Secret's template has its key.
func (v vocabulary) suspects(path manifest.Path, value string) bool {
	for len(path) > 1 && path[len(path)-1].InList {
		path = path[:len(path)-1]
	}
	return !v.has(value) && (taint.HasRandom(value) || taint.Every(path[len(path)-1].Key, v.inSecrets.Has))
}

// unquotable lists the values that an error must not depend on. A render that fails does not show where they would go.
func (v vocabulary) unquotable(values manifest.Object) []manifest.Path {
	fields := mask.SecretValues(values)
	listed := map[string]bool{}
	for _, field := range fields {
		listed[field.String()] = true
	}
	for path, leaf := range values.Leaves() {
		if v.suspects(path, taint.Text(leaf)) && !listed[path.String()] {
			fields = append(fields, slices.Clone(path))
		}
	}
	return fields
}
