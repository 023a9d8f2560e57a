package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/memo"
)

// Git reads revisions of the repository that holds a folder, through the git
// program. It touches neither the working tree nor the index, never fetches, and
// runs none of the repository's hooks or filters. Its trees can be read until it is closed.
type Git struct {
	dir   string
	env   []string
	blobs *blobReader

	// answers has the output of the commands that look refs up, and followed the trees that they lead to.
	answers  memo.Map[string, string]
	followed memo.Map[string, *Tree]
	modules  memo.Map[string, *Git]
}

// OpenGit opens the repository that holds dir. Its trees start at dir.
func OpenGit(ctx context.Context, dir string) (*Git, error) {
	g := newGit(ctx, dir, os.Environ())
	if _, err := g.output(ctx, "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("cannot read revisions of %s: %w", dir, err)
	}
	return g, nil
}

// GitAt gives the repository whose top is dir, or nil. It needs no closing.
func GitAt(dir string) *Git {
	if !isTop(dir) {
		return nil
	}
	return newGit(context.Background(), dir, environmentFor(dir))
}

func isTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// environmentFor leaves out the variables that name a repository, if dir has one
// of its own. Git sets them for a hook, and they would lead to the hook's repository.
func environmentFor(dir string) []string {
	if !isTop(dir) {
		return os.Environ()
	}
	return withoutRepository(os.Environ())
}

func withoutRepository(env []string) []string {
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
}

// newGit gives a reader whose process ends, at the latest, once none of its trees is in use.
func newGit(ctx context.Context, dir string, env []string) *Git {
	// The list of allowed protocols overrules a repository's own configuration.
	g := &Git{dir: dir, env: append(env, "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")}
	// The reader must not refer to g, or g would never be unused.
	runner := &Git{dir: g.dir, env: g.env}
	g.blobs = &blobReader{command: func(args ...string) *exec.Cmd { return runner.command(ctx, args...) }}
	runtime.AddCleanup(g, func(blobs *blobReader) { blobs.close() }, g.blobs)
	return g
}

// Close ends the git process that reads files.
func (g *Git) Close() error { return g.blobs.close() }

func (g *Git) command(ctx context.Context, args ...string) *exec.Cmd {
	// Flux does not get a clone's replacement objects.
	always := []string{"-C", g.dir, "--no-replace-objects", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(ctx, "git", append(always, args...)...)
	cmd.Env = g.env
	return cmd
}

func (g *Git) output(ctx context.Context, args ...string) (string, error) {
	out, err := g.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// ask runs a quick command once. The answer is empty if the command fails.
func (g *Git) ask(args ...string) string {
	return g.answers.Get(strings.Join(args, "\x00"), func() string {
		out, err := g.output(context.Background(), args...)
		if err != nil {
			return ""
		}
		return out
	})
}

const deepen = "this clone is shallow: run git fetch --unshallow, or check out with fetch-depth: 0"

func (g *Git) isShallow(ctx context.Context) bool {
	out, _ := g.output(ctx, "rev-parse", "--is-shallow-repository")
	return out == "true"
}

// findCommit gives the arguments that print the commit behind a revision.
func findCommit(revision string) []string {
	return []string{"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"}
}

// Commit gives the full name of the commit that a revision means.
func (g *Git) Commit(ctx context.Context, revision string) (string, error) {
	commit, err := g.output(ctx, findCommit(revision)...)
	if err == nil || ctx.Err() != nil {
		return commit, ctx.Err()
	}
	advice := "check its spelling, or get it with git fetch"
	if _, err := g.output(ctx, findCommit("origin/"+revision)...); err == nil {
		advice = "did you mean origin/" + revision + "?"
	} else if g.isShallow(ctx) {
		advice = deepen
	}
	return "", fmt.Errorf("unknown revision %q; %s", revision, advice)
}

// Tree gives the files of a revision. It is empty if the revision lacks the folder.
func (g *Git) Tree(ctx context.Context, revision string) (*Tree, error) {
	commit, err := g.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	return g.tree(ctx, commit)
}

func (g *Git) tree(ctx context.Context, commit string) (*Tree, error) {
	listing, err := g.output(ctx, "ls-tree", "-r", "-z", "--end-of-options", commit)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", commit, err)
	}
	tree := &Tree{submodules: map[string]submodule{}}
	var stored []record
	for fields, name := range records(listing) {
		// The fields are the mode, the type and the object.
		stored = append(stored, record{mode: fields[0], id: fields[2], name: name})
		if fields[0] == submoduleMode {
			tree.submodules[name] = g.submoduleAt(name, fields[2])
		}
	}
	tree.store = newRevision(g, stored)
	return tree, nil
}

// treeAt gives the files of a commit, always as the same value, or nil if the clone lacks it.
func (g *Git) treeAt(commit string) *Tree {
	return g.followed.Get(commit, func() *Tree {
		tree, _ := g.tree(context.Background(), commit)
		return tree
	})
}
