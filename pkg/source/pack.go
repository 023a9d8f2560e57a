package source

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
)

// PackOptions say what of a tree goes into an artifact.
type PackOptions struct {
	// Base is the folder that becomes the artifact's top.
	Base string
	// Mount is the folder of the artifact that Base becomes, if not its top.
	Mount string
	// Ignore is the source's spec.ignore.
	Ignore string
	// Sparse is the source's spec.sparseCheckout, with a newline after each entry.
	Sparse     string
	Submodules SubmoduleMode
	// FromGit leaves out what Git ignores or cannot hold, which a GitRepository never gets.
	FromGit bool
	// Label goes before file names in positions, for a tree that is not the user's repository.
	Label string
}

// SubmoduleMode says what the folder of a submodule holds in an artifact.
type SubmoduleMode int

const (
	// PinnedSubmodules have the files of the commit that the tree names.
	PinnedSubmodules SubmoduleMode = iota
	// EmptySubmodules have no files.
	EmptySubmodules
	// UnknownSubmodules have files that the tree does not tell.
	UnknownSubmodules
)

// OptionsOf gives the options that a Flux source's own spec sets. The source may be nil.
func OptionsOf(source manifest.Object) PackOptions {
	spec := source.Map("spec")
	opts := PackOptions{Ignore: spec.Text("ignore")}
	if source.Kind() != "GitRepository" {
		return opts
	}
	for _, dir := range spec.Texts("sparseCheckout") {
		opts.Sparse += dir + "\n"
	}
	// go-git updates submodules only while it clones. For a sparse checkout the clone checks
	// nothing out, and for anything but a branch or tag it checks out another commit first.
	switch ref := gitref.Of(source); {
	case !spec.Bool("recurseSubmodules") || opts.Sparse != "":
		opts.Submodules = EmptySubmodules
	case !strings.HasPrefix(ref.Name, branches) && !strings.HasPrefix(ref.Name, tags):
		opts.Submodules = UnknownSubmodules
	}
	return opts
}

// sparseError is the error for an entry of sparseCheckout that leads to nothing.
type sparseError struct {
	index int
	dir   string
}

func (e *sparseError) Error() string {
	return "the source fails, because its sparse checkout has no " + e.dir
}

// WhyNotPacked describes an error of [Pack] for the files of the given name.
func WhyNotPacked(name string, err error) Unavailable {
	if sparse, ok := errors.AsType[*sparseError](err); ok {
		return Unavailable{Failure: err.Error(), Refused: manifest.Keys("spec", "sparseCheckout").Index(sparse.index)}
	}
	return Unavailable{Failure: fmt.Sprintf("cannot read %s: %v", name, err)}
}

// Pack packs a tree as source-controller does. Symbolic links vanish. Ignore
// rules are decided file by file, so one can bring back a file below an
// excluded folder. Any rule of the user's switches off Flux's default rules,
// but for those on Git's own files.
func Pack(t *Tree, opts PackOptions) (*Artifact, error) {
	p := &packer{PackOptions: opts, tree: t, artifact: NewArtifact(), cloned: map[string]bool{".": true}}
	p.Base = path.Clean(p.Base)
	for line := range strings.Lines(opts.Sparse) {
		p.sparse = append(p.sparse, strings.TrimSuffix(line, "\n"))
	}
	for _, name := range t.Removed() {
		p.artifact.left[p.nameOf(name)] = removed
	}
	if err := t.Walk(p.Base, p.visit); err != nil {
		return nil, err
	}
	for i, dir := range p.sparse {
		if name := Resolve(dir); !p.cloned[name] && Within(path.Clean(p.Mount), name) {
			return nil, &sparseError{i, dir}
		}
	}
	ignored, err := p.ignoreRules()
	if err != nil {
		return nil, err
	}
	_, isCheckout := t.store.(*worktree)
	onlyCloned := p.sparse != nil || isCheckout && p.FromGit
	for _, e := range p.entries {
		if !onlyCloned || p.cloned[e.name] {
			p.add(e, ignored)
		}
	}
	return p.artifact, nil
}

