package manifest_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

func TestParsePattern(t *testing.T) {
	key := func(name string) manifest.Selector { return manifest.Selector{Key: name} }
	app := manifest.Selector{Kind: manifest.ByValue, Key: "name", Value: "app"}
	for text, want := range map[string]manifest.Pattern{
		".a..b":          {key("a"), key("b")},
		`a["x.io/y"].b`:  {key("a"), key("x.io/y"), key("b")},
		`a['x]="']`:      {key("a"), key(`x]="`)},
		`a[x][-1]["3"]`:  {key("a"), key("x"), key("-1"), key("3")},
		`a["*"]`:         {key("a"), key("*")},
		"a[3][*]":        {key("a"), {Kind: manifest.ByIndex, Index: 3}, {Kind: manifest.Every}},
		"a[name=app]":    {key("a"), app},
		`a[name="app"]b`: {key("a"), app, key("b")},
	} {
		if got, err := manifest.ParsePattern(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "..": "empty", "a[": "not closed", `a["b]`: "not closed", `a["b"c]`: "not closed", "a[]": "no key",
		strings.Repeat("a.", manifest.MaxPatternSteps+1): "more than 32",
	} {
		if _, err := manifest.ParsePattern(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestCutPattern(t *testing.T) {
	pattern, value, err := manifest.CutPattern(`env[name=A]["x=y"]=b=[c`)
	if err != nil || pattern.String() != `env[name=A]["x=y"]` || value != "b=[c" {
		t.Errorf("got %s, %q, %v", pattern, value, err)
	}
	for _, text := range []string{"data.key", "data[key=hunter2", "=hunter2"} {
		if _, _, err := manifest.CutPattern(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestPatternSet(t *testing.T) {
	read := func(text string) manifest.Object {
		docs, err := manifest.Parse("", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		object, _ := docs[0].Object(manifest.Kubectl)
		return object
	}
	const start = "{s: x, l: [{id: a}, {id: b}]}"
	for _, c := range []struct {
		pattern string
		value   any
		want    string
	}{
		{"m.k", "v", "{s: x, m: {k: v}, l: [{id: a}, {id: b}]}"},
		{"m.k", nil, start},
		{"l[*].k", "v", "{s: x, l: [{id: a, k: v}, {id: b, k: v}]}"},
		{"l[id=80].k", "v", "{s: x, l: [{id: a}, {id: b}, {id: 80, k: v}]}"},
		{"l[id=a]", nil, "{s: x, l: [{id: b}]}"},
		{"l[2]", "v", "{s: x, l: [{id: a}, {id: b}, v]}"},
		{"none[*].k", "v", start},
		{"l[3]", "v", ""},
		{"s.k", "v", ""},
		{"s[0]", "v", ""},
	} {
		object := read(start)
		pattern, _ := manifest.ParsePattern(c.pattern)
		got, err := pattern.Set(object, func(manifest.Path, any) any { return c.value })
		if (err != nil) != (c.want == "") || err == nil && !reflect.DeepEqual(got, read(c.want)) || !reflect.DeepEqual(object, read(start)) {
			t.Errorf("%s: got %v, %v, and the input is %v", c.pattern, got, err, object)
		}
	}
}

// What is read can be written and read again, and used without a panic.
func FuzzParsePattern(f *testing.F) {
	for _, text := range []string{"a.b", `a["x.y"][3][*].c`, `a[name='b"'].c`, `a[b"'=c"']`, `a"'.b`, "[", "a=b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pattern, err := manifest.ParsePattern(text)
		if err != nil {
			return
		}
		if again, err := manifest.ParsePattern(pattern.String()); err != nil || !slices.Equal(again, pattern) {
			t.Errorf("%q is written %q, which reads as %v, %v", text, pattern, again, err)
		}
		_, _ = pattern.Set(manifest.Object{"a": []any{map[string]any{"name": "b"}}}, func(manifest.Path, any) any { return "v" })
	})
}
