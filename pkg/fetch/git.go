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
	commit, err := repo.fetch(ctx, request)
	if err != nil {
		return content{}, err
	}
	files, err := repo.files(ctx, commit)
	return content{files: files, revision: commit}, err
}

type scratchRepository string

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

// fetch gets the commit that a request means, and returns its name.
func (r scratchRepository) fetch(ctx context.Context, request Request) (string, error) {
	ref := cmp.Or(request.pin, request.ref)
	if ref == "" {
		listed, err := r.run(ctx, "ls-remote", "--tags", "--refs", "--", request.url)
		if err != nil {
			return "", err
		}
		var tags []string
		for line := range strings.Lines(listed) {
			_, tag, _ := strings.Cut(strings.TrimSpace(line), "refs/tags/")
			tags = append(tags, tag)
		}
		tag, err := newest(tags, cmp.Or(request.versions, "*"))
		if err != nil {
			return "", err
		}
		ref = "refs/tags/" + tag
	}
	get := func(options ...string) error {
		_, err := r.run(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-auto-gc"}, options...)...)
		return err
	}
	err := get("--depth=1", "--", request.url, ref)
	if _, isTransient := errors.AsType[transient](err); err != nil && !isTransient && request.pin != "" {
		// Not every server gives a commit by its name, and none by a shortened one.
		err = get("--", request.url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
	}
	if err != nil {
		return "", err
	}
	commit, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(request.pin, "FETCH_HEAD")+"^{commit}")
	if err != nil {
		return "", errors.New("the repository has no such commit")
	}
	return commit, nil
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
