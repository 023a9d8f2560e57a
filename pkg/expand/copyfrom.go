package expand

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// copied fills a ConfigMap or a Secret from the one that its annotation names. If Git lacks that, its data is unknown.
func copied(view *render.View, owner *render.Owner, content *render.Content, from string) *render.Content {
	namespace, name, _ := strings.Cut(from, "/")
	original := view.Get(manifest.ID{Kind: content.Ref.Kind, Namespace: namespace, Name: name})
	if original == nil {
		content.Unknown = append(content.Unknown, manifest.Keys("data"))
		return content
	}
	data := content.Data
	for _, section := range []string{"data", "stringData", "binaryData", "type"} {
		if value := original.Data[section]; value != nil {
			data = data.With(value, section)
		}
	}
	filled := render.NewContent(data)
	filled.Unknown, filled.Sensitive = slices.Concat(content.Unknown, original.Unknown), slices.Concat(content.Sensitive, original.Sensitive)
	if len(original.Sensitive) > 0 && original.Owner != nil {
		owner.Secrets = append(owner.Secrets, original.Owner.Secrets...)
	}
	return filled
}
