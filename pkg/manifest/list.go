package manifest

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// Objects returns the items of a List, or of a kind such as PodList, and any
// other document as it is. Lists within lists are opened too.
func (d Document) Objects() []Document {
	if !strings.HasSuffix(d.Field("kind").Text(), "List") {
		return []Document{d}
	}
	return d.appendObjects(nil, map[*yaml.Node]bool{})
}

// appendObjects opens each list once, because aliases can make a list hold itself.
func (d Document) appendObjects(objects []Document, opened map[*yaml.Node]bool) []Document {
	items := d.Field("items")
	isList := strings.HasSuffix(d.Field("kind").Text(), "List") && (items.IsList() || items.Root != nil && items.IsNull())
	if !isList || opened[items.Root] {
		return append(objects, d)
	}
	opened[items.Root] = true
	for _, item := range items.Items() {
		objects = item.appendObjects(objects, opened)
	}
	return objects
}
