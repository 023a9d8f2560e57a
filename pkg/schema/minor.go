package schema

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed kubernetes/*.tsv flux/*.tsv
var embedded embed.FS

// Minor is a Kubernetes minor release: 34 stands for 1.34.
type Minor int

// String gives the form 1.34.
func (m Minor) String() string { return "1." + strconv.Itoa(int(m)) }

var minors = sync.OnceValue(func() []Minor {
	entries, _ := embedded.ReadDir("kubernetes") // embedded, so it is there
	known := make([]Minor, len(entries))
	for i, entry := range entries {
		n, _ := strconv.Atoi(strings.Split(entry.Name(), ".")[1])
		known[i] = Minor(n)
	}
	slices.Sort(known)
	return known
})

// Minors lists the releases that have embedded schemas, oldest first.
func Minors() []Minor { return slices.Clone(minors()) }

// Newest is the last of [Minors].
func Newest() Minor { return slices.Max(minors()) }

var versionForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?1\.(\d{1,4})(\.(\d+|x))?([-+].*)?$`)
})

// ParseMinor reads a version such as 1.34, v1.34.3 or v1.34.3+k3s1. For a
// well-formed version that is not among [Minors], it returns the nearest of
// them along with the error; for anything else, zero.
func ParseMinor(version string) (Minor, error) {
	match := versionForm().FindStringSubmatch(version)
	if match == nil {
		return 0, fmt.Errorf("%q is not a Kubernetes version: write it as %s", version, Newest())
	}
	n, _ := strconv.Atoi(match[1]) // four digits at most
	oldest := minors()[0]
	if nearest := min(max(Minor(n), oldest), Newest()); nearest != Minor(n) {
		return nearest, fmt.Errorf("there are no schemas for Kubernetes %s: use %s to %s", Minor(n), oldest, Newest())
	}
	return Minor(n), nil
}
