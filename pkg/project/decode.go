package project

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// notes is what reading a file turns up besides its content.
type notes struct {
	findings []finding.Finding
	ignored  []finding.Finding // to be reported once for the whole project
	disabled []manifest.Position
	signs    signs
}

// decoder fills the format's types from a document. It reports every fault and
// goes on; a value that is wrong stays zero.
type decoder struct {
	notes
	here Place // its path is a stack, so clone it to keep it
}

// checker is a type with rules that tags cannot state. They run once it is filled.
type checker interface {
	check(d *decoder, doc manifest.Document)
}

// extensible is a type that may take keys of others' making.
type extensible interface{ takesAnyKey() bool }

func (d *decoder) report(severity finding.Severity, code finding.Code, at manifest.Document, hint, format string, args ...any) {
	d.findings = append(d.findings, finding.Finding{
		Severity: severity, Code: code, Message: fmt.Sprintf(format, args...), Hint: hint, Position: at.Position(),
	})
}

// refuse reports what is wrong with the value being read.
func (d *decoder) refuse(at manifest.Document, hint, format string, args ...any) bool {
	name := d.here.path.String()
	if name == "" {
		name = "the document"
	}
	d.report(finding.Error, InvalidProject, at, hint, "%s %s", name, fmt.Sprintf(format, args...))
	return false
}

func (d *decoder) ignore(at manifest.Document, what, work string) {
	d.ignored = append(d.ignored, finding.Finding{
		Severity: finding.Info, Code: IgnoredKey, Position: at.Position(),
		Message: fmt.Sprintf("%s has no effect: keelson does not %s", what, work),
	})
}

// below reads the value under one more step of the path.
func (d *decoder) below(step manifest.Step, doc manifest.Document, v reflect.Value, f *field) bool {
	d.here.path = append(d.here.path, step)
	ok := d.decode(doc, v, f)
	d.here.path = d.here.path[:len(d.here.path)-1]
	return ok
}

// decode fills v, and reports whether doc has the right type.
func (d *decoder) decode(doc manifest.Document, v reflect.Value, f *field) bool {
	switch v.Kind() {
	case reflect.Pointer:
		target := reflect.New(v.Type().Elem())
		ok := d.decode(doc, target.Elem(), f)
		if ok {
			v.Set(target)
		}
		return ok
	case reflect.Struct:
		return v.Type() == reflect.TypeFor[Any]() || d.record(doc, v, f)
	case reflect.Slice:
		return d.list(doc, v, f)
	case reflect.Map:
		return d.mapping(doc, v)
	case reflect.String:
		return d.text(doc, v, f)
	default:
		return d.scalar(doc, v, f)
	}
}

// text takes any scalar as it is written, so 1.20 and 010 need no quotes.
func (d *decoder) text(doc manifest.Document, v reflect.Value, f *field) bool {
	text := doc.Text()
	switch {
	case doc.IsMap() || doc.IsList():
		return d.refuse(doc, "put it in quotes", "must be a string")
	case doc.IsNull():
		return d.refuse(doc, `write "" for an empty string`, "has no value")
	case text == "" && f.required:
		return d.refuse(doc, "", "is empty")
	case len(f.enum) > 0 && !slices.Contains(f.enum, text):
		return d.refuse(doc, Suggest(text, f.enum, ""), "must be %s, not %q", strings.Join(f.enum, " or "), text)
	case f.format != "" && text != "":
		if rule := formats()[f.format]; !rule.pattern.MatchString(text) {
			return d.refuse(doc, rule.hint, "is %q, which is not %s", text, rule.what)
		}
	}
	v.SetString(text)
	return true
}

// scalar reads a boolean or an integer.
func (d *decoder) scalar(doc manifest.Document, v reflect.Value, f *field) bool {
	value, _ := doc.Value(manifest.Project)
	if v.Kind() == reflect.Bool {
		b, ok := value.(bool)
		if !ok {
			return d.refuse(doc, "write it without quotes; yes, no, on and off are strings here", "must be true or false")
		}
		v.SetBool(b)
		return true
	}
	n, ok := value.(int64)
	switch {
	case !ok:
		return d.refuse(doc, "", "must be a whole number")
	case f.least != nil && n < *f.least:
		return d.refuse(doc, "", "must be at least %d", *f.least)
	case f.most != nil && n > *f.most:
		return d.refuse(doc, "", "must be at most %d", *f.most)
	}
	v.SetInt(n)
	return true
}

