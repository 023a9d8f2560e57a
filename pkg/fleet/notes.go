package fleet

import (
	"fmt"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// The codes of the findings about which files a plan compares.
const (
	ComparedRevision finding.Code = "compared-revision"
	RemovedFromGit   finding.Code = "removed-from-git"
)

// describeChange says where the comparison starts, if that is not plain, and which files on disk it leaves out.
func (r *Revisions) describeChange() []finding.Finding {
	var notes []finding.Finding
	for _, name := range r.Head.Tree.Removed() {
		notes = append(notes, finding.Finding{
			Severity: finding.Info, Code: RemovedFromGit, Position: manifest.Position{File: name},
			Message: "this file is on disk, but Git no longer tracks it, so the plan counts it as deleted", Hint: "to keep it, run git add on it",
		})
	}
	change, note := r.Base.Tree.Change(), finding.Finding{Severity: finding.Info, Code: ComparedRevision}
	switch {
	case change == nil:
	case change.Rollback:
		note.Message = fmt.Sprintf("the head is an earlier commit of %s, so this plan is a rollback from %.12s", change.Name, change.Commit)
	case change.MovedOn:
		note.Message = fmt.Sprintf("%s has moved on, so this plan starts from %.12s, where the head left it", change.Name, change.Commit)
		note.Hint = "merge or rebase to plan against what it has got since"
		if change.Behind {
			note.Hint += "; for a rollback to this commit, pass --head HEAD"
		}
	}
	if note.Message != "" {
		notes = append(notes, note)
	}
	return notes
}
