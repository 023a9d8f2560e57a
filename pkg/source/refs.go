package source

import (
	"context"
	"strconv"
	"strings"
)

// Refs gives the short names of at most limit branches and tags, the newest first.
func (g *Git) Refs(ctx context.Context, limit int) ([]string, error) {
	out, err := g.output(ctx, "for-each-ref", "--sort=-creatordate", "--count="+strconv.Itoa(limit),
		"--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	return strings.Fields(out), err
}
