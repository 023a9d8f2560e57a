package source

import (
	"crypto/rand"
	"maps"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// Mount returns an artifact that also has all of another one, in a new top folder.
// It shares the files of both, so nothing may be added to it.
func (a *Artifact) Mount(folder string, other *Artifact) *Artifact {
	both := *a
	both.serial, both.mounts = rand.Text(), map[string]*Artifact{folder: other}
	maps.Copy(both.mounts, a.mounts)
	return &both
}

// holder gives the artifact that has a name, which may be a mounted one, and the name there.
func (a *Artifact) holder(name string) (*Artifact, string) {
	if len(a.mounts) == 0 {
		return a, name
	}
	top, _, _ := strings.Cut(name, "/")
	if mounted := a.mounts[top]; mounted != nil {
		return mounted.holder(Rel(top, name))
	}
	return a, name
}

// Unavailable says why files from elsewhere are not at hand.
type Unavailable struct {
	// Failure, if set, says why an attempt to fetch them failed.
	Failure string
	// Hint says how to get them.
	Hint string
	// Refused, if set, is the field of the source for which Flux fails, as Failure says.
	Refused manifest.Path
}
