package project

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/memo"
)

// field is one key of the file format, as the tags of a struct field give it:
//
//	key      the name, then options: required; short (a scalar may stand for the whole
//	         mapping, and goes here); optin (only Kustodian's opt-in releases have the key);
//	         remark (the value changes nothing that is generated)
//	enum     the allowed strings, between bars
//	format   a name in [formats]
//	min, max the bounds of an integer
//	ignored  the work that the key is for, which keelson does not do
//	doc      the description for editors
//
// enum and format on a list hold for its items.
type field struct {
	key, format, ignored, doc      string
	index                          []int
	typ                            reflect.Type
	in                             *layout // the mapping that has the key
	required, short, optIn, remark bool
	enum                           []string
	least, most                    *int64
}

// layout is the keys of one mapping. Those of embedded structs count as its own.
type layout struct {
	fields []*field
	byKey  map[string]*field
	short  *field
	place  []int // the index of the embedded Place, if any
}

// Any stands for a value of any shape that has no effect on what is generated.
type Any struct{}

var layouts memo.Map[reflect.Type, *layout]

func layoutOf(t reflect.Type) *layout {
	return layouts.Get(t, func() *layout {
		l := &layout{byKey: map[string]*field{}}
		for _, member := range reflect.VisibleFields(t) {
			if member.Anonymous && member.Type == reflect.TypeFor[Place]() {
				l.place = member.Index
			}
			if _, tagged := member.Tag.Lookup("key"); !tagged {
				continue
			}
			f := newField(member)
			f.in = l
			if f.short {
				l.short = f
			}
			if f.key != "" {
				l.fields, l.byKey[f.key] = append(l.fields, f), f
			}
		}
		return l
	})
}

func newField(member reflect.StructField) *field {
	tag := member.Tag
	parts := strings.Split(tag.Get("key"), ",")
	bound := func(name string) *int64 {
		if n, err := strconv.ParseInt(tag.Get(name), 10, 64); err == nil {
			return &n
		}
		return nil
	}
	return &field{
		key: parts[0], format: tag.Get("format"), ignored: tag.Get("ignored"), doc: tag.Get("doc"),
		index: member.Index, typ: member.Type,
		required: slices.Contains(parts[1:], "required"),
		short:    slices.Contains(parts[1:], "short"),
		optIn:    slices.Contains(parts[1:], "optin"),
		remark:   slices.Contains(parts[1:], "remark"),
		enum:     strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == '|' }),
		least:    bound("min"), most: bound("max"),
	}
}

func (l *layout) keys() []string {
	keys := make([]string, len(l.fields))
	for i, f := range l.fields {
		keys[i] = f.key
	}
	return keys
}

// format is a rule for strings.
type format struct {
	pattern    *regexp.Regexp
	what, hint string
}

var formats = sync.OnceValue(func() map[string]format {
	const label = `[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`
	rule := func(pattern, what, hint string) format {
		return format{regexp.MustCompile("^" + pattern + "$"), what, hint}
	}
	return map[string]format{
		"cluster":    rule(`[A-Za-z0-9][-\w.]{0,127}`, "a cluster name", "it names a folder: use letters, digits, '-', '_' and '.'"),
		"duration":   rule(`([0-9]+(\.[0-9]+)?(ms|s|m|h))+`, "a duration", "use the units ms, s, m and h, as in 90s or 1h30m"),
		"kind":       rule(`[A-Z][A-Za-z0-9]*`, "a kind", "write it as manifests do, such as PersistentVolumeClaim"),
		"minor":      rule(`v?[0-9]+\.[0-9]+(\.[0-9]+\S*)?`, "a version", "write the major and minor version, such as 1.34"),
		"name":       rule(label+`(\.`+label+`)*`, "an object name", "use lower-case letters, digits, '-' and '.'"),
		"namespace":  rule(label, "a namespace name", "use at most 63 lower-case letters, digits and '-'"),
		"registry":   rule(`([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9a-fA-F:]+\])(:[0-9]+)?(/[-\w.]+)*`, "a registry", "write its host name, with no oci:// before it"),
		"repository": rule(`[-\w.]+(/[-\w.]+)*`, "a repository", "write its path with no leading slash and no tag, such as acme/fleet"),
		"tag":        rule(`\w[-\w.]{0,127}`, "an OCI tag", "use at most 128 letters, digits, '_', '-' and '.'"),
		"variable":   rule(`[_A-Za-z][_A-Za-z0-9]*`, "a variable name", "Flux takes only letters, digits and '_', and no digit first"),
	}
})

// ValidTag reports whether an OCI registry takes text as a tag.
func ValidTag(text string) bool { return formats()["tag"].pattern.MatchString(text) }
