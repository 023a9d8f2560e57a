package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// view is a value and what may be shown of it, which has the same form.
type view struct{ value, shown any }

func (v view) key(key string) view {
	value, _ := v.value.(map[string]any)
	shown, _ := v.shown.(map[string]any)
	return view{value[key], shown[key]}
}

func (v view) items() []view {
	values, _ := v.value.([]any)
	shown, _ := v.shown.([]any)
	items := make([]view, len(values))
	for i := range items {
		items[i] = view{values[i], shown[i]}
	}
	return items
}

// view pairs an object with a copy in which every value from a Secret is hidden.
// A field that is sensitive in the other revision is hidden too: it may be the same value.
func (c *comparison) view(object, other *render.Object) view {
	data := object.Data
	for _, group := range []string{render.KustomizeGroup, render.HelmGroup} {
		data = data.Without("metadata", "labels", group+"/name").Without("metadata", "labels", group+"/namespace")
	}
	return view{map[string]any(data), c.masker.Values(map[string]any(data), slices.Concat(object.Sensitive, other.Sensitive))}
}

// fields lists what differs between two forms of an object, but for its owner's labels.
func (c *comparison) fields(earlier, object *render.Object) []Field {
	before, after := c.view(earlier, object), c.view(object, earlier)
	d := differ{masker: c.masker}
	d.compare("", before, after)
	return d.fields
}

type differ struct {
	masker *mask.Masker
	fields []Field
}

func (d *differ) add(path string, before, after any) {
	// What replaces a secret is one too, although no Secret shows it while that fails to render.
	if before != nil && after != nil && (before == render.Hidden || after == render.Hidden) {
		before, after = render.Hidden, render.Hidden
	}
	d.fields = append(d.fields, Field{d.masker.Text(path), d.masker.Keys(before), d.masker.Keys(after)})
}

func (d *differ) compare(path string, before, after view) {
	if reflect.DeepEqual(before.value, after.value) {
		return
	}
	switch was := before.value.(type) {
	case map[string]any:
		if is, ok := after.value.(map[string]any); ok {
			both := maps.Clone(was)
			maps.Copy(both, is)
			for _, key := range slices.Sorted(maps.Keys(both)) {
				d.compare(join(path, key), before.key(key), after.key(key))
			}
			return
		}
	case []any:
		if _, ok := after.value.([]any); ok && d.compareLists(path, before.items(), after.items()) {
			return
		}
	}
	d.add(path, before.shown, after.shown)
}

func join(path, key string) string {
	step := manifest.Keys(key).String()
	if path == "" || strings.HasPrefix(step, "[") {
		return path + step
	}
	return path + "." + step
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
			d.add(path+"["+name+"]", nil, after[j].shown)
		}
	}
	// Order matters in lists such as initContainers and env.
	if old, now := shared(was, is), shared(is, was); !slices.Equal(old, now) {
		d.add(path+" (order)", strings.Join(old, ", "), strings.Join(now, ", "))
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
		if seen[field.value] || field.value != field.shown {
			return nil, false
		}
		seen[field.value], names[i] = true, fmt.Sprintf("%s=%v", key, field.value)
	}
	return names, true
}
