package fleet

import (
	"context"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// Followed says which files of the repository a cluster gets at one revision.
type Followed struct {
	// Source stands for the repository, as the revision's own files declare it. It is nil if Git lacks it.
	Source *render.Object
	// Pinned says that Source follows a ref that the change does not move.
	Pinned bool
	// Unread says that the ref was not read, and that the files of a revision are only taken to stand for it.
	Unread bool
}

// history is one revision's view of a change in Git.
type history struct {
	change    *source.Change
	revisions *Revisions
	isHead    bool
	// deployed lists the branches that the clusters' own files name.
	deployed func() []string
	// opposite has the GitRepositories that the other revision declares for each entry folder.
	opposite memo.Map[string, declared]
}

// declared is the refs that one revision gives a cluster's sources. The root's has the zero ID.
type declared map[manifest.ID]gitref.Ref

func newHistories(change *source.Change, r *Revisions) (base, head *history) {
	deployed := sync.OnceValue(func() (branches []string) {
		for _, c := range r.Base.Clusters {
			if c.Definition != nil {
				continue
			}
			start := c.Start()
			for _, object := range start.Present {
				if branch, ok := branchOf(gitref.Of(object.Data)); ok && object.Ref.ID() == start.Source {
					branches = append(branches, branch)
				}
			}
		}
		return branches
	})
	return &history{change: change, revisions: r, deployed: deployed}, &history{change: change, revisions: r, deployed: deployed, isHead: true}
}

func branchOf(ref gitref.Ref) (string, bool) { return strings.CutPrefix(ref.Name, "refs/heads/") }

// isFixed reports whether a ref is a commit, or a tag that names a version and so is taken not to move.
func isFixed(ref gitref.Ref) bool {
	tag, isTag := strings.CutPrefix(ref.Name, "refs/tags/")
	_, err := semver.NewVersion(tag)
	return ref.Commit != "" || isTag && err == nil
}

func (h *history) lookUp(repository *render.Object) (*source.Tree, source.Reach) {
	if h.isHead {
		return h.change.After(repository.Data, h.deployed())
	}
	return h.change.Before(repository.Data, h.deployed())
}

// follower finds the files for one cluster's sources. Its history is nil outside a change in Git.
type follower struct {
	*history
	tree  *source.Tree
	entry string
	// other gives what the other revision declares for the cluster, or nil if it lacks the cluster.
	other func() declared
}

func (f *Fleet) follower(ctx context.Context, c Cluster) *follower {
	h := f.opts.history
	return &follower{history: h, tree: f.Tree, entry: c.Entry, other: func() declared {
		return h.opposite.Get(c.key(), func() declared { return h.readOpposite(ctx, c) })
	}}
}

// readOpposite renders the other revision from its own files.
func (h *history) readOpposite(ctx context.Context, c Cluster) declared {
	f := h.revisions.Head
	if h.isHead {
		f = h.revisions.Base
	}
	for _, twin := range f.Clusters {
		if twin.key() != c.key() {
			continue
		}
		root := twin.Start().Root
		root.Kubernetes = twin.Kubernetes
		cluster, err := f.renderer.Render(ctx, root)
		if err != nil {
			return nil // ctx has ended, and the plan is not used
		}
		refs := declared{}
		for _, object := range cluster.List("", render.SourceGroup, "GitRepository") {
			refs[object.Ref.ID()] = gitref.Of(object.Data)
		}
		if own := root.SourceIn(cluster); own != nil {
			refs[manifest.ID{}] = gitref.Of(own.Data)
		}
		return refs
	}
	return nil
}

// moves reports whether the other revision gives a source another ref.
func (w *follower) moves(id manifest.ID, repository *render.Object) bool {
	ref, ok := w.other()[id]
	return ok && ref != gitref.Of(repository.Data)
}

// root follows the source that stands for the repository. The tree is nil if the revision's own files count.
func (w *follower) root(own *render.Object) (*Followed, *source.Tree) {
	if own == nil || w.history == nil || own.Ref.Kind != "GitRepository" {
		return &Followed{Source: own, Unread: true}, nil
	}
	tree, reach := w.lookUp(own)
	ref := gitref.Of(own.Data)
	_, isBranch := branchOf(ref)
	moves := func() bool { return w.moves(manifest.ID{}, own) }
	// A tag as the base says what is deployed.
	released := !isBranch && w.change.FromTag()
	switch {
	case reach == source.Reaches, released && !w.isHead:
		return &Followed{Source: own}, nil
	case tree == nil && !released && isFixed(ref) && w.other() != nil && !moves():
		return &Followed{Source: own, Pinned: true, Unread: true}, w.change.Base
	case tree == nil:
	case (released || reach == source.MayReach || !w.isIn(tree)) && !moves():
	default:
		return &Followed{Source: own, Pinned: true}, tree
	}
	return &Followed{Source: own, Unread: true}, nil
}

// isIn reports whether a ref has the cluster. One that is new has yet to reach it.
func (w *follower) isIn(tree *source.Tree) bool { return tree.Kind(w.entry) == source.Folder }

// refs is [render.Root.Refs].
func (w *follower) refs(repository, own *render.Object) *source.Tree {
	address := render.Address(repository)
	isOwn := own != nil && own.Ref.Kind == "GitRepository" && address == render.Address(own)
	if address == "" || !isOwn && address != gitref.Address(w.change.Origin()) {
		return nil
	}
	tree, reach := w.lookUp(repository)
	if reach == source.Reaches || reach == source.MayReach && tree != nil && !w.moves(repository.Ref.ID(), repository) {
		return w.tree
	}
	if isOwn && gitref.Of(own.Data) == gitref.Of(repository.Data) && tree != nil && (w.change.FromTag() || !w.isIn(tree)) {
		return nil // the root may not be read at this ref, and the two get the same files
	}
	return tree
}
