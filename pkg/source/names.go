package source

import (
	"context"
	"strings"
)

// Names lists the repository's branches and tags, in their short forms.
func (g *Git) Names(ctx context.Context) ([]string, error) {
	out, err := g.output(ctx, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	return strings.Fields(out), err
}
