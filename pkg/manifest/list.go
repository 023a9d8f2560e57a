package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Objects returns the items of a List, or of a kind such as PodList, and any
// other document as it is. Lists within lists are opened too. A List whose
// aliases are past the limits stays closed, so that reading it reports that.
func (d Document) Objects() []Document {
	if d.isObjectList() && hasAlias(d.Root) {
		if _, err := d.Value(Kubectl); err != nil {
			return []Document{d}
		}
	}
	return d.appendObjects(nil)
}

func (d Document) appendObjects(objects []Document) []Document {
	if !d.isObjectList() {
		return append(objects, d)
	}
	for _, item := range d.Field("items").Items() {
		objects = item.appendObjects(objects)
	}
	return objects
}

func (d Document) isObjectList() bool {
	if !strings.HasSuffix(d.Field("kind").Text(), "List") {
		return false
	}
	items := d.Field("items")
	return items.IsList() || items.Root != nil && items.IsNull()
}

func hasAlias(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || slices.ContainsFunc(node.Content, hasAlias)
}
