package source

import (
	"maps"

	"github.com/keelson/keelson/pkg/manifest"
)

// Mount returns an artifact that also has all of another one, in a new top folder.
func (a *Artifact) Mount(folder string, other *Artifact) *Artifact {
	both := NewArtifact()
	both.files, both.folders, both.left, both.foreign = maps.Clone(a.files), maps.Clone(a.folders), a.left, maps.Clone(a.foreign)
	both.folders["."] = maps.Clone(a.folders["."])
	both.Copy(folder, other, ".", nil)
	return both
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
