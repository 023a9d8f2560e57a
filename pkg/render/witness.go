package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// secretWords gives the words that secrets have put in what kustomize reads of the spec.
func (k *reconcile) secretWords() taint.Words {
	if len(k.owner.Sensitive) == 0 {
		return nil
	}
	return taint.WordsOf(k.owner.Spec().Without("postBuild")).Without(taint.WordsOf(k.owner.Varied().Map("spec").Without("postBuild")))
}

// hideSecrets takes them out of a finding of the build. Its hint may name what is near to one.
func hideSecrets(f finding.Finding, secrets taint.Words) finding.Finding {
	if secrets.In(f.Message) {
		f.Message, f.Hint = secrets.Hide(f.Message), ""
	}
	f.Hint = secrets.Hide(f.Hint)
	return f
}

// variedBuild gives each built object as it would be with other values in the Secrets that shaped the
// spec, and if kustomize copied nothing out of a Secret. The path and the components only choose among files, so they stay.
func (k *reconcile) variedBuild(artifact *source.Artifact, spec kustomize.Spec) []*template {
	objects := k.build.Objects
	if len(objects) == 0 || len(k.owner.Sensitive) == 0 && !k.build.CopiesSecrets() {
		return objects
	}
	spec.Fields = k.owner.Varied().Map("spec").With(spec.Fields["path"], "path").With(spec.Fields["components"], "components")
	spec.SkipSecretCopies = k.build.CopiesSecrets()
	others, secrets := k.renderer.builder.Build(artifact, spec).Objects, taint.Words{}
	maps.Copy(secrets, k.secretWords())
	for _, t := range objects {
		if spec.SkipSecretCopies {
			secrets.Add(strings.Join(t.secretValues(), " "))
		}
	}
	isKnown := func(text string) bool { return !secrets.In(text) }
	varied := make([]*template, len(objects))
	for i, j := range taint.Counterparts(objects, others, func(t *template) (manifest.Object, string) { return t.built, "" }) {
		if j >= 0 {
			varied[i] = others[j]
		} else {
			varied[i] = newTemplate(taint.Scramble(objects[i].data, isKnown, secrets))
		}
	}
	if spec.SkipSecretCopies {
		varyCopiedIn(objects, varied)
	}
	return varied
}

// secretValues lists what a Secret holds, as it is written and decoded.
func (t *template) secretValues() (values []string) {
	for _, section := range []string{"data", "stringData"} {
		for _, key := range slices.Sorted(maps.Keys(t.data.Map(section))) {
			if text := t.data.Text(section, key); isSecret(t.data) && text != "" {
				values = append(values, text, decodeBase64(text))
			}
		}
	}
	return values
}

// varyCopiedIn varies the values of ConfigMaps that kustomize has copied into a Secret.
func varyCopiedIn(objects, varied []*template) {
	var own, copied []string
	for i, t := range objects {
		if with, without := t.secretValues(), varied[i].secretValues(); !slices.Equal(with, without) {
			copied, own = append(copied, with...), append(own, without...)
		}
	}
	// A replacement may fill only a part of a value.
	isCopied := func(text string) bool {
		return text != "" && strings.Count(strings.Join(copied, "\x00"), text) > strings.Count(strings.Join(own, "\x00"), text)
	}
	for i, t := range varied {
		data := t.built
		for key := range t.built.Map("data") {
			if text := t.built.Text("data", key); t.built.Kind() == "ConfigMap" && isCopied(text) {
				data = data.With(taint.VaryText(text), "data", key)
				varied[i] = newTemplate(data)
			}
		}
	}
}

// markSecrets takes an object's varied form through the same steps, and marks what then differs.
func (k *reconcile) markSecrets(f *finished, s substitution, varied *template) *Content {
	if varied == s.template && !s.hasSecret() && k.marks.digest == k.variedMarks.digest {
		return &f.Content
	}
	other := substitution{template: varied}
	if f.err == nil {
		other = k.substitution(varied).varied()
	}
	return f.Compare(k.renderer.finish(other, k.variedMarks).Data)
}

// substituted is an object with the variables that went into it.
type substituted struct {
	object *Object
	substitution
}

// flows follows each variable that comes from no Secret.
func (k *reconcile) flows() []Flow {
	fields := map[string][]Field{}
	for _, s := range k.substituted {
		for _, l := range s.leaves {
			for _, u := range l.uses {
				fields[u.name] = append(fields[u.name], Field{s.object, s.moved(l.path), l.isKey})
			}
		}
	}
	var flows []Flow
	identity := taint.Identity()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		v := k.vars.lookup(name)
		if v.status != set || v.value == "" {
			continue
		}
		shaped, sinks := fields[name], fields[name]
		if slices.ContainsFunc(shaped, func(f Field) bool { return touches(identity[:], f.Path) }) {
			sinks = nil
		}
		flow := Flow{
			Value: v.value, Credential: taint.IsCredential(name, v.value),
			Shapes: func() []Field { return shaped }, Sinks: func() []Field { return sinks },
		}
		if field, _, found := k.vars.sources[v.from].find(name); found {
			flow.From = Field{Object: k.vars.sources[v.from].object, Path: field}
		}
		flows = append(flows, flow)
	}
	return flows
}
