package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

var specField = manifest.Keys("spec")

// reconcile is one Flux Kustomization on its way through the controller's steps.
type reconcile struct {
	renderer *Renderer
	view     *View
	owner    *Owner
	vars     variables
	build    *kustomize.Build[*template]
	// lacking counts, for each source of variables, the objects that it leaves unknown, and the names.
	lacking map[int]*lack
}

type lack struct {
	objects int
	names   []string
}

// kustomization fills in a Flux Kustomization's owner. Unless forced, it does
// nothing and returns false while the cluster lacks something that it refers to.
func (r *Renderer) kustomization(ctx context.Context, view *View, owner *Owner, force bool) bool {
	for _, key := range []string{"path", "sourceRef", "components"} {
		if field := specField.Key(key); owner.IsUnknown(field) {
			owner.Skip(owner.Unchecked(ExternalVariables, field, 1, "not rendered: "+field.String()+" depends on a variable that is not in Git"))
			return true
		}
	}
	k := &reconcile{renderer: r, view: view, owner: owner, vars: r.variablesOf(view, owner)}
	artifact := view.Artifact(ctx, owner, specField.Key("sourceRef"))
	if view.missed && !force {
		return false
	}
	if artifact == nil {
		return true
	}
	spec := kustomize.Spec{Fields: owner.Spec()}
	if spec.Fields["images"] != nil {
		spec.ReplaceImages = view.settings().replaceImages
	}
	k.build = r.builder.Build(artifact, spec)
	for _, f := range k.build.Findings(k.tracer()) {
		// A fault in a file is the same whichever Kustomization meets it.
		if k.build.Failed() && f.Severity == finding.Error {
			owner.Fail(f)
		} else {
			owner.Skip(f)
		}
	}
	if len(k.build.Objects) > 0 {
		k.vars.checkNames(owner)
	}
	m := marksOf(owner)
	for _, t := range k.build.Objects {
		k.apply(t, m)
	}
	k.reportLacking()
	return true
}

func (k *reconcile) tracer() kustomize.Tracer {
	return newTracer(k.view.pass.root.Tree, func(field manifest.Path) Site { return k.owner.Locate(slices.Concat(specField, field)) })
}

func newTracer(tree *source.Tree, spec func(manifest.Path) Site) kustomize.Tracer {
	return kustomize.Tracer{
		Spec: spec,
		File: func(name string) []byte {
			content, _ := tree.Read(name) // a file of another source is not there, and loses only its columns
			return content.Data
		},
	}
}

// apply takes one built object through decryption, substitution and labelling.
func (k *reconcile) apply(t *template, m marks) {
	s := substitution{template: t}
	if k.vars.active && len(t.leaves) > 0 {
		s = newSubstitution(t, k.vars)
	}
	f := k.renderer.finish(s, m)
	content := &f.Content
	if k.owner.Implied {
		content = withVariablesUnknown(content, t)
	}
	id := f.Ref.ID()
	if id.Is("kustomize.config.k8s.io", "Kustomization") {
		return
	}
	object := k.owner.Add(content, func(field manifest.Path) Site { return k.locate(t, field) })
	switch {
	case f.err != nil:
		k.failSubstitution(object, f)
	case t.built.APIVersion() == "":
		k.owner.Fail(object.Finding(finding.Error, finding.Malformed, nil, "not a Kubernetes object: it has no apiVersion"))
	case id.Name == "":
		k.owner.Objects = k.owner.Objects[:len(k.owner.Objects)-1]
		name := manifest.Keys("metadata", "name")
		k.owner.Report(object.Blame(object.Finding(finding.Error, SubstitutionFailed, name, "Flux drops an object without a word unless its name is a string"), name))
	}
	for _, field := range f.dropping {
		k.owner.Report(object.Blame(object.Finding(finding.Error, LabelsDropped, field,
			"this value must be a string, or Flux silently drops all of the object's "+field[1].Key), field))
	}
	if s.values != nil {
		k.checkVariables(object, s)
	}
	if len(t.encrypted) > 0 {
		k.checkEncrypted(object, t)
	}
}

// withVariablesUnknown is for an owner of which nobody knows whether it substitutes.
func withVariablesUnknown(content *Content, t *template) *Content {
	unsure := *content
	unsure.Unknown = slices.Clone(content.Unknown)
	for _, l := range t.leaves {
		if len(l.uses) > 0 {
			unsure.Unknown = append(unsure.Unknown, l.path)
		}
	}
	return &unsure
}

func (k *reconcile) locate(t *template, field manifest.Path) Site {
	if len(field) == 3 && field[0].Key == "metadata" {
		common := specField.Key("commonMetadata", field[1].Key, field[2].Key)
		if _, ok := common.In(k.owner.Data); ok {
			return k.owner.Locate(common)
		}
		if field[2].Key == NameLabel {
			return k.owner.Locate(manifest.Keys("metadata", "name"))
		}
	}
	for _, l := range t.leaves {
		// A field below a leaf came from a value that became a list or a mapping.
		if k.vars.active && !l.isKey && len(l.uses) > 0 && field.HasPrefix(l.path) {
			site := k.build.Locate(k.tracer(), t.built, l.path)
			for _, u := range slices.Backward(l.uses) {
				site.SetAt = cmp.Or(k.vars.setAt(u.name), site.SetAt)
			}
			return site
		}
	}
	return k.build.Locate(k.tracer(), t.built, field)
}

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

