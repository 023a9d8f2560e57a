package render

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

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
	// variedMarks is what marks would be with other values in the Secrets that shaped the owner.
	marks, variedMarks marks
	substituted        []substituted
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
	k := &reconcile{renderer: r, view: view, owner: owner, vars: variablesOf(view, owner)}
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
	if k.build = r.builder.Build(artifact, spec); k.build.LacksRemotes() && r.opts.Sources != nil {
		spec.Remotes = r.opts.Sources.Remote
		k.build = r.builder.Build(artifact, spec)
		owner.Remotes = k.build.Remotes()
		if !k.build.Whole() {
			owner.LacksOnlyRemote, owner.Built = k.build.LacksOnlyRemote(), k.build.RemoteDigest()
		}
	}
	owner.Bases = k.build.Bases(k.tracer())
	secrets := k.secretWords()
	for _, f := range k.build.Findings(k.tracer()) {
		if f = hideSecrets(f, secrets); f.Severity == finding.Error {
			owner.Fail(f)
		} else {
			owner.Skip(f)
		}
	}
	if len(k.build.Objects) > 0 {
		k.vars.checkNames(owner)
		k.checkSources()
	}
	k.marks, k.variedMarks = marksOf(owner.Data), marksOf(owner.Varied())
	for i, varied := range k.variedBuild(artifact, spec) {
		k.apply(k.build.Objects[i], varied)
	}
	owner.Flows = sync.OnceValue(k.flows)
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

func (k *reconcile) substitution(t *template) substitution {
	if k.vars.active && len(t.leaves) > 0 {
		return newSubstitution(t, k.vars)
	}
	return substitution{template: t}
}

// apply takes one built object through decryption, substitution and labelling.
func (k *reconcile) apply(t, varied *template) {
	s := k.substitution(t)
	f := k.renderer.finish(s, k.marks)
	content := k.markSecrets(f, s, varied)
	if k.owner.Implied {
		content = withVariablesUnknown(content, t)
	}
	id := f.Ref.ID()
	if id.Group == "kustomize.config.k8s.io" && strings.EqualFold(id.Kind, "Kustomization") {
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
		k.substituted = append(k.substituted, substituted{object, s})
		k.checkVariables(object, s)
		k.checkSubstrings(object, t)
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
