package render

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

type packKey struct {
	tree *source.Tree
	source.PackOptions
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

// maxSourceDepth ends sources that are made from each other.
const maxSourceDepth = 5

func (v *View) resolve(ctx context.Context, id manifest.ID, depth int) resolved {
	root, r := v.pass.root, v.pass.renderer
	if depth > maxSourceDepth {
		return resolved{severity: finding.Error, code: ArtifactFailed, message: id.String() + " is made from itself"}
	}
	missed := v.missed
	object := v.Get(id)
	if id == root.Source || object != nil && sameRepository(object, v.Get(root.Source)) {
		v.missed = missed
		return v.repository(ctx, object, depth)
	}
	if id.Kind == "ExternalArtifact" {
		if generated, ok := v.generated(ctx, id, depth); ok {
			v.missed = missed || generated.artifact == nil && generated.code == MissingSource
			return generated
		}
	}
	var artifact *source.Artifact
	var why source.Unavailable
	if r.opts.Sources != nil {
		artifact, why = r.opts.Sources.Artifact(id, object)
	}
	switch {
	case why.Failure != "":
		return resolved{severity: finding.Error, code: FetchFailed, message: why.Failure, hint: why.Hint}
	case artifact == nil && object == nil:
		return v.undeclared(id)
	}
	return resolved{artifact: artifact, severity: finding.Info, code: OtherSource, message: "not rendered: " + id.String() + " is not this repository", hint: why.Hint}
}

func (v *View) undeclared(id manifest.ID) resolved {
	names := []string{v.pass.root.Source.Name}
	for _, other := range v.List(id.Group, id.Kind) {
		names = append(names, other.Ref.Name)
	}
	missing := resolved{severity: finding.Warning, code: MissingSource, message: "not rendered: nothing here creates " + id.String()}
	if near := finding.Closest(id.Name, names); near != "" {
		missing.hint = "did you mean " + near + "?"
	} else if slices.Contains(names, id.Name) {
		missing.hint = "a source of that name has another kind or namespace"
	}
	return missing
}

// repository packs the repository for a source object, which may be nil.
func (v *View) repository(ctx context.Context, object *Object, depth int) resolved {
	root, r := v.pass.root, v.pass.renderer
	var spec manifest.Object
	if object != nil {
		spec = object.Data.Map("spec")
	}
	key := packKey{root.Tree, source.PackOptions{Base: root.Base, Mount: root.Mount, Ignore: spec.Text("ignore"), FromGit: root.isFromGit()}}
	own := r.packed.Get(key, func() resolved {
		artifact, err := source.Pack(key.tree, key.PackOptions)
		if err != nil {
			return resolved{severity: finding.Error, code: ArtifactFailed, message: fmt.Sprintf("cannot read the repository: %v", err)}
		}
		return resolved{artifact: artifact}
	})
	includes := spec.Maps("include")
	if len(includes) == 0 || own.artifact == nil {
		return own
	}
	parts := []*source.Artifact{own.artifact}
	for _, include := range includes {
		id := manifest.ID{Group: SourceGroup, Kind: "GitRepository", Namespace: object.Ref.Namespace, Name: include.Text("repository", "name")}
		parts = append(parts, v.resolve(ctx, id, depth+1).artifact)
	}
	return r.generated.Get(keyOf(spec["include"], "", parts), func() resolved {
		whole := source.NewArtifact()
		whole.Copy(".", own.artifact, ".", nil)
		for i, include := range includes {
			to := source.Resolve(cmp.Or(include.Text("toPath"), include.Text("repository", "name")))
			if part := parts[i+1]; part != nil {
				whole.Copy(to, part, source.Resolve(include.Text("fromPath")), nil)
			} else {
				whole.AddForeign(to)
			}
		}
		return resolved{artifact: whole}
	})
}

// sameRepository reports whether two sources follow one branch of one Git repository.
func sameRepository(a, b *Object) bool {
	if b == nil || a.Ref.Kind != "GitRepository" || b.Ref.Kind != "GitRepository" {
		return false
	}
	return address(a.Data) != "" && address(a.Data) == address(b.Data) && gitRef(a.Data) == gitRef(b.Data)
}

var addressNoise = regexp.MustCompile(`^\w+://([^/@]*@)?|:22\b|(\.git)?/*$`)

// address is a repository's URL without what differs between HTTPS and SSH.
func address(repository manifest.Object) string {
	return addressNoise.ReplaceAllString(strings.ToLower(repository.Text("spec", "url")), "")
}

func gitRef(repository manifest.Object) string {
	ref := repository.Map("spec", "ref")
	if pinned := cmp.Or(ref.Text("commit"), ref.Text("name"), ref.Text("semver")); pinned != "" {
		return pinned
	}
	if tag := ref.Text("tag"); tag != "" {
		return "refs/tags/" + tag
	}
	return "refs/heads/" + cmp.Or(ref.Text("branch"), "master")
}
