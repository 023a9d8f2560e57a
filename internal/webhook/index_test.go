package webhook

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv/property"
)

func TestIndexKeepsEveryEntryOfASharedKey(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		x, want := newIndex(), map[uint64][]uint64{}
		for range 40 {
			key, serial := rapid.Uint64Max(2).Draw(t, "key"), rapid.Uint64Max(3).Draw(t, "serial")
			if i := slices.Index(want[key], serial); i >= 0 {
				x.remove(key, serial)
				want[key] = slices.Delete(want[key], i, i+1)
			} else {
				x.add(key, serial)
				want[key] = append(want[key], serial)
			}
			if got := x.get(key); !slices.Equal(got, want[key]) {
				t.Fatalf("got %v, want %v", got, want[key])
			}
		}
	})
}
