package expand

import (
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/resourceset"
)

// ResourceSetDropped is something that a template gives and the operator leaves out.
const ResourceSetDropped finding.Code = "resourceset-dropped"

// copied fills a ConfigMap or a Secret from the one that its annotation names. If Git lacks that, its data is unknown.
func copied(view *render.View, owner *render.Owner, content *render.Content, _ string) *render.Content {
	id, isCopy := resourceset.CopySource(content.Data)
	if !isCopy {
		return content
	}
	original := view.Get(id)
	if original == nil {
		content.Unknown = append(content.Unknown, manifest.Keys("data"))
		return content
	}
	filled := render.NewContent(resourceset.Copy(content.Data, original.Data))
	filled.Unknown = slices.Concat(content.Unknown, slices.DeleteFunc(slices.Clone(original.Unknown), func(field manifest.Path) bool {
		return field.HasPrefix(manifest.Keys("metadata"))
	}))
	filled.Sensitive = slices.Concat(content.Sensitive, original.Sensitive)
	if len(original.Sensitive) > 0 && original.Owner != nil {
		owner.Secrets = append(owner.Secrets, original.Owner.Secrets...)
	}
	return filled
}
