package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/internal/gitref"
)

// asCommitted stops "git archive" from leaving out or rewriting files, which Flux does not do.
const asCommitted = "* -export-ignore -export-subst -text -eol -filter -ident -working-tree-encoding\n"

// clone gets one commit with the user's git, and so with their credential
// helpers, SSH agent and URL rewrites. Nothing is checked out, so no hook or filter runs.
func clone(ctx context.Context, request Request) (content, error) {
	dir, err := os.MkdirTemp("", "keelson-git-")
	if err != nil {
		return content{}, err
	}
	defer os.RemoveAll(dir)
	repo := scratchRepository(dir)
	if _, err := repo.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return content{}, err
	}
	info := filepath.Join(dir, "info")
	if err := errors.Join(os.Mkdir(info, 0o700), os.WriteFile(filepath.Join(info, "attributes"), []byte(asCommitted), 0o600)); err != nil {
		return content{}, err
	}
	return repo.content(ctx, request)
}

type scratchRepository string

func (r scratchRepository) content(ctx context.Context, request Request) (content, error) {
	commit, err := r.fetch(ctx, request)
	if err != nil {
		return content{}, err
	}
	got := content{files: map[string][]byte{}, revision: commit}
	return got, r.addFiles(ctx, got.files, checkout{url: request.url, commit: commit, folder: ".", submodules: request.submodules})
}

func (r scratchRepository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	// In a Git hook, these would point at the user's own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
	// The URL is the repository's word, so it may not name a local folder or a helper program.
	cmd.Env = append(cmd.Env, "GIT_DIR="+string(r), "GIT_ALLOW_PROTOCOL=http:https:ssh", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	// When git is killed, its helper lives on until its server has been silent for this long.
	cmd.Env = append(cmd.Env, "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60")
	cmd.WaitDelay = time.Second
	return cmd
}

func (r scratchRepository) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(ctx, args...).Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
		return strings.TrimSpace(string(out)), err
	}
	message := strings.Join(strings.Fields(strings.ReplaceAll(string(exit.Stderr), "fatal: ", "")), " ")
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch err = errors.New("git: " + message); {
	case mentions("could not read Username", "Authentication failed", "Permission denied", "error: 403"):
		return "", fmt.Errorf("%w (%w)", ErrDenied, err)
	case mentions("error: 429", "error: 5", "Failed to connect", "Connection ", "early EOF", "RPC failed", "Could not resolve"):
		return "", transient{err: err}
	}
	return "", err
}

// get runs git fetch. The arguments are options, "--", a URL and what to get from it.
func (r scratchRepository) get(ctx context.Context, args ...string) error {
	_, err := r.run(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-auto-gc"}, args...)...)
	return err
}

// fetch gets the commit that a request means, and returns its name.
func (r scratchRepository) fetch(ctx context.Context, request Request) (string, error) {
	var err error
	revision := cmp.Or(request.pin, "FETCH_HEAD")
	switch {
	case request.pin != "" && request.rules == sourceRules:
		// Flux clones branches and then looks for the commit, so it misses one that a server gives only by name.
		branches := "refs/heads/" + cmp.Or(request.branch, "*")
		err = r.get(ctx, "--", request.url, branches+":"+branches)
	case request.pin != "":
		err = r.fetchCommit(ctx, request.url, request.pin)
	case request.ref != "":
		err = r.get(ctx, "--depth=1", "--", request.url, request.ref)
	default:
		revision, err = r.fetchNewest(ctx, request.url, cmp.Or(request.versions, "*"))
	}
	if err != nil {
		return "", err
	}
	commit, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	switch {
	case err == nil:
		return commit, nil
	case request.branch != "":
		return "", mismatch("the branch %s has no such commit", request.branch)
	default:
		return "", mismatch("no branch of the repository has such a commit")
	}
}

func (r scratchRepository) fetchCommit(ctx context.Context, url, commit string) error {
	err := r.get(ctx, "--depth=1", "--", url, commit)
	if _, isTransient := errors.AsType[transient](err); err != nil && !isTransient {
		// Not every server gives a commit by its name.
		err = r.get(ctx, "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	return err
}

// fetchNewest gets the tag that a version range means, and returns its reference.
func (r scratchRepository) fetchNewest(ctx context.Context, url, versions string) (string, error) {
	listed, err := r.run(ctx, "ls-remote", "--tags", "--refs", "--", url)
	if err != nil {
		return "", err
	}
	var names []string
	for line := range strings.Lines(listed) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), "refs/tags/")
		names = append(names, name)
	}
	if names, err = gitref.Highest(versions, names); err != nil {
		return "", mismatchError{err}
	}
	args := []string{"--depth=1", "--", url}
	for _, name := range names {
		args = append(args, "refs/tags/"+name+":refs/tags/"+name)
	}
	if err := r.get(ctx, args...); err != nil {
		return "", err
	}
	tags := make([]gitref.Tag, len(names))
	for i, name := range names {
		date, err := r.run(ctx, "log", "-1", "--no-show-signature", "--format=%cI", "refs/tags/"+name)
		if err != nil {
			return "", err
		}
		tags[i].Name = name
		if tags[i].Committed, err = time.Parse(time.RFC3339, date); err != nil {
			return "", err
		}
	}
	name, err := gitref.Pick(versions, tags)
	return "refs/tags/" + name, err
}

func (r scratchRepository) files(ctx context.Context, commit string) (map[string][]byte, error) {
	cmd := r.command(ctx, "archive", "--format=tar", commit)
	stream, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	files, err := untar(stream)
	_ = stream.Close() // ends git if untar gave up early
	return files, cmp.Or(err, cmd.Wait())
}
