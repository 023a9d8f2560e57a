package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// LastAppliedAnnotation is where a client-side apply keeps its manifest, Secret values included.
const LastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

// withoutBookkeeping leaves out what names the object, and what the server and kubectl keep for themselves.
func withoutBookkeeping(object manifest.Object) map[string]any {
	meta := map[string]any{}
	for _, key := range []string{"labels", "annotations", "finalizers", "ownerReferences"} {
		meta[key] = object.Get("metadata", key)
	}
	meta["annotations"] = map[string]any(object.Map("metadata", "annotations").Without(LastAppliedAnnotation))
	out := object.With(meta, "metadata")
	delete(out, "apiVersion")
	delete(out, "kind")
	return out
}

// writtenFields lists the leaves in which a change's two objects differ.
func writtenFields(c Change, top shape) []field {
	if c.After == nil {
		return nil
	}
	var d differ
	d.values(top, withoutBookkeeping(c.Before), withoutBookkeeping(c.After), 0)
	return d.fields
}

type differ struct{ fields []field }

// values compares one place. If it lies in a list entry that comes or goes, shown is that entry's depth.
func (d *differ) values(s shape, before, after any, shown int) {
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	beforeList, wasList := before.([]any)
	afterList, isList := after.([]any)
	switch {
	case (wasMap || before == nil) && (isMap || after == nil) && len(beforeMap)+len(afterMap) > 0:
		for _, key := range differingKeys(beforeMap, afterMap) {
			d.values(s.key(key), beforeMap[key], afterMap[key], shown)
		}
	case (wasList || before == nil) && (isList || after == nil) && len(beforeList)+len(afterList) > 0:
		d.lists(s, beforeList, afterList, shown)
	case len(s.path) == 2 && s.path.isLabelOrAnnotation():
		// No labels and an empty set of them are the same.
	case !equal(before, after):
		d.add(s, before, after, shown)
	}
}

func differingKeys(before, after map[string]any) (keys []string) {
	for key, value := range before {
		if !equal(value, after[key]) {
			keys = append(keys, key)
		}
	}
	for key, value := range after {
		if _, had := before[key]; !had && value != nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (d *differ) add(s shape, before, after any, shown int) {
	d.fields = append(d.fields, field{path: slices.Clone(s.path), shown: cmp.Or(shown, len(s.path)), value: after, had: before != nil, has: after != nil})
}

func (d *differ) lists(s shape, before, after []any, shown int) {
	steps := s.entries(before, after)
	name := func(to step) string { return cmp.Or(to.id, fmt.Sprint(to.Index)) }
	old := make(map[string]int, len(before))
	for i, to := range steps[0] {
		old[name(to)] = i
	}
	whole := cmp.Or(shown, len(s.path)+1)
	var order []int
	for i, to := range steps[1] {
		if was, ok := old[name(to)]; ok {
			d.values(s.child(to), before[was], after[i], shown)
			order = append(order, was)
			delete(old, name(to))
		} else {
			d.values(s.child(to), nil, after[i], whole)
		}
	}
	for i, to := range steps[0] {
		if _, gone := old[name(to)]; gone {
			d.values(s.child(to), before[i], nil, whole)
		}
	}
	if !slices.IsSorted(order) {
		d.add(s, before, after, shown)
	}
}

// describedFields lists the fields that a pattern names in an object, whether
// they exist yet or not. A wildcard over no entries names none.
func describedFields(s shape, data any, pattern manifest.Pattern) ([]field, error) {
	if len(pattern) == 0 {
		return []field{{path: slices.Clone(s.path), shown: len(s.path), had: data != nil, has: true, described: true}}, nil
	}
	selector := pattern[0]
	if selector.Kind == manifest.ByKey {
		fields, ok := data.(map[string]any)
		if !ok && data != nil {
			return nil, fmt.Errorf("%s is not a mapping, so it has no key %q", s.path, selector.Key)
		}
		if known := s.schema; known != nil && !s.custom && known.Type == schema.Map && known.Field(selector.Key) == nil && fields[selector.Key] == nil {
			message := fmt.Sprintf("%s has no field %s", cmp.Or(s.path.String(), "the object"), selector.Key)
			if near := finding.Closest(selector.Key, slices.Collect(maps.Keys(known.Fields))); near != "" {
				message += "; did you mean " + near
			}
			return nil, errors.New(message)
		}
		return describedFields(s.key(selector.Key), fields[selector.Key], pattern[1:])
	}
	list, ok := data.([]any)
	if !ok && data != nil || len(s.path) == 0 {
		return nil, fmt.Errorf("%s is not a list", cmp.Or(s.path.String(), "the object"))
	}
	var fields []field
	picked := selector.Kind == manifest.Every
	for i, to := range s.entries(list)[0] {
		if selector.Picks(i, list[i]) {
			below, err := describedFields(s.child(to), list[i], pattern[1:])
			if err != nil {
				return nil, err
			}
			fields, picked = append(fields, below...), true
		}
	}
	if picked {
		return fields, nil
	}
	var added any
	if selector.Kind == manifest.ByValue {
		added = map[string]any{selector.Key: manifest.Project.Plain(selector.Value)}
	}
	to := s.entries(append(slices.Clip(list), added))[0][len(list)]
	return describedFields(s.child(to), nil, pattern[1:])
}
