package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/render"
)

// view is a value, and what is hidden in it.
type view struct {
	value any
	marks *mask.Marks
}

func (v view) key(key string) view {
	value, _ := v.value.(map[string]any)
	return view{value[key], v.marks.Key(key)}
}

func (v view) items() []view {
	values, _ := v.value.([]any)
	items := make([]view, len(values))
	for i := range items {
		items[i] = view{values[i], v.marks.Index(i)}
	}
	return items
}

func (c *comparison) view(object *render.Object) view {
	data := object.Data
	for _, group := range []string{render.KustomizeGroup, render.HelmGroup} {
		data = data.Without("metadata", "labels", group+"/name").Without("metadata", "labels", group+"/namespace")
	}
	return view{map[string]any(data), c.redactor.Marks(object)}
}

// fields lists what differs between two forms of an object, but for its owner's labels.
func (c *comparison) fields(earlier, object *render.Object) []Field {
	var d differ
	d.compare("", c.view(earlier), c.view(object))
	return d.fields
}

type differ struct{ fields []Field }

// add hides in both forms what is hidden in either. It may be the same value, and
// what replaces a secret is one too, although no Secret shows that while it fails to render.
func (d *differ) add(path string, before, after view) {
	marks := mask.Union(before.marks, after.marks)
	d.fields = append(d.fields, Field{path, marks.Apply(before.value), marks.Apply(after.value)})
}

func (d *differ) compare(path string, before, after view) {
	if reflect.DeepEqual(before.value, after.value) {
		return
	}
	if before.marks.HidesValue() || after.marks.HidesValue() {
		d.add(path, before, after)
		return
	}
	switch was := before.value.(type) {
	case map[string]any:
		if is, ok := after.value.(map[string]any); ok {
			both := maps.Clone(was)
			maps.Copy(both, is)
			d.compareKeys(path, slices.Sorted(maps.Keys(both)), before, after)
			return
		}
	case []any:
		if _, ok := after.value.([]any); ok && d.compareLists(path, before.items(), after.items()) {
			return
		}
	}
	d.add(path, before, after)
}

func (d *differ) compareKeys(path string, keys []string, before, after view) {
	hidden := 0
	for _, key := range keys {
		was, is := before.key(key), after.key(key)
		if was.marks.HidesKey() || is.marks.HidesKey() {
			hidden++
			key = mask.HiddenKey(hidden)
		}
		d.compare(mask.Join(path, key), was, is)
	}
}

// compareLists matches items by key, else by place. It leaves a list of scalars to be shown whole.
func (d *differ) compareLists(path string, before, after []view) bool {
	if slices.ContainsFunc(slices.Concat(before, after), func(item view) bool {
		_, isMap := item.value.(map[string]any)
		return !isMap
	}) {
		return false
	}
	was, is := listKeys(before, after)
	if was == nil && is == nil {
		d.compareByPlace(path, before, after)
		return true
	}
	for i, name := range was {
		var later view
		if j := slices.Index(is, name); j >= 0 {
			later = after[j]
		}
		d.compare(path+"["+name+"]", before[i], later)
	}
	for j, name := range is {
		if !slices.Contains(was, name) {
			d.add(path+"["+name+"]", view{}, after[j])
		}
	}
	// Order matters in lists such as initContainers and env.
	if old, now := shared(was, is), shared(is, was); !slices.Equal(old, now) {
		d.add(path+" (order)", view{value: strings.Join(old, ", ")}, view{value: strings.Join(now, ", ")})
	}
	return true
}

func shared(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(others, name) })
}

// compareByPlace passes over the equal items at the end, so that an insertion does not shift all that follows.
func (d *differ) compareByPlace(path string, before, after []view) {
	for len(before) > 0 && len(after) > 0 && reflect.DeepEqual(before[len(before)-1].value, after[len(after)-1].value) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	for i := range max(len(before), len(after)) {
		var was, is view
		if i < len(before) {
			was = before[i]
		}
		if i < len(after) {
			is = after[i]
		}
		d.compare(fmt.Sprintf("%s[%d]", path, i), was, is)
	}
}

// listKeys names the items of two lists by the first field that tells all of them apart, and may be shown.
func listKeys(before, after []view) (was, is []string) {
	for _, key := range []string{"name", "mountPath", "containerPort", "port", "key", "secretKey", "type", "alert", "record", "host", "path", "ip"} {
		was, wasOK := namesBy(key, before)
		if is, isOK := namesBy(key, after); wasOK && isOK {
			return was, is
		}
	}
	return nil, nil
}

func namesBy(key string, items []view) ([]string, bool) {
	names, seen := make([]string, len(items)), map[any]bool{}
	for i, item := range items {
		field := item.key(key)
		switch field.value.(type) {
		case string, int64:
		default:
			return nil, false
		}
		if seen[field.value] || field.marks.HidesValue() {
			return nil, false
		}
		seen[field.value], names[i] = true, fmt.Sprintf("%s=%v", key, field.value)
	}
	return names, true
}
