package render

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// undeclared is a warning, since the source may be made outside Git. It is an error if the name is a slip of the pen.
func (v *View) undeclared(id manifest.ID) resolved {
	sources := []manifest.ID{v.pass.root.Source}
	for _, other := range v.List(id.Group, id.Kind) {
		sources = append(sources, other.Ref.ID())
	}
	missing := resolved{severity: finding.Warning, code: MissingSource, message: "not rendered: nothing here creates " + id.String()}
	var names []string
	for _, other := range sources {
		names = append(names, other.Name)
		if other.Kind == id.Kind && other.Namespace == id.Namespace && isSlip(id.Name, other.Name) {
			missing.severity, missing.message, missing.hint = finding.Error, "nothing creates "+id.String(), "did you mean "+other.Name+"?"
			return missing
		}
	}
	if near := finding.Closest(id.Name, names); near != "" {
		missing.hint = "did you mean " + near + "?"
	} else if slices.Contains(names, id.Name) {
		missing.hint = "a source of that name has another kind or namespace"
	}
	return missing
}

// isSlip reports whether two names differ by case, or by one letter that is added, changed or swapped.
// Names of a series, such as team-a and team-b or repo1 and repo2, are no slips.
func isSlip(written, meant string) bool {
	if written == meant {
		return false
	}
	a, b := strings.ToLower(written), strings.ToLower(meant)
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	restA, restB := a[start:], b[start:]
	for restA != "" && restB != "" && restA[len(restA)-1] == restB[len(restB)-1] {
		restA, restB = restA[:len(restA)-1], restB[:len(restB)-1]
	}
	// A short word, such as a region or a protocol, often has a neighbour that is as right.
	const longestShortWord = 3
	word, _, _ := strings.Cut(b[strings.LastIndex(b[:start], "-")+1:], "-")
	switch {
	case strings.ContainsAny(restA+restB, "0123456789"):
		return false
	case len(restA) == 1 && len(restB) == 1:
		return len(word) > longestShortWord || restB == "-"
	case len(restA) == 2 && len(restB) == 2:
		return restA[0] == restB[1] && restA[1] == restB[0]
	}
	return len(restA+restB) <= 1
}