// list leaves out the items that are wrong. An empty list is not nil.
func (d *decoder) list(doc manifest.Document, v reflect.Value, f *field) bool {
	if !doc.IsList() {
		return d.refuse(doc, "start each item with '- ', or write [a, b]", "must be a list")
	}
	items := doc.Items()
	if len(items) == 0 && f.required {
		return d.refuse(doc, "", "is empty")
	}
	list, n := reflect.MakeSlice(v.Type(), len(items), len(items)), 0
	for i, item := range items {
		if d.below(manifest.Step{Index: i, InList: true}, item, list.Index(n), f) {
			n++
		} else {
			list.Index(n).SetZero()
		}
	}
	v.Set(list.Slice(0, n))
	return true
}

func (d *decoder) mapping(doc manifest.Document, v reflect.Value) bool {
	if !doc.IsMap() {
		return d.refuse(doc, "write name: value pairs", "must be a mapping")
	}
	entries := d.entries(doc)
	v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	var plain field
	for _, entry := range entries {
		key.SetString(entry.Key.Text())
		value.SetZero()
		if d.below(manifest.Step{Key: entry.Key.Text()}, entry.Value, value, &plain) {
			v.SetMapIndex(key, value)
		}
	}
	return true
}

// entries gives each key of a mapping once. A key may replace a merged one, but not repeat.
func (d *decoder) entries(doc manifest.Document) []manifest.Entry {
	entries := doc.Entries()
	firstOwn := len(entries)
	for i := 0; doc.IsMap() && i < len(doc.Root.Content); i += 2 {
		if doc.Root.Content[i].Value != "<<" {
			firstOwn--
		}
	}
	seen := map[string]manifest.Document{}
	kept := len(entries)
	for i, entry := range slices.Backward(entries) {
		if later, repeated := seen[entry.Key.Text()]; !repeated {
			kept--
			entries[kept], seen[entry.Key.Text()] = entry, entry.Key
		} else if i >= firstOwn {
			d.report(finding.Error, InvalidProject, later, "keep one of them",
				"the key %s is also on line %d", later.Text(), entry.Key.Position().Line)
		}
	}
	return entries[kept:]
}

// record fills a struct. A null, for the struct or one of its keys, is as good as absent.
// It fails if a required key is missing or wrong, so that nothing is built on half an item.
func (d *decoder) record(doc manifest.Document, v reflect.Value, f *field) bool {
	l := layoutOf(v.Type())
	if l.place != nil {
		*v.FieldByIndex(l.place).Addr().Interface().(*Place) = Place{d.here.document, slices.Clone(d.here.path)}
	}
	var ok bool
	switch {
	case doc.IsMap() || doc.IsNull():
		ok = d.keys(doc, v, l, f)
	case l.short != nil && !doc.IsList():
		ok = d.decode(doc, v.FieldByIndex(l.short.index), l.short)
	default:
		return d.refuse(doc, "its keys are "+strings.Join(l.keys(), ", "), "must be a mapping")
	}
	if c, has := v.Addr().Interface().(checker); has && ok {
		c.check(d, doc)
	}
	return ok
}

func (d *decoder) keys(doc manifest.Document, v reflect.Value, l *layout, own *field) bool {
	var unknown []manifest.Document
	given := map[*field]bool{}
	for _, entry := range d.entries(doc) {
		key := entry.Key.Text()
		f := l.byKey[key]
		switch {
		case f == nil:
			unknown = append(unknown, entry.Key)
		case !entry.Value.IsNull():
			given[f] = d.below(manifest.Step{Key: key}, entry.Value, v.FieldByIndex(f.index), f)
			if f.optIn {
				d.signs.note(OptIn, entry.Key, "the key "+key)
			}
			if f.ignored != "" {
				d.ignore(entry.Key, key, f.ignored)
			}
		}
	}
	if open, is := v.Addr().Interface().(extensible); !is || !open.takesAnyKey() {
		for _, key := range unknown {
			d.reportUnknown(key, l, own.beside())
		}
	}
	whole := true
	for _, f := range l.fields {
		if ok, present := given[f]; f.required && !ok {
			whole = false
			if !present {
				d.refuse(doc, "", "needs the key %s", f.key)
			}
		}
	}
	return whole
}
