package render

import (
	"cmp"
	"context"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// resolved is a source's artifact, or why there is none.
type resolved struct {
	artifact *source.Artifact
	severity finding.Severity
	code     finding.Code
	message  string
	hint     string
	// field, if set, is the field of the object culprit that is at fault. Otherwise the reference is.
	culprit manifest.ID
	field   manifest.Path
}

// InvalidSource is the code for a field of a source for which source-controller fails.
const InvalidSource finding.Code = "invalid-source"

// failure is the error for files that could not be had. Its culprit is for the caller to set.
func failure(code finding.Code, why source.Unavailable) resolved {
	if why.Refused != nil {
		code = InvalidSource
	}
	return resolved{severity: finding.Error, code: code, message: why.Failure, hint: why.Hint, field: why.Refused}
}

// SourceID reads a reference to a source, made from the given namespace.
func SourceID(ref manifest.Object, namespace string) manifest.ID {
	return manifest.ID{Group: SourceGroup, Kind: ref.Text("kind"), Namespace: cmp.Or(ref.Text("namespace"), namespace), Name: ref.Text("name")}
}

// Artifact returns the files of the source that a field of the owner refers to.
// If they are not at hand it returns nil, and has told the owner why.
func (v *View) Artifact(ctx context.Context, owner *Owner, field manifest.Path) *source.Artifact {
	value, _ := field.In(owner.Data)
	ref, _ := value.(map[string]any)
	return v.ArtifactOf(ctx, owner, field, SourceID(ref, owner.Ref.Namespace))
}

// ArtifactOf is like [View.Artifact], for a source that the field leads to by way of another object.
func (v *View) ArtifactOf(ctx context.Context, owner *Owner, field manifest.Path, id manifest.ID) *source.Artifact {
	r := v.resolve(ctx, id, 0)
	if r.artifact != nil {
		return r.artifact
	}
	f := owner.Finding(r.severity, r.code, field.Key("name"), r.message)
	if r.field != nil {
		if culprit := v.Get(r.culprit); culprit != nil {
			f = culprit.Finding(r.severity, r.code, r.field, r.message)
		}
	}
	if f.Hint = r.hint; r.severity == finding.Error {
		owner.Fail(f)
	} else {
		f.Unchecked = 1
		owner.Skip(f)
	}
	return nil
}

// SkipForeign reports whether some files at or below a name are not at hand, and then tells the owner.
func (o *Owner) SkipForeign(field manifest.Path, files *source.Artifact, name string) bool {
	lacking := files.ForeignBelow(name)
	if files.IsForeign(name) {
		lacking = []string{name}
	}
	for _, dir := range lacking {
		foreign, _ := files.Foreign(dir)
		f := o.Unchecked(OtherSource, field, 1, "not rendered: "+dir+" "+foreign.Why)
		f.Hint, o.Built = foreign.Hint, manifest.Sum(o.Built, foreign.Why)
		o.Skip(f)
	}
	return len(lacking) > 0
}

// maxSourceDepth ends sources that are made from each other.
const maxSourceDepth = 5

func (v *View) resolve(ctx context.Context, id manifest.ID, depth int) resolved {
	if depth > maxSourceDepth {
		return resolved{severity: finding.Error, code: ArtifactFailed, message: id.String() + " is made from itself"}
	}
	missed := v.missed
	object := v.Get(id)
	for _, key := range []string{"sparseCheckout", "recurseSubmodules"} {
		if field := specField.Key(key); object != nil && object.Data.Get("spec", key) != nil && object.IsUnknown(field) {
			return resolved{severity: finding.Info, code: ExternalVariables, culprit: id, field: field,
				message: "not rendered: " + field.String() + " depends on a variable that is not in Git"}
		}
	}
	if key, ok := v.inRepository(id, object); ok {
		v.missed = missed
		return v.pack(ctx, key, object, depth)
	}
	if id.Kind == "ExternalArtifact" {
		if generated, ok := v.generated(ctx, id, depth); ok {
			v.missed = missed || generated.artifact == nil && generated.code == MissingSource
			return generated
		}
	}
	return v.elsewhere(ctx, id, object, depth)
}

// elsewhere resolves a source that is not the repository. The object is nil if Git lacks it.
func (v *View) elsewhere(ctx context.Context, id manifest.ID, object *Object, depth int) resolved {
	var artifact *source.Artifact
	var why source.Unavailable
	if sources := v.pass.renderer.opts.Sources; sources != nil {
		artifact, why = sources.Artifact(id, object)
	}
	switch {
	case why.Failure != "":
		failed := failure(FetchFailed, why)
		failed.culprit = id
		return failed
	case artifact != nil:
		return v.withIncludes(ctx, artifact, object, true, depth)
	case object == nil:
		return v.undeclared(id)
	}
	return resolved{severity: finding.Info, code: OtherSource, message: "not rendered: " + id.String() + " is not this repository", hint: why.Hint}
}

// With returns a renderer of other options, which shares the builds of equal files with this one.
func (r *Renderer) With(opts Options) *Renderer {
	other := New(opts)
	other.builder = r.builder
	return other
}
