package finding

import "strings"

// Closest returns the candidate that word is most likely a misspelling of, or
// "" if none is near. Among equally near candidates it takes the first in
// alphabetical order.
func Closest(word string, candidates []string) string {
	lower := strings.ToLower(word)
	best, least := "", min(1+len(word)/4, 3)
	if len(candidates) > manyCandidates {
		least = 1
	}
	for _, candidate := range candidates {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) > least {
			continue
		}
		a, b := trimCommon(lower, strings.ToLower(candidate))
		if least <= 1 && len(a)+len(b) > 2 && (len(a) != 2 || len(b) != 2 || a[0] != b[1] || a[1] != b[0]) {
			continue // more than one slip
		}
		d := editDistance(a, b)
		if d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// manyCandidates is the number past which only a name that is one slip away is a likely one.
const manyCandidates = 200

// trimCommon drops what two words share at their start and end.
func trimCommon(a, b string) (string, string) {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		before, above, row = above, row, before
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			row[j] = min(above[j]+1, row[j-1]+1, above[j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

// OneSlip reports whether two names differ by at most one wrong, missing, extra
// or swapped letter, apart from case, - and _. Such a name is surely a typing error.
func OneSlip(a, b string) bool {
	plain := func(name string) string {
		return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
	}
	a, b = plain(a), plain(b)
	return len(a) <= len(b)+1 && len(b) <= len(a)+1 && editDistance(a, b) <= 1
}
