// Package gitref says which revision a Flux GitRepository follows, by the rules of
// source-controller. It runs no Git command.
package gitref

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/version"

	"github.com/keelson/keelson/pkg/manifest"
)

// Ref is what a GitRepository follows. Exactly one of its fields is set, so equal values mean the same revision.
type Ref struct {
	// Commit is the hash of a commit.
	Commit string
	// Name is a full reference, such as refs/heads/main or refs/tags/v1.0.0.
	Name string
	// Range is a version range, which [Pick] turns into a tag.
	Range string
}

// Of reads spec.ref of a GitRepository. The first of commit, name, tag, semver and branch that
// is set counts, and the default is the branch master. Flux's manual puts semver before tag, but its code does not.
func Of(repository manifest.Object) Ref {
	switch ref := repository.Map("spec", "ref"); {
	case ref.Text("commit") != "":
		return Ref{Commit: ref.Text("commit")}
	case ref.Text("name") != "":
		// The suffix asks for the commit behind an annotated tag, which has the same files.
		return Ref{Name: strings.TrimSuffix(ref.Text("name"), "^{}")}
	case ref.Text("tag") != "":
		return Ref{Name: "refs/tags/" + ref.Text("tag")}
	case ref.Text("semver") != "":
		return Ref{Range: ref.Text("semver")}
	default:
		return Ref{Name: "refs/heads/" + cmp.Or(ref.Text("branch"), "master")}
	}
}

// String returns the field that is set.
func (r Ref) String() string { return cmp.Or(r.Commit, r.Name, r.Range) }

// Tag is a Git tag.
type Tag struct {
	// Name lacks refs/tags/.
	Name string
	// Committed is the committer date of the commit that it points to.
	Committed time.Time
}

// Pick returns the name of the tag with the highest version in a range. Of equal
// versions, such as 1.0.0+1 and 1.0.0+2, the one with the newest commit wins.
func Pick(versionRange string, tags []Tag) (string, error) {
	names, committed := make([]string, len(tags)), map[string]time.Time{}
	for i, tag := range tags {
		names[i], committed[tag.Name] = tag.Name, tag.Committed
	}
	highest, err := Highest(versionRange, names)
	if err != nil {
		return "", err
	}
	// Flux leaves it to chance if the dates are equal too.
	return slices.MaxFunc(highest, func(a, b string) int {
		return cmp.Or(committed[a].Compare(committed[b]), strings.Compare(a, b))
	}), nil
}

// Highest returns the names that share the highest version in a range, in the given
// order. It fails if there is none. Versions are read as Flux reads them in all kinds
// of source: three numbers, which may follow a v and have leading zeros.
func Highest(versionRange string, names []string) ([]string, error) {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return nil, fmt.Errorf("%q is not a version or a range: %w", versionRange, err)
	}
	var best *semver.Version
	var highest []string
	for _, name := range names {
		switch v, err := version.ParseVersion(name); {
		case err != nil || !constraint.Check(v):
		case best == nil || v.GreaterThan(best):
			best, highest = v, []string{name}
		case v.Equal(best):
			highest = append(highest, name)
		}
	}
	if best == nil {
		return nil, fmt.Errorf("none of its %d versions matches %s", len(names), versionRange)
	}
	return highest, nil
}
