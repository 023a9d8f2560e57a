package source

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
)

// Refs gives the short names of at most limit branches and tags, the newest first.
func (g *Git) Refs(ctx context.Context, limit int) ([]string, error) {
	out, err := g.output(ctx, "for-each-ref", "--sort=-creatordate", "--count="+strconv.Itoa(limit),
		"--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	return strings.Fields(out), err
}

// Follow gives the files that a GitRepository's ref leads to, or nil if this clone lacks the ref.
func (g *Git) Follow(repository manifest.Object) *Tree { return g.follow(gitref.Of(repository)) }

// FollowRevision is like [Git.Follow] for a tag, a branch or a commit, as a kustomization's URL names it.
func (g *Git) FollowRevision(name string) *Tree {
	for _, ref := range []gitref.Ref{{Name: tags + name}, {Name: branches + name}, {Commit: name}} {
		if tree := g.follow(ref); tree != nil {
			return tree
		}
	}
	return nil
}

// Branch names the branch that is checked out, if any.
func (g *Git) Branch() string { return branchOf(g.fullName("HEAD")) }

func (g *Git) follow(ref gitref.Ref, hidden ...string) *Tree {
	if commit := g.commitOf(ref, hidden...); commit != "" {
		return g.treeAt(commit)
	}
	return nil
}

const (
	branches = "refs/heads/"
	tags     = "refs/tags/"
	remotes  = "refs/remotes/"
)

// commitOf gives "" for a ref that this clone lacks. A range passes over the tags that hidden, as options of for-each-ref, picks.
func (g *Git) commitOf(ref gitref.Ref, hidden ...string) string {
	if branch, ok := strings.CutPrefix(ref.Name, branches); ok {
		return g.tip(branch)
	}
	if ref.Range == "" {
		return g.ask(findCommit(ref.Commit + ref.Name)...)
	}
	known := g.tags()
	if len(hidden) > 0 {
		for name := range g.tags(hidden...) {
			delete(known, name)
		}
	}
	name, err := gitref.Pick(ref.Range, slices.SortedFunc(maps.Values(known), func(a, b gitref.Tag) int { return strings.Compare(a.Name, b.Name) }))
	if err != nil {
		return ""
	}
	return g.ask(findCommit(tags + name)...)
}

// tip prefers the remote's branch, which is the one that Flux reads.
func (g *Git) tip(branch string) string {
	for _, name := range []string{remotes + "origin/" + branch, branches + branch} {
		if commit := g.ask(findCommit(name)...); commit != "" {
			return commit
		}
	}
	return ""
}

func (g *Git) tags(filter ...string) map[string]gitref.Tag {
	// A tag has the date of its commit in the first form, or if it is annotated in the second.
	listing := g.ask(slices.Concat([]string{"for-each-ref", "--format=%(refname) %(committerdate:unix)%(*committerdate:unix)"}, filter, []string{tags})...)
	found := map[string]gitref.Tag{}
	for line := range strings.Lines(listing) {
		name, date, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, tags)), " ")
		seconds, _ := strconv.ParseInt(date, 10, 64) // a tag of something other than a commit has none
		found[name] = gitref.Tag{Name: name, Committed: time.Unix(seconds, 0)}
	}
	return found
}

// fullName gives the ref that a revision names, such as refs/heads/main, or "" or HEAD if it names none.
func (g *Git) fullName(revision string) string {
	return g.ask("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
}

// branchOf gives the branch that a local or remote ref stands for, or "".
func branchOf(ref string) string {
	if rest, ok := strings.CutPrefix(ref, remotes); ok {
		_, branch, _ := strings.Cut(rest, "/")
		return branch
	}
	if branch, ok := strings.CutPrefix(ref, branches); ok {
		return branch
	}
	return ""
}

// mergeBase gives the commit at which two commits parted, or "".
func (g *Git) mergeBase(a, b string) string { return g.ask("merge-base", a, b) }
