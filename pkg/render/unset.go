package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

func (k *reconcile) failSubstitution(object *Object, f *finished) {
	if f.culprit == nil {
		k.owner.Fail(object.Finding(finding.Error, SubstitutionFailed, nil, "substitution fails: "+f.err.Error()))
		return
	}
	report := object.Finding(finding.Error, SubstitutionFailed, f.culprit.path, "substitution fails: "+f.err.Error())
	switch {
	case errors.Is(f.err, errSyntax):
		report.Hint = "write $${ to keep a ${, or annotate the object with " + substituteKey + ": disabled"
		report.Position = object.Locate(f.culprit.path).At(f.culprit.text, firstUnparsable(f.culprit.text)).Position
	case errors.Is(f.err, errNotYAML):
		report.Hint = "the value has characters that mean something in YAML; put single quotes inside it"
	}
	k.owner.Fail(report)
}

// checkSubstrings reports what the linked library takes and the cluster's older one does not.
func (k *reconcile) checkSubstrings(object *Object, t *template) {
	for _, l := range t.leaves {
		if slices.ContainsFunc(l.uses, func(u use) bool { return u.negativeLength }) && k.view.settings().substringCrash {
			f := object.Finding(finding.Error, SubstitutionFailed, l.path, "substitution fails: a substring of negative length crashes all but the newest controllers")
			f.SetAt, f.Hint = manifest.Position{}, "cut the end with a pattern, as in ${NAME%????}"
			k.owner.Fail(f)
		}
	}
}

// firstUnparsable gives the first line of a text that substitution cannot parse.
func firstUnparsable(text string) string {
	for line := range strings.Lines(text) {
		if _, err := parseText(manifest.Object{"key": line}); err != nil {
			return line
		}
	}
	return text
}

// checkVariables reports each unset variable, and notes the unknown ones.
func (k *reconcile) checkVariables(object *Object, s substitution) {
	counted := map[int]bool{}
	for _, name := range s.names {
		switch v := s.values[name]; {
		case v.status == unset && s.needs(name):
			k.reportUnset(object, s.template, name)
		case v.status == unknown:
			l := k.lack(v.from)
			if _, _, found := l.source.find(name); !found && !slices.ContainsFunc(s.leaves, func(l *leaf) bool { return s.showsName(l, name) }) {
				name = Hidden
			}
			if l.names = append(l.names, name); !counted[v.from] {
				counted[v.from] = true
				l.objects++
			}
		}
	}
}

// showsName reports whether a leaf uses a name that nothing sets, and may show it.
// In the midst of a Secret's value, what looks like a variable may be a part of a password.
func (t *template) showsName(l *leaf, name string) bool {
	inValue := taint.IsSecretKind(t.built.Kind()) && l.path[0].Key != "metadata"
	return slices.ContainsFunc(l.uses, func(u use) bool { return u.name == name }) && (!inValue || l.text == "${"+name+"}")
}

func (k *reconcile) reportUnset(object *Object, t *template, name string) {
	near := finding.Closest(name, k.vars.names())
	settings := k.view.settings()
	for _, l := range t.leaves {
		if !slices.ContainsFunc(l.uses, func(u use) bool { return u.name == name && !u.hasDefault() }) {
			continue
		}
		shown := name
		if !t.showsName(l, name) {
			shown = Hidden
		}
		hint := "set it in postBuild, give it a default with ${" + shown + ":=value}, or write $${" + shown + "} to keep the text"
		if near != "" {
			hint = "did you mean ${" + near + "}?"
		}
		f := object.Finding(finding.Warning, UnsetVariable, l.path, "${"+shown+"} is not set, so Flux puts in nothing")
		site := object.Locate(l.path)
		f.Position, f.SetAt, f.Hint = site.At(l.text, "${"+name).Position, manifest.Position{}, hint
		if l.isKey {
			f.Position = site.Key
		}
		bare := slices.ContainsFunc(l.uses, func(u use) bool { return u.name == name && u.operator == "" })
		if settings.strict && bare || settings.strictOperators {
			f.Severity, f.Message = finding.Error, "${"+shown+"} is not set, which fails the Kustomization"
			k.owner.Fail(f)
		} else {
			k.owner.Report(f)
		}
	}
}