type packer struct {
	PackOptions
	tree     *Tree
	sparse   []string
	artifact *Artifact
	entries  []packEntry
	// cloned has the names that a clone would have. Git holds no folder that is empty.
	cloned map[string]bool
}

type packEntry struct {
	name, inTree string
	kind         Kind
	// foreign is set for a submodule whose files are not known.
	foreign *Foreign
}

func (p *packer) nameOf(inTree string) string { return path.Join(p.Mount, Rel(p.Base, inTree)) }

func (p *packer) visit(inTree string, kind Kind) (enter bool) {
	e := packEntry{name: p.nameOf(inTree), inTree: inTree, kind: kind}
	commit, atHand := p.tree.Submodule(inTree)
	switch {
	case p.FromGit && p.tree.IsGitIgnored(inTree):
		p.artifact.left[e.name] = notInGit
		return false
	case !p.inSparseCheckout(e.name):
		p.artifact.left[e.name] = notSparse
		if kind != Folder || commit != "" {
			return false
		}
	case commit == "":
	case p.Submodules == EmptySubmodules:
		p.artifact.left[e.name] = emptySubmodule
	case p.Submodules == UnknownSubmodules:
		e.foreign = &Foreign{
			Why:  fmt.Sprintf("is in the submodule %s, which Flux may not take at %.12s", inTree, commit),
			Hint: "follow a branch or a tag; for any other ref, Flux takes submodules as the default branch has them",
		}
	case !atHand:
		e.foreign = &Foreign{
			Why:  fmt.Sprintf("is in the submodule %s, whose commit %.12s this clone lacks", inTree, commit),
			Hint: "run git submodule update --init --recursive, in a clone that is not shallow",
		}
	}
	p.entries = append(p.entries, e)
	if kind != Folder || commit != "" {
		for at := e.name; !p.cloned[at]; at = path.Dir(at) {
			p.cloned[at] = true
		}
	}
	return commit == "" || p.Submodules == PinnedSubmodules
}

// inSparseCheckout mirrors go-git, which takes each entry as a prefix of text and not as a folder.
func (p *packer) inSparseCheckout(name string) bool {
	return p.sparse == nil || slices.ContainsFunc(p.sparse, func(dir string) bool { return strings.HasPrefix(name, strings.TrimPrefix(dir, "./")) })
}

func (p *packer) ignoreRules() (gitignore.Matcher, error) {
	var files []packEntry
	for _, e := range p.entries {
		if e.kind == File && path.Base(e.name) == sourceignore.IgnoreFile {
			files = append(files, e)
		}
	}
	// A folder's rules come before those of the folders below it, which win.
	slices.SortStableFunc(files, func(a, b packEntry) int { return strings.Count(a.name, "/") - strings.Count(b.name, "/") })
	var rules []gitignore.Pattern
	for _, e := range files {
		content, err := p.tree.Read(e.inTree)
		if err != nil {
			return nil, err
		}
		domain := strings.Split(e.name, "/")
		rules = append(rules, sourceignore.ReadPatterns(bytes.NewReader(content.Data), domain[:len(domain)-1])...)
	}
	rules = append(rules, sourceignore.ReadPatterns(strings.NewReader(p.Ignore), nil)...)
	if len(rules) == 0 {
		rules = sourceignore.DefaultPatterns(nil)
	}
	return sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), rules...)), nil
}

func (p *packer) add(e packEntry, ignored gitignore.Matcher) {
	switch a, tree := p.artifact, p.tree; {
	case e.kind == Link:
		a.left[e.name] = ErrLink.Error()
	case ignored.Match(strings.Split(e.name, "/"), e.kind == Folder):
		a.left[e.name] = excluded
	case e.foreign != nil:
		a.addForeign(e.name, *e.foreign)
	case e.kind == Folder:
		a.addFolder(e.name)
	default:
		a.add(e.name, packed{p.Label + e.inTree, func() (Content, error) { return tree.Read(e.inTree) }})
	}
}
