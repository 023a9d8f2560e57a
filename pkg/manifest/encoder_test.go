package manifest_test

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/pkg/manifest"
)

func TestEncoderRoundTrips(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"yes", "off", "n", "Y", "null", "~", "true", "1_000", "0b11", "010", "1.20", "1:30", "2027-01-02", ".inf", "1e3", "<<", "=",
		"a", "word-a/b.c_d", strings.Repeat("long words ", 12), "\n", "\n", " ", "  ", "\t", "\r", "- ", ": ", " #", "---", "...", "|", "'", `"`, `\`,
		"${a}", "é", "😀", "\u2028", "\u0085", "\ufeff", "\x00", "\x1b",
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	key := text.Filter(func(s string) bool { return s != "<<" })
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		scalar := rapid.OneOf(text.AsAny(), text.AsAny(), rapid.Bool().AsAny())
		if depth == 0 {
			return scalar
		}
		return rapid.OneOf(scalar, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(), rapid.MapOfN(key, value(depth-1), 0, 3).AsAny())
	}
	encoders := rapid.SampledFrom([]*manifest.Encoder{manifest.NewEncoder(manifest.FlushLists), manifest.NewEncoder(manifest.IndentedLists)})
	documents := rapid.MapOfN(key, value(3), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		want := documents.Draw(t, "document")
		encoded := encoders.Draw(t, "encoder").Append(nil, want)
		var got map[string]any
		if err := yaml.Unmarshal(encoded, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\nreads as %q (%v)", encoded, got, err)
		}
	})
}
