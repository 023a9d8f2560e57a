package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
)

// Change is the way from a revision that is deployed to one that is proposed.
type Change struct {
	// Base has the files of Commit, which is where the comparison starts.
	Base   *Tree
	Commit string
	// Name is the base as it was given. MovedOn says that it has commits after Commit.
	Name    string
	MovedOn bool
	// Behind says that the working tree has no commit that the base lacks.
	Behind bool
	// Rollback says that the head is an earlier commit of the base.
	Rollback bool

	git *Git
	// headName is HEAD for the working tree.
	headName, head string
}

// Change finds where to start from base to head, which is empty for the working tree. As in a pull
// request, that is where the two parted. It is the base itself if that is a tag, which nothing
// can be merged into, or if the head is an earlier commit of it.
func (g *Git) Change(ctx context.Context, base, head string) (*Change, error) {
	c := &Change{Name: base, git: g, headName: cmp.Or(head, "HEAD")}
	tip, err := g.Commit(ctx, base)
	if err != nil {
		return nil, err
	}
	if c.head, err = g.Commit(ctx, c.headName); err != nil {
		return nil, err
	}
	c.Commit = g.mergeBase(tip, c.head)
	switch {
	case c.Commit == tip:
	case c.Commit == c.head && head != "":
		c.Commit, c.Rollback = tip, true
	case c.FromTag():
		c.Commit = tip
	case c.Commit != "":
		c.MovedOn, c.Behind = true, c.Commit == c.head
	case g.isShallow(ctx):
		return nil, fmt.Errorf("cannot find where %s and %s parted; %s", base, c.headName, deepen)
	default:
		return nil, fmt.Errorf("%s and %s have no commit in common; choose another base", base, c.headName)
	}
	if c.Base, err = g.tree(ctx, c.Commit); err != nil {
		return nil, err
	}
	c.Base.change = c
	return c, nil
}

// Base gives the files that a [Git.Change] starts from. The head HEAD stands for the working tree.
func (g *Git) Base(ctx context.Context, base, head string) (*Tree, error) {
	if head == "HEAD" {
		head = ""
	}
	c, err := g.Change(ctx, base, head)
	if err != nil {
		return nil, err
	}
	return c.Base, nil
}

// Change gives the change that the tree is the base of, or nil.
func (t *Tree) Change() *Change { return t.change }

// FromTag reports whether the base was given as a tag.
func (c *Change) FromTag() bool { return strings.HasPrefix(c.git.fullName(c.Name), tags) }

// Origin gives the URL that the repository was cloned from. It is empty if the trees are only a part of that.
func (c *Change) Origin() string {
	if c.git.ask("rev-parse", "--show-prefix") != "" {
		return ""
	}
	return c.git.ask("config", "--get", "remote.origin.url")
}

// Reach says whether a change moves a ref.
type Reach int

const (
	// Unreached is a ref that stays where it is.
	Unreached Reach = iota
	// MayReach is a branch that the change may be meant for, since the base names none.
	MayReach
	// Reaches is a ref for which the change's own two revisions stand.
	Reaches
)

// Before says whether the base stands for a GitRepository's ref. If that is not sure, it also gives the
// files that the ref leads to, or nil if this clone lacks it. deployed lists the branches that clusters follow.
func (c *Change) Before(repository manifest.Object, deployed []string) (*Tree, Reach) {
	ref := gitref.Of(repository)
	if strings.HasPrefix(ref.Name, branches) {
		return c.After(repository, deployed)
	}
	// A tag on one of the change's own commits was not there before it.
	if ref.Name != "" {
		if commit := c.git.commitOf(ref); commit != "" && c.git.mergeBase(commit, c.head) == commit && c.git.mergeBase(commit, c.Commit) != commit {
			return nil, Reaches
		}
	}
	return c.git.follow(ref, "--merged="+c.head, "--no-merged="+c.Commit), Unreached
}

// After is like [Change.Before] for the head.
func (c *Change) After(repository manifest.Object, deployed []string) (*Tree, Reach) {
	ref, reach := gitref.Of(repository), Unreached
	if branch, ok := strings.CutPrefix(ref.Name, branches); ok {
		reach = c.reach(branch, deployed)
	} else if c.FromTag() && c.git.commitOf(ref) == c.Commit {
		reach = Reaches
	}
	if reach == Reaches {
		return nil, reach
	}
	return c.git.follow(ref), reach
}

// reach finds the branches that a change is for: the one that it is merged into, and the one that it is made on.
func (c *Change) reach(branch string, deployed []string) Reach {
	var target []string
	if !strings.HasPrefix(c.Name, "HEAD") && !strings.HasPrefix(c.Name, "@") || strings.Contains(c.Name, "@{") {
		target = c.branchesIn(c.Name)
	}
	if slices.Contains(target, branch) {
		return Reaches
	}
	own := c.branchesIn(c.headName)
	if slices.Contains(own, branch) {
		return Reaches
	}
	trunks := []string{cmp.Or(branchOf(c.git.fullName(remotes+"origin/HEAD")), "main"), "main", "master"}
	switch {
	case target != nil, own != nil && slices.Contains(slices.Concat(deployed, trunks), own[0]):
		return Unreached
	case slices.Contains(trunks, branch):
		return Reaches
	case slices.ContainsFunc(trunks, func(trunk string) bool { return c.partedEarlier(branch, trunk) }):
		return Unreached
	}
	return MayReach
}

// branchesIn gives the branch that a revision such as main~2 counts from, if any, and then the one that this tracks.
func (c *Change) branchesIn(revision string) []string {
	if end := strings.IndexAny(revision, "~^"); end > 0 {
		revision = revision[:end]
	}
	ref := c.git.fullName(revision)
	switch branch := branchOf(ref); {
	case branch == "":
		return nil
	case strings.HasPrefix(ref, branches):
		return []string{branch, branchOf(c.git.ask("config", "--get", "branch."+branch+".merge"))}
	default:
		return []string{branch}
	}
}

// partedEarlier reports whether the head left one branch before it left the other.
func (c *Change) partedEarlier(branch, other string) bool {
	tip, otherTip := c.git.tip(branch), c.git.tip(other)
	if tip == "" || otherTip == "" {
		return false
	}
	fork, otherFork := c.git.mergeBase(c.head, tip), c.git.mergeBase(c.head, otherTip)
	return otherFork != "" && fork != otherFork && (fork == "" || c.git.mergeBase(fork, otherFork) == fork)
}
