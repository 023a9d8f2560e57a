package board

import (
	"context"

	"github.com/keelson/keelson/pkg/checkout"
	"github.com/keelson/keelson/pkg/plan"
	"github.com/keelson/keelson/pkg/source"
)

// Plan compares the current files with a revision, from where that and HEAD parted.
func (b *Board) Plan(ctx context.Context, base string) (*plan.Plan, error) {
	planned, err := b.checkout.Plan(ctx, checkout.Change{Base: base})
	if err != nil {
		return nil, err
	}
	return planned.Plan, nil
}

// Revisions lists the branches and tags that a plan may start from, the newest first.
func (b *Board) Revisions(ctx context.Context) ([]string, error) {
	git, err := source.OpenGit(ctx, b.dir)
	if err != nil {
		return nil, err
	}
	defer git.Close()
	const most = 50
	return git.Refs(ctx, most)
}
