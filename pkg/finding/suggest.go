package finding

import "strings"

// Closest returns the candidate that word is most likely a misspelling of, or
// "" if none is near. Among equally near candidates it takes the first in
// alphabetical order.
func Closest(word string, candidates []string) string {
	lower := strings.ToLower(word)
	best, least := "", min(1+len(word)/4, 3)
	for _, candidate := range candidates {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) > least {
			continue
		}
		d := editDistance(lower, strings.ToLower(candidate))
		if d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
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
