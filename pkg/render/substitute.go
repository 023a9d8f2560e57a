package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/keelson/keelson/pkg/manifest"
)

// substitution is one template with one set of values.
type substitution struct {
	*template
	values map[string]variable
}

// newSubstitution looks up the variables that a template uses.
func newSubstitution(t *template, vars variables) substitution {
	s := substitution{t, make(map[string]variable, len(t.names))}
	for _, name := range t.names {
		v := vars.lookup(name)
		if v.status == perhaps && t.needs(name) {
			v.status = unknown
		}
		s.values[name] = v
	}
	return s
}

func (s substitution) hasSecret() bool {
	return slices.ContainsFunc(s.names, func(name string) bool { return s.values[name].secret })
}

// varied gives the substitution with other values in place of the secret ones.
func (s substitution) varied() substitution {
	s.values = maps.Clone(s.values)
	for name, v := range s.values {
		if v.secret {
			s.values[name] = variable{status: set, value: v.varied, from: v.from}
		}
	}
	return s
}

// needs reports whether some use of a name has no default.
func (t *template) needs(name string) bool {
	return slices.ContainsFunc(t.leaves, func(l *leaf) bool {
		return slices.ContainsFunc(l.uses, func(u use) bool { return u.name == name && !u.hasDefault() })
	})
}

// value never fails, so that every unset variable can be reported, and leaves an unknown one in place.
func (s substitution) value(name string) (string, bool) {
	if v := s.values[name]; v.status != unknown {
		return v.value, true
	}
	return "${" + name + "}", true
}

// evaluate substitutes in one string alone.
func (s substitution) evaluate(text string) string {
	_ = guarded(func() error {
		result, err := envsubst.Eval(text, s.value)
		if err == nil {
			text = result
		}
		return err
	})
	return text
}

// moved gives the path that a leaf has once keys are substituted too.
func (s substitution) moved(path manifest.Path) manifest.Path {
	if !slices.ContainsFunc(path, func(step manifest.Step) bool { return strings.Contains(step.Key, "$") }) {
		return path
	}
	moved := slices.Clone(path)
	for i := range moved {
		moved[i].Key = s.evaluate(moved[i].Key)
	}
	return moved
}

func (s substitution) usesAny(l *leaf, test func(use, variable) bool) bool {
	return slices.ContainsFunc(l.uses, func(u use) bool { return test(u, s.values[u.name]) })
}

// apply substitutes into content. On an error it also gives the leaf at fault, if one is.
func (s substitution) apply(content *Content) (*leaf, error) {
	// An operator on an unknown value would give nonsense, so such a string stays as it is.
	text, data := s.text, s.data
	for _, l := range s.leaves {
		if !l.isKey && s.usesAny(l, func(u use, v variable) bool { return v.status == unknown && u.operator != "" && !u.hasDefault() }) {
			data = data.Replace(l.path, strings.ReplaceAll(l.text, "$", "$$"))
			text = func() (*envsubst.Template, error) { return parseText(data) }
		}
	}
	parsed, err := text()
	if err == nil {
		content.Data, err = expand(parsed, s.value)
	}
	if err != nil {
		return s.culprit(), err
	}
	for _, l := range s.leaves {
		path := s.moved(l.path)
		if s.usesAny(l, func(_ use, v variable) bool { return v.status == unknown }) {
			content.Unknown = append(content.Unknown, path)
		} else if retype, ok := s.retype(l, path, content.Data); ok {
			content.Retyped = append(content.Retyped, retype)
		}
	}
	return nil, nil
}

// culprit finds a leaf that fails by itself.
func (s substitution) culprit() *leaf {
	for _, l := range s.leaves {
		alone := manifest.Object{"key": l.text}
		if l.isKey {
			alone = manifest.Object{l.text: "value"}
		}
		text, err := parseText(alone)
		if err == nil {
			_, err = expand(text, s.value)
		}
		if err != nil {
			return l
		}
	}
	return nil
}
