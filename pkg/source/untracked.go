package source

import (
	"context"
	"path"
	"strings"
)

// IsGitIgnored reports whether a name is on disk only: Git ignores it, and does not track it.
func (t *Tree) IsGitIgnored(name string) bool {
	if t.gitIgnored == nil {
		return false
	}
	for ignored := t.gitIgnored(); len(ignored) > 0; name = path.Dir(name) {
		if ignored[name] || name == "." {
			return ignored[name]
		}
	}
	return false
}

// listGitIgnored gives nothing for a folder that is in no checkout.
func listGitIgnored(dir string) map[string]bool {
	listing := newGit(context.Background(), dir, environmentFor(dir)).ask("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	ignored := map[string]bool{}
	for name := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		ignored[path.Clean(name)] = true
	}
	return ignored
}
