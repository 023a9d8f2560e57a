package helm

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// What a values schema refers to by URL is unknown offline. The functions here
// loosen the schema so that it refuses only what it would refuse whatever is there.

// standInDocument allows anything at every place that a schema's references may point at.
func standInDocument(schema any) map[string]any {
	document, anchors := map[string]any{}, map[string]any{}
	eachReference(schema, func(reference string) {
		address, err := url.Parse(reference)
		if err != nil || strings.HasPrefix(reference, "#") || address.Fragment == "" {
			return
		}
		pointer, isPointer := strings.CutPrefix(address.Fragment, "/")
		if !isPointer {
			anchors[pointer] = map[string]any{"$anchor": pointer}
			return
		}
		at := document
		for token := range strings.SplitSeq(pointer, "/") {
			key := strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
			if at[key] == nil {
				at[key] = map[string]any{}
			}
			at = at[key].(map[string]any)
		}
	})
	if named, ok := document["$defs"].(map[string]any); ok {
		maps.Copy(anchors, named)
	}
	document["$defs"] = anchors
	return document
}

func eachReference(value any, visit func(string)) {
	switch value := value.(type) {
	case map[string]any:
		if reference, ok := value["$ref"].(string); ok {
			visit(reference)
		}
		for _, field := range value {
			eachReference(field, visit)
		}
	case []any:
		for _, item := range value {
			eachReference(item, visit)
		}
	}
}

// loosen drops each keyword under which a part that allows too much could refuse a value.
func loosen(root *jsonschema.Schema, remote []string) {
	unsure := reachingRemote(root, remote)
	for s := range unsure {
		if slices.ContainsFunc(s.OneOf, func(branch *jsonschema.Schema) bool { return unsure[branch] }) {
			if len(s.AnyOf) == 0 {
				s.AnyOf = s.OneOf
			}
			s.OneOf = nil
		}
		if unsure[s.Not] {
			s.Not = nil
		}
		if unsure[s.If] {
			s.If, s.Then, s.Else = nil, nil, nil
		}
		if unsure[s.Contains] {
			s.MaxContains = nil
		}
		// A remote part may be what evaluates a property.
		s.UnevaluatedProperties, s.UnevaluatedItems = nil, nil
	}
}

// reachingRemote finds the parts of a schema that lead to a remote document.
func reachingRemote(root *jsonschema.Schema, remote []string) map[*jsonschema.Schema]bool {
	parents := map[*jsonschema.Schema][]*jsonschema.Schema{root: nil}
	var found []*jsonschema.Schema
	for queue := []*jsonschema.Schema{root}; len(queue) > 0; queue = queue[1:] {
		if document, _, _ := strings.Cut(queue[0].Location, "#"); slices.Contains(remote, document) {
			found = append(found, queue[0])
		}
		for _, part := range partsOf(queue[0]) {
			if _, seen := parents[part]; !seen {
				queue = append(queue, part)
			}
			parents[part] = append(parents[part], queue[0])
		}
	}
	reaching := map[*jsonschema.Schema]bool{}
	for ; len(found) > 0; found = found[1:] {
		if !reaching[found[0]] {
			reaching[found[0]], found = true, append(found, parents[found[0]]...)
		}
	}
	return reaching
}

func partsOf(s *jsonschema.Schema) []*jsonschema.Schema {
	parts := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{
		s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else, s.PropertyNames, s.Contains, s.Items2020, s.UnevaluatedProperties, s.UnevaluatedItems,
	})
	if s.DynamicRef != nil {
		parts = append(parts, s.DynamicRef.Ref)
	}
	parts = slices.AppendSeq(parts, maps.Values(s.Properties))
	parts = slices.AppendSeq(parts, maps.Values(s.PatternProperties))
	parts = slices.AppendSeq(parts, maps.Values(s.DependentSchemas))
	for _, mixed := range slices.AppendSeq([]any{s.AdditionalProperties, s.AdditionalItems, s.Items}, maps.Values(s.Dependencies)) {
		switch mixed := mixed.(type) {
		case *jsonschema.Schema:
			parts = append(parts, mixed)
		case []*jsonschema.Schema:
			parts = append(parts, mixed...)
		}
	}
	return slices.DeleteFunc(parts, func(part *jsonschema.Schema) bool { return part == nil })
}
