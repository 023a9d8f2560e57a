package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// doubtSources reports where the files that were rendered may not be those that Flux gets.
func (c *comparison) doubtSources(ctx context.Context) {
	if c.base.Rendered == nil || c.head.Rendered == nil {
		return
	}
	if before, after := c.base.Start.Followed, c.head.Start.Followed; before != nil && after != nil && before.Source != nil && after.Source != nil {
		c.doubtRoot(before, after)
	}
	c.followHandover(ctx)
	for _, now := range c.head.all {
		if earlier := c.base.owners[ownerKey(now)]; earlier != nil {
			c.doubtStandIns(earlier, now)
		}
	}
}

// shortRef names what a source follows.
func shortRef(source *render.Object) string {
	return strings.TrimPrefix(strings.TrimPrefix(render.Revision(source), "refs/heads/"), "refs/tags/")
}

// doubtRoot looks at the source that stands for the repository.
func (c *comparison) doubtRoot(before, after *fleet.Followed) {
	earlier, now := before.Source, after.Source
	moves := render.Revision(earlier) != render.Revision(now)
	// With no position, the notes of all clusters that follow one ref merge.
	note := func(message, hint string) finding.Finding {
		return finding.Finding{Severity: finding.Info, Code: fleet.ComparedRevision, Message: message, Hint: hint}
	}
	switch {
	case c.head.all[0].State == render.Failed:
		// It applies nothing, so the source stays as it is.
	case render.Address(earlier) != render.Address(now):
		c.unread(now, fmt.Sprintf("the address of %s changes, so Flux goes on to files that this plan has not read", now.Ref),
			"make sure that the new address has the same files")
	case moves && (before.Unread || after.Unread):
		remedy := "make sure that the two hold the same data"
		if now.Ref.Kind == "GitRepository" {
			remedy = "get both with git fetch --tags"
		}
		c.unread(now, fmt.Sprintf("%s moves from %s to %s, and this plan could not read both", now.Ref, shortRef(earlier), shortRef(now)), remedy)
	case moves:
		c.findings = append(c.findings, note(fmt.Sprintf("the cluster moves from %s to %s, so this plan compares those", shortRef(earlier), shortRef(now)), ""))
		c.doubtDestination(after)
	case after.Pinned && after.Unread:
		f := note("the cluster stays at "+shortRef(now)+", which this clone lacks, so the base's files stand in for it", "get it with git fetch --tags")
		f.Unchecked = 1
		c.findings = append(c.findings, f)
	case after.Pinned:
		c.findings = append(c.findings, note("the cluster follows "+shortRef(now)+", so this plan reads it there, and not at the head",
			"to see what the head would do to it, give that branch or tag as --base"))
	}
}

// doubtDestination warns if the ref that a cluster moves to sends it on to another.
func (c *comparison) doubtDestination(after *fleet.Followed) {
	there := c.head.Start.SourceIn(c.head.Cluster)
	if !after.Pinned || there == nil || there.Owner == nil || render.Revision(there) == render.Revision(after.Source) {
		return
	}
	f := after.Source.Finding(finding.Warning, UnknownChanges, specField.Key("ref"),
		fmt.Sprintf("at %s, %s follows %s, so Flux goes on to that", shortRef(after.Source), there.Ref, shortRef(there)))
	f.Hint, f.Unchecked = "have the files at a ref name that ref", 1
	c.findings = append(c.findings, f)
}

// unread reports that an object leads to files which the plan has not read.
func (c *comparison) unread(object *render.Object, reason, remedy string) {
	c.add(Change{Action: Unknown, Reason: reason}, object)
	c.findings = append(c.findings, c.loss(object, fate{unsure: true, remedy: remedy}, "this may destroy data: "+reason))
}

// doubtStandIns reports an owner whose source changes while one folder stands in for it at both revisions.
func (c *comparison) doubtStandIns(earlier, now *render.Owner) {
	before := c.revisions.Base.StandIns(earlier)
	for _, is := range c.revisions.Head.StandIns(now) {
		// A folder of the repository that is edited along with the source is that revision's own copy, unless it is the whole.
		same := slices.DeleteFunc(slices.Clone(before), func(was expand.StandIn) bool {
			return was.Chart != is.Chart || was.Source != is.Source || was.Tree != is.Tree && is.Label != ""
		})
		if len(same) > 0 && !slices.ContainsFunc(same, func(was expand.StandIn) bool {
			return was.Address == is.Address && (was.Revision == is.Revision || was.Exact && is.Exact)
		}) {
			c.unread(now.Object, fmt.Sprintf("%s goes on to another revision of its source, and one folder stands in for both", now.ID()),
				"give a Git checkout that has both, or a folder with both archives of a chart; or pass --fetch and no --source")
			return
		}
	}
}

// followHandover finds what is lost when a change points a source away from its own branch.
// The source gets the new commit before it gets its new ref, so Flux applies the head once.
func (c *comparison) followHandover(ctx context.Context) {
	base, start := c.base.Start, c.head.Start
	if start.Followed == nil || base.Followed == nil || start.Refs == nil || base.Refs == nil {
		return
	}
	followedChange := func(repository *render.Object) bool {
		earlier := c.base.Get("", repository.Ref.ID())
		return earlier != nil && earlier.Ref.ID() != base.Source && base.Refs(earlier, base.Followed.Source) == c.revisions.Base.Tree
	}
	refs, head := start.Refs, c.revisions.Head.Tree
	rootLeaves := start.Followed.Pinned && !base.Followed.Pinned
	if !rootLeaves && !slices.ContainsFunc(c.head.List("", render.SourceGroup, "GitRepository"), func(repository *render.Object) bool {
		return followedChange(repository) && refs(repository, start.Followed.Source) != head
	}) {
		return
	}
	if rootLeaves {
		start.Tree = head
	}
	start.Refs = func(repository, own *render.Object) *source.Tree {
		if followedChange(repository) {
			return head
		}
		return refs(repository, own)
	}
	between, err := c.revisions.Head.Render(ctx, fleet.Cluster{Name: c.head.Name, Kubernetes: c.head.Kubernetes, Start: func() fleet.Start { return start }})
	if err != nil {
		return // ctx has ended, and the plan is not used
	}
	first := newComparison(c.revisions, c.base.Rendered, between, c.opts)
	first.live = c.live
	first.follow()
	for _, object := range c.base.Objects() {
		if first.isDeleted(object) && c.isExposed(object) {
			f := first.fates[object]
			c.delete(object, f.because("Flux applies the head before the source moves to its new ref, and there %s", f.cause))
		}
	}
}
