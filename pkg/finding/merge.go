package finding

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Merge reports equal findings once, with all their clusters, and sorts the
// result: errors first, then by position. The order of its input does not matter.
func Merge(findings []Finding) []Finding {
	sorted := slices.Clone(findings)
	slices.SortFunc(sorted, func(a, b Finding) int {
		if c := compare(a, b); c != 0 {
			return c
		}
		return cmp.Or(slices.Compare(a.Clusters, b.Clusters), a.SetAt.Compare(b.SetAt), cmp.Compare(a.Hint, b.Hint))
	})
	merged := sorted[:0]
	for _, f := range sorted {
		if n := len(merged); n > 0 && compare(merged[n-1], f) == 0 {
			merged[n-1].Clusters = append(merged[n-1].Clusters, f.Clusters...)
			merged[n-1].Unchecked += f.Unchecked
			continue
		}
		f.Clusters = slices.Clone(f.Clusters)
		merged = append(merged, f)
	}
	for i := range merged {
		slices.Sort(merged[i].Clusters)
		merged[i].Clusters = slices.Compact(merged[i].Clusters)
	}
	return merged
}

func compare(a, b Finding) int {
	if c := cmp.Or(a.Severity.rank()-b.Severity.rank(), a.Compare(b.Position)); c != 0 {
		return c
	}
	return cmp.Or(
		cmp.Compare(a.Code, b.Code),
		compareRefs(a.Object, b.Object),
		cmp.Compare(a.Field, b.Field),
		cmp.Compare(a.Message, b.Message),
	)
}

func compareRefs(a, b manifest.Ref) int {
	return cmp.Or(a.ID().Compare(b.ID()), cmp.Compare(a.APIVersion, b.APIVersion))
}

func (s Severity) rank() int {
	switch s {
	case Error:
		return 0
	case Warning:
		return 1
	default:
		return 2
	}
}
