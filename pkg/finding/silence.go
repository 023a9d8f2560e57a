package finding

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Silence picks findings that are known and accepted. Object (Kind/namespace/name),
// File and Cluster are patterns in which * stands for one part and ** for any
// number. An empty one matches everything, and so does an empty Field.
type Silence struct {
	Code                         Code
	Object, File, Field, Cluster string
}

func matches(pattern, text string) bool {
	return pattern == "" || pattern == text || doublestar.MatchUnvalidated(pattern, text)
}

// apply takes the rule's clusters out of a finding, and reports whether nothing is left.
func (s Silence) apply(f *Finding) bool {
	if s.Code != f.Code || !matches(s.Object, f.Object.String()) || !matches(s.File, f.File) || s.Field != "" && s.Field != f.Field {
		return false
	}
	if len(f.Clusters) == 0 {
		return s.Cluster == ""
	}
	f.Clusters = slices.DeleteFunc(slices.Clone(f.Clusters), func(cluster string) bool { return matches(s.Cluster, cluster) })
	return len(f.Clusters) == 0
}

// Without returns the report less the findings that the rules pick. Its summary counts them as silenced.
func (r Report) Without(rules []Silence) Report {
	kept := make([]Finding, 0, len(r.Findings))
	for _, f := range r.Findings {
		if slices.ContainsFunc(rules, func(rule Silence) bool { return rule.apply(&f) }) {
			r.Summary.count(f, -1)
			r.Summary.Silenced++
		} else {
			kept = append(kept, f)
		}
	}
	r.Findings = kept
	return r
}
