package source

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

// Artifact is the files that a Flux source hands to the controllers. Each file
// remembers where it came from. Once filled, it is safe for concurrent use.
type Artifact struct {
	serial  string
	files   map[string]packed
	folders map[string]map[string]Kind
	// left holds what a tree has and the artifact lacks, and why.
	left map[string]string
	// foreign holds folders whose content comes from a source that is not at hand.
	foreign []string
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
	}
}

// Serial tells this artifact from every other, for use in keys. A nil artifact has none.
func (a *Artifact) Serial() string {
	if a == nil {
		return ""
	}
	return a.serial
}

// PackOptions say what of a tree goes into an artifact.
type PackOptions struct {
	// Base is the folder that becomes the artifact's top.
	Base string
	// Mount is the folder of the artifact that Base becomes, if not its top.
	Mount string
	// Ignore is the source's spec.ignore.
	Ignore string
	// FromGit leaves out what Git ignores, which a GitRepository never gets.
	FromGit bool
	// Label goes before file names in positions, for a tree that is not the user's repository.
	Label string
}

// Pack packs a tree as source-controller does. Symbolic links vanish. Ignore
// rules are decided file by file, so one can bring back a file below an
// excluded folder. Any rule of the user's switches off Flux's default rules,
// but for those on Git's own files.
func Pack(t *Tree, opts PackOptions) (*Artifact, error) {
	base := path.Clean(opts.Base)
	type entry struct {
		name, inTree string
		kind         Kind
	}
	a := NewArtifact()
	var entries []entry
	var ruleFiles []entry
	err := t.Walk(base, func(name string, kind Kind) bool {
		e := entry{path.Join(opts.Mount, Rel(base, name)), name, kind}
		if opts.FromGit && t.IsGitIgnored(name) {
			a.left[e.name] = notInGit
			return false
		}
		entries = append(entries, e)
		if kind == File && path.Base(name) == sourceignore.IgnoreFile {
			ruleFiles = append(ruleFiles, e)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	// A folder's rules come before those of the folders below it, which win.
	slices.SortStableFunc(ruleFiles, func(a, b entry) int { return strings.Count(a.name, "/") - strings.Count(b.name, "/") })
	var rules []gitignore.Pattern
	for _, e := range ruleFiles {
		content, err := t.Read(e.inTree)
		if err != nil {
			return nil, err
		}
		domain := strings.Split(e.name, "/")
		rules = append(rules, sourceignore.ReadPatterns(bytes.NewReader(content.Data), domain[:len(domain)-1])...)
	}
	rules = append(rules, sourceignore.ReadPatterns(strings.NewReader(opts.Ignore), nil)...)
	if len(rules) == 0 {
		rules = sourceignore.DefaultPatterns(nil)
	}
	ignored := sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), rules...))

	for _, e := range entries {
		switch {
		case e.kind == Link:
			a.left[e.name] = ErrLink.Error()
		case ignored.Match(strings.Split(e.name, "/"), e.kind == Folder):
			a.left[e.name] = excluded
		case e.kind == Folder:
			a.addFolder(e.name)
		default:
			a.add(e.name, packed{opts.Label + e.inTree, func() (Content, error) { return t.Read(e.inTree) }})
		}
	}
	return a, nil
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
	content := Content{data, sha256.Sum256(data)}
	a.add(name, packed{origin, func() (Content, error) { return content, nil }})
}

// Copy adds a file or folder of another artifact under a new name, but for
// what skip, which may be nil, returns true for.
func (a *Artifact) Copy(name string, from *Artifact, fromName string, skip func(fromName string) bool) {
	if file, ok := from.files[fromName]; ok {
		a.add(name, file)
		return
	}
	a.addFolder(name)
	if slices.Contains(from.foreign, fromName) {
		a.AddForeign(name)
	}
	for _, e := range from.List(fromName) {
		if child := path.Join(fromName, e.Name); skip == nil || !skip(child) {
			a.Copy(path.Join(name, e.Name), from, child, skip)
		}
	}
}

// AddForeign adds a folder whose content is not at hand.
func (a *Artifact) AddForeign(dir string) {
	a.addFolder(dir)
	a.foreign = append(a.foreign, dir)
}

// IsForeign reports whether name lies in a folder whose content is not at hand.
func (a *Artifact) IsForeign(name string) bool {
	return slices.ContainsFunc(a.foreign, func(dir string) bool { return Within(dir, name) })
}

// Kind says whether name is a File, a Folder or Missing.
func (a *Artifact) Kind(name string) Kind {
	if name == "." {
		return Folder
	}
	return a.folders[path.Dir(name)][path.Base(name)]
}

// List returns a folder's entries in lexical order.
func (a *Artifact) List(dir string) []Entry {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(a.folders[dir])) {
		entries = append(entries, Entry{name, a.folders[dir][name]})
	}
	return entries
}

// Read returns a file's content.
func (a *Artifact) Read(name string) (Content, error) {
	file, ok := a.files[name]
	if !ok {
		return Content{}, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return file.read()
}

// Origin gives the name that a file has in its repository.
func (a *Artifact) Origin(name string) string { return a.files[name].origin }

// NotThere is what [Artifact.WhyMissing] says of a name that its tree lacks too.
const NotThere = "does not exist"

const (
	excluded = "is excluded from the source by .sourceignore, spec.ignore or Flux's default exclusions"
	notInGit = "is ignored by Git, so Flux never gets it"
)

// WhyMissing ends a sentence that starts with a name that the artifact lacks.
func (a *Artifact) WhyMissing(name string) string {
	for at := path.Dir(name); at != "." && at != "/"; at = path.Dir(at) {
		// Exclusion is decided file by file.
		if why := a.left[at]; why != "" && why != excluded {
			return "lies below " + at + ", which " + why
		}
	}
	return cmp.Or(a.left[name], NotThere)
}