// firstUnparsable gives the first line of a text that substitution cannot parse.
func firstUnparsable(text string) string {
	for line := range strings.Lines(text) {
		if _, err := parseText(manifest.Object{"key": line}); err != nil {
			return line
		}
	}
	return text
}

// checkVariables reports each unset variable, and notes the unknown and secret ones.
func (k *reconcile) checkVariables(object *Object, s substitution) {
	counted := map[int]bool{}
	for _, name := range s.names {
		switch v := s.values[name]; {
		case v.secret && v.value != "":
			k.owner.Secrets = append(k.owner.Secrets, v.value)
		case v.status == unset && s.needs(name):
			k.reportUnset(object, s.template, name)
		case v.status == unknown:
			if k.lacking == nil {
				k.lacking = map[int]*lack{}
			}
			l := cmp.Or(k.lacking[v.from], &lack{})
			k.lacking[v.from], l.names = l, append(l.names, name)
			if !counted[v.from] {
				counted[v.from] = true
				l.objects++
			}
		}
	}
}

func (k *reconcile) reportUnset(object *Object, t *template, name string) {
	hint := "set it in postBuild, give it a default with ${" + name + ":=value}, or write $${" + name + "} to keep the text"
	if near := finding.Closest(name, k.vars.names()); near != "" {
		hint = "did you mean ${" + near + "}?"
	}
	strict := k.view.settings().strict
	for _, l := range t.leaves {
		if !slices.ContainsFunc(l.uses, func(u use) bool { return u.name == name && !u.hasDefault() }) {
			continue
		}
		f := object.Finding(finding.Warning, UnsetVariable, l.path, "${"+name+"} is not set, so Flux puts in nothing")
		site := object.Locate(l.path)
		f.Position, f.SetAt, f.Hint = site.At(l.text, "${"+name).Position, manifest.Position{}, hint
		if l.isKey {
			f.Position = site.Key
		}
		if strict {
			f.Severity, f.Message = finding.Error, "${"+name+"} is not set, which fails the Kustomization"
			k.owner.Fail(f)
		} else {
			k.owner.Report(f)
		}
	}
}

// reportLacking lists each source of variables that could not be read. A
// required one that Git lacks is listed even if unused: Flux fails without it.
func (k *reconcile) reportLacking() {
	for i, s := range k.vars.sources {
		l := k.lacking[i]
		if l == nil && (s.object != nil || s.optional) {
			continue
		}
		field, message := postBuild.Key("substituteFrom").Index(i), s.id.String()+" is not in Git"
		switch {
		case s.object == k.owner.Object:
			field, message = postBuild.Key("substitute"), "these values come from outside Git"
		case s.object != nil:
			message = s.id.String() + " is encrypted or filled from outside Git"
		}
		f := k.owner.Unchecked(ExternalVariables, field, 1, message+"; Flux fails if the cluster lacks it too")
		if l != nil {
			slices.Sort(l.names)
			f.Unchecked = l.objects
			f.Message = fmt.Sprintf("%s, so fields with %s are not checked", message, strings.Join(slices.Compact(l.names), ", "))
			f.Hint = "supply values with --var NAME=VALUE or --var-file FILE"
		}
		if s.object == nil {
			var names []string
			for _, other := range k.view.pass.now.List(k.owner.Home, "", s.id.Kind) {
				if other.Ref.Namespace == s.id.Namespace {
					names = append(names, other.Ref.Name)
				}
			}
			if near := finding.Closest(s.id.Name, names); near != "" && !s.optional {
				f.Severity, f.Hint = finding.Warning, "did you mean "+near+"?"
			}
		}
		k.owner.Report(f)
	}
}

func (k *reconcile) checkEncrypted(object *Object, t *template) {
	if k.owner.Spec()["decryption"] != nil || k.owner.Implied {
		k.owner.Report(object.Unchecked(Encrypted, nil, 1, "the values that SOPS encrypts are not checked"))
		return
	}
	f := object.Finding(finding.Warning, NoDecryption, nil, "this is encrypted, but "+k.owner.ID().String()+" does not decrypt, so it applies the ciphertext")
	f.Hint = "set spec.decryption.provider: sops"
	if isSecret(t.built) && t.built["sops"] != nil {
		f.Severity, f.Message = finding.Error, "this Secret is encrypted, but "+k.owner.ID().String()+" does not decrypt, so it fails"
		k.owner.Fail(f)
		return
	}
	// Another operator may own the encryption, as with a SopsSecret.
	if t.built["sops"] != nil && t.built.ID().Group != "" {
		f = object.Unchecked(Encrypted, nil, 1, "the values that SOPS encrypts are not checked")
	}
	k.owner.Report(f)
}
