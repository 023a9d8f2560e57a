package manifest_test

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/internal/testenv/property"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestEncoderRoundTrips(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"yes", "off", "n", "Y", "null", "~", "true", "1_000", "0b11", "010", "1.20", "1:30", "2027-01-02", ".inf", "1e3", "<<", "=",
		"a", "word-a/b.c_d", strings.Repeat("long words ", 12), "\n", "\n", " ", "  ", "\t", "\r", "- ", ": ", " #", "---", "...", "|", "'", `"`, `\`,
		"${a}", "é", "😀", "\u2028", "\u0085", "\ufeff", "\x00", "\x1b", "\u202e", "##[error]", "::error::", strings.Repeat("k", 1023), strings.Repeat("é", 600),
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		scalar := rapid.OneOf(text.AsAny(), text.AsAny(), rapid.Bool().AsAny())
		if depth == 0 {
			return scalar
		}
		return rapid.OneOf(scalar, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(), rapid.MapOfN(text, value(depth-1), 0, 3).AsAny())
	}
	encoders := rapid.SampledFrom([]*manifest.Encoder{manifest.NewEncoder(manifest.FlushLists), manifest.NewEncoder(manifest.IndentedLists)})
	documents := rapid.MapOfN(text, value(3), 1, 4)
	property.Check(t, func(t *rapid.T) {
		want := documents.Draw(t, "document")
		encoded := encoders.Draw(t, "encoder").Append(nil, want)
		var got map[string]any
		if err := yaml.Unmarshal(encoded, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\nreads as %q (%v)", encoded, got, err)
		}
		if !terminal.IsText(string(encoded)) {
			t.Fatalf("%q would not stay text in a log", encoded)
		}
	})
}

func TestEncoderWritesLongKeys(t *testing.T) {
	for _, key := range []string{
		"\ufeff" + strings.Repeat("long words ", 36), strings.Repeat("k", 1023), strings.Repeat("k", 1024), strings.Repeat("k", 1025),
		strings.Repeat("line\n", 300), strings.Repeat("\x1b", 300), "<<",
	} {
		want := map[string]any{key: []any{map[string]any{key: "a\nb\n", "z": map[string]any{key: map[string]any{"a": true}}}}}
		for _, layout := range []manifest.Layout{manifest.FlushLists, manifest.IndentedLists} {
			encoded := manifest.NewEncoder(layout).Append(nil, want)
			var got map[string]any
			if err := yaml.Unmarshal(encoded, &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("kubectl reads the key %.30q back wrongly: %v", key, err)
			}
			if got, err := read(string(encoded), manifest.Kustomize); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("Parse reads the key %.30q back wrongly: %v", key, err)
			}
		}
	}
}
