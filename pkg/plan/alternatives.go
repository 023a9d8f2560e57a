package plan

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// adopt takes over the errors of another way that the change can go, under a condition. The findings of both are redacted.
func (c *comparison) adopt(other []finding.Finding, condition string) {
	for _, f := range other {
		if f.Severity != finding.Error || slices.ContainsFunc(c.findings, func(said finding.Finding) bool {
			return said.Severity == f.Severity && said.Object == f.Object && said.Field == f.Field && (said.Code == f.Code || isLoss(said.Code) && isLoss(f.Code))
		}) {
			continue
		}
		f.Message = condition + ": " + f.Message
		if f.Code == DataLoss {
			f.Code = PossibleLoss
		}
		c.findings = append(c.findings, f)
	}
}

// upgradedSinceInstall gives the losses of a comparison in which the releases that it changes have had an upgrade already.
// Git does not show whether they have, and a chart may give other objects or marks then.
func (s simulation) upgradedSinceInstall(ctx context.Context, c *comparison, head *fleet.Cluster) ([]finding.Finding, error) {
	var releases []*render.Owner
	for _, owner := range c.base.all {
		now := c.head.owners[ownerKey(owner)]
		changes := now == nil || now.Release == nil || now.Release.Action != render.NoAction
		if owner.Release != nil && changes && storageDependsOnHistory(owner.Release.Chart) {
			releases = append(releases, owner)
		}
	}
	if len(releases) == 0 {
		return nil, nil
	}
	installed := s.base.Cluster
	var err error
	if s.base, err = renderIf(ctx, s.revisions.Base, adjusted(s.cluster, func(root *render.Root) { root.Earlier, root.Forced = installed, releases })); err != nil {
		return nil, err
	}
	// What cannot be upgraded is as its install left it.
	if slices.ContainsFunc(releases, func(owner *render.Owner) bool {
		upgraded := s.base.Counterpart(owner)
		return upgraded == nil || upgraded.State != owner.State
	}) {
		return nil, nil
	}
	other, err := s.apply(ctx, adjusted(head, func(root *render.Root) { root.Earlier = s.base.Cluster }))
	if err != nil {
		return nil, err
	}
	other.findings = slices.DeleteFunc(other.findings, func(f finding.Finding) bool { return !isLoss(f.Code) })
	other.redactFindings()
	return other.findings, nil
}

var (
	asksForHistory = regexp.MustCompile(`\.Release\.(IsUpgrade|IsInstall|Revision)|\blookup\b`)
	namesStorage   = regexp.MustCompile(`PersistentVolume|volumeClaimTemplates|resource-policy|CustomResourceDefinition|kind: Namespace`)
)

// storageDependsOnHistory reports whether a template of a chart both makes or keeps storage, and can tell an upgrade from an install.
func storageDependsOnHistory(chart render.Chart) (depends bool) {
	chart.EachFile(func(name string, data []byte) {
		depends = depends || strings.Contains(name, "templates/") && namesStorage.Match(data) && asksForHistory.Match(data)
	})
	return depends
}
