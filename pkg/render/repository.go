package render

import (
	"cmp"
	"context"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

type packKey struct {
	tree *source.Tree
	source.PackOptions
}

// inRepository says what to pack for a source that is the repository. The object may be nil.
func (v *View) inRepository(id manifest.ID, object *Object) (packKey, bool) {
	root := v.pass.root
	key := packKey{tree: root.Tree}
	if object != nil {
		key.PackOptions = source.OptionsOf(object.Data)
	}
	key.Base, key.Mount, key.FromGit = root.Base, root.Mount, root.isFromGit()
	if id == root.Source {
		return key, true
	}
	if object == nil || id.Kind != "GitRepository" {
		return key, false
	}
	// The owner's controller does not read the root's source, so that is no input.
	read := len(v.read)
	own := v.Get(root.Source)
	v.read = v.read[:read]
	sameAddress := own != nil && own.Ref.Kind == id.Kind && Address(object) != "" && Address(object) == Address(own)
	if root.Refs != nil {
		if tree := root.Refs(object, own); tree != nil {
			key.tree = tree
			if !sameAddress {
				key.Base, key.Mount, key.FromGit = ".", "", true
			}
			return key, true
		}
	}
	return key, sameAddress && gitref.Of(object.Data) == gitref.Of(own.Data)
}

// Address tells where a source takes its files from, in a form that can be compared.
func Address(source *Object) string {
	spec := source.Data.Map("spec")
	if source.Ref.Kind == "Bucket" {
		return spec.Text("endpoint") + "/" + spec.Text("bucketName") + "/" + spec.Text("prefix")
	}
	return gitref.Address(spec.Text("url"))
}

// Revision tells which revision a source follows, in a form that can be compared.
func Revision(source *Object) string {
	if source.Ref.Kind == "GitRepository" {
		return gitref.Of(source.Data).String()
	}
	ref := source.Data.Map("spec", "ref")
	if versions := ref.Text("semver"); versions != "" && ref.Text("digest") == "" {
		return versions + ref.Text("semverFilter")
	}
	// Flux Operator's instance gives any ref as a name.
	return cmp.Or(ref.Text("digest"), ref.Text("tag"), ref.Text("name"), "latest")
}

// repository packs the repository for the root's source, whose object may be nil.
func (v *View) repository(ctx context.Context, object *Object, depth int) resolved {
	key, _ := v.inRepository(v.pass.root.Source, object)
	return v.pack(ctx, key, object, depth)
}

func (v *View) pack(ctx context.Context, key packKey, object *Object, depth int) resolved {
	own := v.pass.renderer.packed.Get(key, func() resolved {
		artifact, err := source.Pack(key.tree, key.PackOptions)
		if err != nil {
			return failure(ArtifactFailed, source.WhyNotPacked("the repository", err))
		}
		return resolved{artifact: artifact}
	})
	if own.artifact != nil {
		return v.withIncludes(ctx, own.artifact, object, false, depth)
	}
	if object != nil {
		own.culprit = object.Ref.ID()
	}
	return own
}

// withIncludes adds the other sources that a GitRepository includes to its own files.
// The folder of one that is not at hand is foreign, unless keep says that own stands in for it too.
func (v *View) withIncludes(ctx context.Context, own *source.Artifact, object *Object, keep bool, depth int) resolved {
	if object == nil || len(object.Data.Maps("spec", "include")) == 0 {
		return resolved{artifact: own}
	}
	includes, parts := object.Data.Maps("spec", "include"), []*source.Artifact{own}
	for _, include := range includes {
		id := manifest.ID{Group: SourceGroup, Kind: "GitRepository", Namespace: object.Ref.Namespace, Name: include.Text("repository", "name")}
		parts = append(parts, v.resolve(ctx, id, depth+1).artifact)
	}
	return v.pass.renderer.generated.Get(keyOf(object.Data.Get("spec", "include"), "", parts), func() resolved {
		whole := source.NewArtifact()
		whole.Copy(".", own, ".", nil)
		for i, include := range includes {
			to := source.Resolve(cmp.Or(include.Text("toPath"), include.Text("repository", "name")))
			if part := parts[i+1]; part != nil {
				whole.Copy(to, part, source.Resolve(include.Text("fromPath")), nil)
			} else if !keep || len(own.List(to)) == 0 {
				whole.AddForeign(to)
			}
		}
		return resolved{artifact: whole}
	})
}
