package source

import (
	"maps"
	"path"
	"slices"
)

// Foreign describes a folder of an artifact whose content is not at hand.
type Foreign struct {
	// Why ends a sentence that starts with a name in the folder. It differs whenever the content is known to.
	Why string
	// Hint says how to get the content.
	Hint string
}

// AddForeign adds a folder whose content is not at hand.
func (a *Artifact) AddForeign(dir string) {
	a.addForeign(dir, Foreign{Why: "is not in this repository"})
}

func (a *Artifact) addForeign(dir string, foreign Foreign) {
	a.addFolder(dir)
	a.foreign[dir] = foreign
}

// Foreign describes the folder whose content is not at hand, if name is or lies in one.
func (a *Artifact) Foreign(name string) (Foreign, bool) {
	a, name = a.holder(name)
	for at := name; len(a.foreign) > 0; at = path.Dir(at) {
		if foreign, ok := a.foreign[at]; ok || at == path.Dir(at) {
			return foreign, ok
		}
	}
	return Foreign{}, false
}

// IsForeign reports whether name lies in a folder whose content is not at hand.
func (a *Artifact) IsForeign(name string) bool {
	_, ok := a.Foreign(name)
	return ok
}

// ForeignBelow lists the folders below dir whose content is not at hand.
func (a *Artifact) ForeignBelow(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.foreign)), func(name string) bool { return name == dir || !Within(dir, name) })
}
