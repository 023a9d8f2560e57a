package source

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
)

// Artifact is the files that a Flux source hands to the controllers. Each file
// remembers where it came from. Once filled, it is safe for concurrent use.
type Artifact struct {
	serial  string
	files   map[string]packed
	folders map[string]map[string]Kind
	// left holds what a tree has and the artifact lacks, and why.
	left map[string]string
	// foreign holds the folders whose content is not at hand.
	foreign map[string]Foreign
	// mounts holds the artifacts that stand for top folders.
	mounts map[string]*Artifact
}

type packed struct {
	origin string
	read   func() (Content, error)
}

// NewArtifact returns an empty artifact.
func NewArtifact() *Artifact {
	return &Artifact{
		serial:  rand.Text(),
		files:   map[string]packed{},
		folders: map[string]map[string]Kind{".": {}},
		left:    map[string]string{},
		foreign: map[string]Foreign{},
	}
}

// Serial tells this artifact from every other, for use in keys. A nil artifact has none.
func (a *Artifact) Serial() string {
	if a == nil {
		return ""
	}
	return a.serial
}

// WithoutDefaultExclusions returns the artifact less the files that Flux leaves
// out when there are no ignore rules, as when it packs a generated artifact.
func (a *Artifact) WithoutDefaultExclusions() *Artifact {
	ignored := sourceignore.NewDefaultMatcher(nil, nil)
	kept := NewArtifact()
	kept.Copy(".", a, ".", func(name string) bool {
		skip := ignored.Match(strings.Split(name, "/"), a.Kind(name) == Folder)
		if skip {
			kept.left[name] = excluded
		}
		return skip
	})
	return kept
}

// Rel gives name as seen from the folder dir that holds it.
func Rel(dir, name string) string {
	if name == dir {
		return "."
	}
	return strings.TrimPrefix(name, dir+"/")
}

// Within reports whether name is dir or lies below it.
func Within(dir, name string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return dir == "." || found && (rest == "" || rest[0] == '/')
}

// Resolve joins a path from a Flux spec to the top of an artifact. As in Flux,
// ".." cannot climb out.
func Resolve(specPath string) string { return path.Clean("." + path.Clean("/"+specPath)) }

// addFolder adds a folder and those above it.
func (a *Artifact) addFolder(name string) {
	if a.folders[name] == nil {
		a.folders[name] = map[string]Kind{}
		a.link(name, Folder)
	}
}

func (a *Artifact) link(name string, kind Kind) {
	a.addFolder(path.Dir(name))
	a.folders[path.Dir(name)][path.Base(name)] = kind
}

func (a *Artifact) add(name string, file packed) {
	a.files[name] = file
	a.link(name, File)
}

// AddData adds a file with the given content. Positions in it name origin.
func (a *Artifact) AddData(name, origin string, data []byte) {
	content := contentOf(data)
	a.add(name, packed{origin, func() (Content, error) { return content, nil }})
}

// Copy adds a file or folder of another artifact under a new name, but for
// what skip, which may be nil, returns true for.
func (a *Artifact) Copy(name string, from *Artifact, fromName string, skip func(fromName string) bool) {
	if file, ok := from.file(fromName); ok {
		a.add(name, file)
		return
	}
	a.addFolder(name)
	if foreign, ok := from.Foreign(fromName); ok {
		a.foreign[name] = foreign
	}
	for _, e := range from.List(fromName) {
		if child := path.Join(fromName, e.Name); skip == nil || !skip(child) {
			a.Copy(path.Join(name, e.Name), from, child, skip)
		}
	}
}

func (a *Artifact) file(name string) (packed, bool) {
	a, name = a.holder(name)
	file, ok := a.files[name]
	return file, ok
}

// Kind says whether name is a File, a Folder or Missing.
func (a *Artifact) Kind(name string) Kind {
	a, name = a.holder(name)
	if name == "." {
		return Folder
	}
	return a.folders[path.Dir(name)][path.Base(name)]
}

// List returns a folder's entries in lexical order.
func (a *Artifact) List(dir string) []Entry {
	a, dir = a.holder(dir)
	var entries []Entry
	for name, kind := range a.folders[dir] {
		entries = append(entries, Entry{name, kind})
	}
	if dir == "." {
		for name := range a.mounts {
			entries = append(entries, Entry{name, Folder})
		}
	}
	slices.SortFunc(entries, byName)
	return entries
}

// Read returns a file's content.
func (a *Artifact) Read(name string) (Content, error) {
	file, ok := a.file(name)
	if !ok {
		return Content{}, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return file.read()
}

// Origin gives the name that a file has in its repository.
func (a *Artifact) Origin(name string) string {
	file, _ := a.file(name)
	return file.origin
}

// NotThere is what [Artifact.WhyMissing] says of a name that its tree lacks too.
const NotThere = "does not exist"

const (
	excluded       = "is excluded from the source by .sourceignore, spec.ignore or Flux's default exclusions"
	notInGit       = "is ignored by Git, so Flux never gets it"
	removed        = "has been removed from Git, so Flux never gets it"
	notSparse      = "is not in the source's sparseCheckout"
	emptySubmodule = "is a submodule, which Flux leaves empty unless the source has recurseSubmodules and no sparseCheckout"
)

// WhyMissing ends a sentence that starts with a name that the artifact lacks.
func (a *Artifact) WhyMissing(name string) string {
	a, name = a.holder(name)
	for at := path.Dir(name); at != "." && at != "/"; at = path.Dir(at) {
		// Exclusion is decided file by file.
		if why := a.left[at]; why != "" && why != excluded && why != notSparse {
			return "lies below " + at + ", which " + why
		}
	}
	return cmp.Or(a.left[name], NotThere)
}
