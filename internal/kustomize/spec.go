package kustomize

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Spec is the spec of a Flux Kustomization, and how its controller reads it.
type Spec struct {
	Fields manifest.Object
	// ReplaceImages makes an entry of images replace the file's entry of the same
	// name whole, as before kustomize-controller 1.9.4. Otherwise the two are merged by field.
	ReplaceImages bool
	// SkipSecretCopies leaves out the entries for which [Bundle.CopiesSecrets] is true.
	SkipSecretCopies bool
	// Remotes, if set, must be the same for all builds of one builder.
	Remotes Remotes

	// appendImages hands the entries of images to kustomize as they are, as helm-controller does.
	appendImages bool
	// shared is set by a builder.
	shared *shared
}

// digest covers all that a build reads from the spec, and nothing that comes after it.
func (s Spec) digest() manifest.Digest {
	f := s.Fields
	return manifest.Sum(f["path"], f["targetNamespace"], f["namePrefix"], f["nameSuffix"], f[patches], f[components],
		f["ignoreMissingComponents"], f[images], f["buildMetadata"],
		s.ReplaceImages && f[images] != nil, s.Remotes != nil, s.SkipSecretCopies)
}

// edit writes the spec into the top kustomization file. Flux does not lay the
// spec over that file: single values replace the file's, and lists grow.
// It ignores the patchesStrategicMerge and patchesJson6902 that v1beta2 accepts.
func (b *Bundle) edit(l *layer, spec Spec) {
	l.inSpec = map[string]manifest.Path{}
	note := func(list string, at, index int) {
		l.inSpec[manifest.Keys(list).Index(at).String()] = manifest.Keys(list).Index(index)
	}
	for _, field := range []struct {
		inSpec, inFile string
		value          *string
	}{
		{"targetNamespace", "namespace", &l.Namespace},
		{"namePrefix", "namePrefix", &l.NamePrefix},
		{"nameSuffix", "nameSuffix", &l.NameSuffix},
	} {
		if value := spec.Fields.Text(field.inSpec); value != "" {
			*field.value, l.inSpec[field.inFile] = value, manifest.Keys(field.inSpec)
		}
	}
	for i, patch := range spec.Fields.Maps(patches) {
		note(patches, len(l.Patches), i)
		l.Patches = append(l.Patches, types.Patch{Patch: patch.Text("patch"), Target: selector(patch.Map("target"))})
	}
	for i, component := range spec.Fields.Texts(components) {
		switch {
		case isRemote(component) || strings.HasPrefix(strings.ToLower(component), "gh:") || path.IsAbs(component):
			b.fail(MissingPath, place{spec: manifest.Keys(components).Index(i)},
				"component "+strconv.Quote(component)+" must be a relative path within the source", "")
		case spec.Fields.Bool("ignoreMissingComponents") && b.artifact.Kind(path.Join(l.dir, component)) == source.Missing:
		default:
			note(components, len(l.Components), i)
			l.Components = append(l.Components, component)
		}
	}
	for i, entry := range spec.Fields.Maps(images) {
		note(images, setImage(l, entry, spec), i)
	}
	if options := spec.Fields.Texts("buildMetadata"); len(options) > 0 {
		l.BuildMetadata = options
	}
}

// setImage adds or updates an entry of the file's images, and returns its index.
func setImage(l *layer, entry manifest.Object, spec Spec) int {
	image := types.Image{Name: entry.Text("name"), NewName: entry.Text("newName"), NewTag: entry.Text("newTag"), Digest: entry.Text("digest")}
	at := slices.IndexFunc(l.Images, func(other types.Image) bool { return other.Name == image.Name })
	if at < 0 || spec.appendImages {
		l.Images = append(l.Images, image)
		return len(l.Images) - 1
	}
	if old := l.Images[at]; !spec.ReplaceImages {
		image.NewName, image.TagSuffix = cmp.Or(image.NewName, old.NewName), old.TagSuffix
		if image.NewTag == "" && image.Digest == "" {
			image.NewTag, image.Digest = old.NewTag, old.Digest
		}
	}
	l.Images[at] = image
	return at
}

func selector(target manifest.Object) *types.Selector {
	if target == nil {
		return nil
	}
	return &types.Selector{
		ResId: resid.ResId{
			Gvk:       resid.Gvk{Group: target.Text("group"), Version: target.Text("version"), Kind: target.Text("kind")},
			Name:      target.Text("name"),
			Namespace: target.Text("namespace"),
		},
		LabelSelector:      target.Text("labelSelector"),
		AnnotationSelector: target.Text("annotationSelector"),
	}
}

// asJSON encodes data that was read from JSON or YAML, which cannot fail.
func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
