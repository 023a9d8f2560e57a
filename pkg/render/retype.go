package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Retype is a string that substitution turned into something else. Flux
// substitutes in YAML text from which the author's quotes are gone, so the value
// picks the type.
type Retype struct {
	Path manifest.Path
	// Text is the string that was put in.
	Text string
	// Lossy says that the result no longer reads as Text: 1.10 became 1.1, or yes became true.
	Lossy bool

	leaf   *leaf
	result any
	// secret says that a variable in it is a secret, or is named like one.
	secret bool
}

func (s substitution) retype(l *leaf, path manifest.Path, data manifest.Object) (Retype, bool) {
	result, ok := path.In(data)
	_, isText := result.(string)
	if !ok || l.isKey || len(l.uses) == 0 ||
		isText && !s.usesAny(l, func(_ use, v variable) bool { return strings.Contains(v.value, "#") }) {
		return Retype{}, false
	}
	r := Retype{Path: path, Text: s.evaluate(l.text), leaf: l, result: result}
	r.secret = s.usesAny(l, func(u use, v variable) bool { return v.secret || taint.IsCredential(u.name, v.value) })
	switch result := result.(type) {
	case string:
		r.Lossy = strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(r.Text, result), " "), "#")
		return r, r.Lossy
	case bool, int64, float64:
		r.Lossy = !strings.EqualFold(fmt.Sprint(result), r.Text)
	case nil:
		// An unset variable is reported as that.
		return r, !s.usesAny(l, func(u use, v variable) bool { return v.status == unset && !u.hasDefault() })
	}
	return r, true
}

// Quoted reports whether the source has quotes round the field, and so asks for a string.
func (r Retype) Quoted(o *Object) bool {
	r.leaf.findQuotes.Do(func() { r.leaf.quoted = o.Locate(r.Path).Quoted })
	return r.leaf.quoted
}

// Explain says what happened to the field and how to keep it a string.
func (r Retype) Explain(o *Object) (what, hint string) {
	name := r.leaf.uses[0].name
	value, text := " "+fmt.Sprint(r.result), r.Text
	inSecret := taint.IsSecretKind(o.Ref.Kind)
	if r.secret || o.IsSensitive(r.Path) || inSecret {
		value, text = "", "VALUE"
	}
	subject := r.leaf.text
	if len(subject) > 60 || inSecret {
		subject = "${" + name + "}"
	}
	hint = "put the quotes inside the value: " + name + `: "'` + text + `'"`
	if r.leaf.text != "${"+name+"}" {
		hint = `set a variable quote: "'" and write ${quote}` + subject + "${quote}"
	}
	switch r.result.(type) {
	case string:
		return subject + " lost all from its # on, which YAML reads as a comment", hint
	case nil:
		return subject + " became null", hint
	case bool:
		return subject + " became the boolean" + value, hint
	case []any:
		return subject + " became a list", hint
	case map[string]any:
		return subject + " became a mapping", hint
	}
	return subject + " became the number" + value, hint
}

// foundInstead is the end of a message on a wrong type, which the blame says better.
var foundInstead = regexp.MustCompile(`, not (the|an?|null)\b.*$`)

// Blame adds to a finding about a field that substitution gave it its type, if that is so.
func (o *Object) Blame(f finding.Finding, field manifest.Path) finding.Finding {
	for _, r := range o.Retyped {
		if field.HasPrefix(r.Path) {
			var what string
			what, f.Hint = r.Explain(o)
			f.Message = foundInstead.ReplaceAllString(f.Message, "") + ", but " + what
		}
	}
	return f
}
