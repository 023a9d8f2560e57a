package fleet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/fleet"
)

// dependents makes a cluster of n Kustomizations, each of which depends on the numbers that on returns.
func dependents(n int, on func(i int) []int) map[string]string {
	var docs []string
	for i := range n {
		var names []string
		for _, other := range on(i) {
			names = append(names, fmt.Sprintf("{name: k%d}", other))
		}
		docs = append(docs, kustomization(fmt.Sprint("k", i), "./empty, dependsOn: ["+strings.Join(names, ", ")+"]", "flux-system"))
	}
	return map[string]string{"clusters/a/all.yaml": strings.Join(docs, "\n---\n"), "empty/README": ""}
}

func TestOneFindingForEachGroupOfCycles(t *testing.T) {
	for name, c := range map[string]struct {
		n    int
		on   func(int) []int
		want []string
	}{
		"none":     {4, func(i int) []int { return [][]int{{1, 2}, {3}, {3}, {}}[i] }, nil},
		"itself":   {1, func(int) []int { return []int{0} }, []string{"k0 -> k0"}},
		"two":      {5, func(i int) []int { return [][]int{{1}, {0, 2}, {3}, {2}, {0}}[i] }, []string{"k1 -> k0 -> k1", "k3 -> k2 -> k3"}},
		"tangled":  {200, func(i int) []int { return []int{(i + 1) % 200, max(0, 1-i)} }, []string{"k1 -> k0 -> k1"}},
		"one ring": {200, func(i int) []int { return []int{(i + 1) % 200} }, []string{"k18 -> (180 more) -> k199"}},
	} {
		var got []string
		for _, f := range checkFiles(t, dependents(c.n, c.on)).Findings {
			if f.Code == fleet.DependencyCycle {
				got = append(got, f.Message)
			}
		}
		if !slices.EqualFunc(got, c.want, strings.HasSuffix) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func BenchmarkDependencyCycles(b *testing.B) {
	for _, n := range []int{200, 2000} {
		files := dependents(n, func(i int) []int { return []int{(i + 1) % n, 0} })
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				clusters, err := fleet.Open(scenario.Tree(files), fleet.Options{})
				if err != nil {
					b.Fatal(err)
				}
				if _, err := clusters.Check(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
