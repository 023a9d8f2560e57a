package project

import (
	"reflect"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// reportUnknown reports a key that nothing reads. It is an error if a known key
// was surely meant: without that key, the output may lack workloads or their protection.
// above is the layout of the mapping that has this one as a key's value, or nil.
func (d *decoder) reportUnknown(key manifest.Document, l, above *layout) {
	name := key.Text()
	if strings.HasPrefix(name, "x-") {
		return
	}
	severity, hint := finding.Error, meant(name, l, above)
	if hint == "" {
		severity, hint = finding.Warning, Suggest(name, l.keys(), "remove it; the keys here are "+strings.Join(l.keys(), ", "))
	}
	d.report(severity, UnknownKey, key, hint, "unknown key %s has no effect", d.here.path.Key(name))
}

// meant gives the fix for a key that is one slip from a known one, in its spelling or its indentation.
func meant(name string, l, above *layout) string {
	for _, f := range l.fields {
		if f.hasEffect() && finding.OneSlip(name, f.key) {
			return "did you mean " + f.key + "?"
		}
	}
	for _, f := range l.fields {
		if below := f.mapping(); below != nil && below.byKey[name].hasEffect() {
			return "indent it below " + f.key
		}
	}
	if above != nil && above.byKey[name].hasEffect() {
		return "it belongs one level further out"
	}
	return ""
}

func (f *field) hasEffect() bool { return f != nil && !f.remark && f.typ != reflect.TypeFor[Any]() }

// mapping gives the layout of the field's value, if that is a mapping with fixed keys.
func (f *field) mapping() *layout {
	t := f.typ
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return layoutOf(t)
}

// beside gives the keys that stand beside the field, unless its value is a list or has free keys.
func (f *field) beside() *layout {
	if f.in == nil || f.mapping() == nil {
		return nil
	}
	return f.in
}
