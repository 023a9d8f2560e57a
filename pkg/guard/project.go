package guard

import (
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// project returns the part of before that some managedFields nodes hold.
func project(s shape, nodes []manifest.Object, before any) any {
	if len(nodes) == 0 {
		return nil
	}
	switch value := before.(type) {
	case map[string]any:
		return projectMap(s, nodes, value)
	case []any:
		return projectList(s, nodes, value)
	default:
		return before
	}
}

func projectMap(s shape, nodes []manifest.Object, fields map[string]any) map[string]any {
	if s.atomic() {
		return fields
	}
	out := map[string]any{}
	for key, value := range fields {
		if value == nil || !slices.ContainsFunc(nodes, func(node manifest.Object) bool { return node["f:"+key] != nil }) {
			continue
		}
		if !isScalar(value) {
			value = project(s.key(key), below(nodes, "f:"+key), value)
		}
		out[key] = value
	}
	return out
}

func projectList(s shape, nodes []manifest.Object, list []any) []any {
	out := []any{}
	for i, to := range s.entries(list)[0] {
		if to.id == "" {
			return list
		}
		part := project(s.child(to), below(nodes, to.id), list[i])
		for key, value := range to.keys {
			if fields, ok := part.(map[string]any); ok && fields[key] == nil {
				part = map[string]any(manifest.Object(fields).With(value, key))
			}
		}
		if part != nil {
			out = append(out, part)
		}
	}
	return out
}
