package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Git reads revisions of the repository that holds a folder, through the git
// program. It touches neither the working tree nor the index, and never fetches.
// Its trees can be read until it is closed.
type Git struct {
	dir   string
	blobs *blobReader
}

// OpenGit opens the repository that holds dir. Its trees start at dir.
func OpenGit(ctx context.Context, dir string) (*Git, error) {
	g := &Git{dir: dir}
	if _, err := g.output(ctx, "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("cannot read revisions of %s: %w", dir, err)
	}
	var err error
	g.blobs, err = startBlobReader(g.command(ctx, "cat-file", "--batch"))
	return g, err
}

// Close ends the git process that reads files.
func (g *Git) Close() error { return g.blobs.close() }

func (g *Git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", g.dir, "-c", "protocol.allow=never"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	return cmd
}

func (g *Git) output(ctx context.Context, args ...string) (string, error) {
	out, err := g.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

const deepen = "this clone is shallow: run git fetch --unshallow, or check out with fetch-depth: 0"

func (g *Git) isShallow(ctx context.Context) bool {
	out, _ := g.output(ctx, "rev-parse", "--is-shallow-repository")
	return out == "true"
}

// Commit gives the full name of the commit that a revision means.
func (g *Git) Commit(ctx context.Context, revision string) (string, error) {
	find := func(revision string) (string, error) {
		return g.output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	}
	commit, err := find(revision)
	if err == nil || ctx.Err() != nil {
		return commit, ctx.Err()
	}
	advice := "check its spelling, or get it with git fetch"
	if _, err := find("origin/" + revision); err == nil {
		advice = "did you mean origin/" + revision + "?"
	} else if g.isShallow(ctx) {
		advice = deepen
	}
	return "", fmt.Errorf("unknown revision %q; %s", revision, advice)
}

// mergeBase gives the commit at which two revisions parted, as a pull request compares.
func (g *Git) mergeBase(ctx context.Context, base, head string) (string, error) {
	args := []string{"merge-base"}
	for _, revision := range []string{base, head} {
		commit, err := g.Commit(ctx, revision)
		if err != nil {
			return "", err
		}
		args = append(args, commit)
	}
	commit, err := g.output(ctx, args...)
	switch {
	case err == nil || ctx.Err() != nil:
		return commit, ctx.Err()
	case g.isShallow(ctx):
		return "", fmt.Errorf("cannot find where %s and %s parted; %s", base, head, deepen)
	}
	return "", fmt.Errorf("%s and %s have no commit in common; choose another base", base, head)
}

// Base gives the files of the commit at which two revisions parted.
func (g *Git) Base(ctx context.Context, base, head string) (*Tree, error) {
	commit, err := g.mergeBase(ctx, base, head)
	if err != nil {
		return nil, err
	}
	return g.Tree(ctx, commit)
}

// Tree gives the files of a revision. It is empty if the revision lacks the folder.
func (g *Git) Tree(ctx context.Context, revision string) (*Tree, error) {
	commit, err := g.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	listing, err := g.output(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", revision, err)
	}
	return &Tree{store: newRevision(listing, g.blobs)}, nil
}
