package expand

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// witness is a release with other values in place of its secrets.
type witness struct {
	input helm.Release
	// differs says that the release has secrets, and broken that the other values cannot be merged.
	differs, broken bool
	// isKnown reports whether all words of a text are in the chart or in input, and so come from no secret.
	isKnown func(text string) bool
	secrets func() taint.Words
}

// wordsOf gives the words of a chart's files.
func (all *releases) wordsOf(chart *helm.Chart) vocabulary {
	return all.words.Get(chart, func() vocabulary {
		words := newVocabulary("charts")
		chart.EachFile(func(name string, data []byte) {
			if !strings.HasPrefix(name, "crds/") && !strings.HasSuffix(name, ".tgz") {
				words.all.Add(name)
				words.add(string(data))
			}
		})
		return words
	})
}

// witness varies the secrets of a release that has been rendered.
func (r *release) witness(input helm.Release, v *values) witness {
	w := witness{input: input, differs: len(r.owner.Sensitive) > 0 || slices.ContainsFunc(v.sources, holdsSecret) || v.lookups.any()}
	own := sync.OnceValue(func() taint.Words { return taint.WordsOf(r.owner.Varied()) })
	w.isKnown = func(text string) bool {
		return taint.Every(text, func(word string) bool { return own().Has(word) || r.wordsOf(input.Chart).all.Has(word) })
	}
	if w.differs {
		var err error
		w.input.Object = r.owner.Varied()
		w.input.Values, err = helm.MergeValues(r.variedReferences(v, w.isKnown), v.inline(w.input.Object))
		w.broken = err != nil
	}
	if w.differs && input.Lookup != nil {
		w.input.Lookup = func(apiVersion, kind, namespace, name string) map[string]any {
			return v.lookups.vary(input.Lookup(apiVersion, kind, namespace, name))
		}
	}
	w.secrets = sync.OnceValue(func() taint.Words {
		return taint.WordsOf(input.Object, input.Values).Without(taint.WordsOf(w.input.Object, w.input.Values))
	})
	return w
}

func holdsSecret(source render.Field) bool {
	return source.Object != nil && (source.Object.Ref.Kind == "Secret" || source.Object.IsSensitive(source.Path))
}

// variedReferences keeps those keys of a Secret's values that are known, for the chart to find its values by.
func (r *release) variedReferences(v *values, isKnown func(string) bool) []helm.Reference {
	varied := slices.Clone(v.references)
	for i, source := range v.sources {
		reference := &varied[i]
		switch {
		case !holdsSecret(source):
		case source.Object.Ref.Kind != "Secret":
			reference.Text = source.Object.VariedText(source.Path)
		case reference.TargetPath != "":
			reference.Text = taint.VaryText(reference.Text)
		default:
			fields, _ := taint.Vary(map[string]any(v.of(i)), isKnown).(map[string]any)
			text, _ := manifest.Object(fields).YAML() // it was read from YAML
			reference.Text = string(text)
		}
		reference.TargetPath = r.owner.VariedText(v.fields[i].Key("targetPath"))
	}
	return varied
}

// renderWitness gives nil for a release without secrets.
func (r *release) renderWitness(ctx context.Context, w witness) *helm.Output {
	switch {
	case w.broken:
		return &helm.Output{}
	case w.differs:
		return r.helm.Render(ctx, w.input)
	}
	return nil
}

// mark marks what secrets have shaped in an object. Without a counterpart, that may be any of its values.
func mark(content *render.Content, counterpart manifest.Object, isKnown func(string) bool, secrets func() taint.Words) *render.Content {
	if counterpart == nil {
		counterpart = taint.Scramble(content.Data, isKnown, secrets())
	}
	return content.Compare(counterpart)
}

// publicProblems returns a test of whether a problem is the same with other secrets and credentials.
func (r *release) publicProblems(ctx context.Context, w witness) func(helm.Problem) bool {
	type key struct{ field, message, hint string }
	credentials := sync.OnceValue(func() []manifest.Path { return r.wordsOf(w.input.Chart).unquotable(w.input.Values) })
	found := map[bool]map[key]bool{}
	return func(p helm.Problem) bool {
		switch {
		case p.Code == helm.SchemaUnchecked, p.Code == helm.ChartIncompatible, p.Code == helm.ChartInvalid:
			return true
		case w.broken:
			return false
		case !w.differs && len(credentials()) == 0:
			return true
		}
		input := w.input
		input.SkipSchema = p.Code != helm.ValuesSchema
		if found[input.SkipSchema] == nil {
			input.Values, found[input.SkipSchema] = varyAt(input.Values, credentials()), map[key]bool{}
			for _, other := range r.helm.Render(ctx, input).Problems {
				found[input.SkipSchema][key{other.Field.String(), other.Message, other.Hint}] = true
			}
		}
		return found[input.SkipSchema][key{p.Field.String(), p.Message, p.Hint}]
	}
}

// hide leaves of a problem only the file and the keys that come from no secret.
func (w witness) hide(p helm.Problem) helm.Problem {
	file, _, _ := strings.Cut(p.Message, ":")
	p.Message, p.Hint = reasonHidden, ""
	if !strings.Contains(file, " ") && w.isKnown(file) {
		p.Message = file + ": " + p.Message
	}
	if i := slices.IndexFunc(p.Field, func(step manifest.Step) bool { return !w.isKnown(step.Key) }); i >= 0 {
		p.Field = p.Field[:i]
	}
	return p
}

const reasonHidden = "it fails; the reason is not shown, because it depends on a value from a Secret"
