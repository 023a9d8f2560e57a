// Package plan compares two revisions of a repository as Flux would apply them:
// what changes on each cluster, and what that destroys. It builds on package fleet.
//
// Deletions are followed as Flux, Helm and Kubernetes follow them. Protection is
// judged by the earlier revision, because the controllers read it from live objects.
package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/validate"
)

// The codes of a plan's own findings.
const (
	DataLoss       finding.Code = "data-loss"
	ImmutableField              = validate.ImmutableField
	PossibleLoss   finding.Code = "possible-loss"
	AcceptedLoss   finding.Code = "accepted-loss"
	UnusedAccept   finding.Code = "unused-accept"
	LeftBehind     finding.Code = "left-behind"
	Cascade        finding.Code = "cascade"
	UnknownChanges finding.Code = "unknown-changes"
	StillNeeded    finding.Code = "still-needed"
	NotDeployed    finding.Code = "not-deployed"
	UninstallRisk  finding.Code = "uninstall-on-failure"
)

// isLoss reports whether findings of a code block until they are accepted, and cannot be silenced.
func isLoss(code finding.Code) bool {
	return code == DataLoss || code == PossibleLoss || code == Cascade || code == StillNeeded
}

// Options adjust what counts as a loss.
type Options struct {
	// Accept names losses that are meant, as [CLUSTER:]Kind/[namespace/]name.
	Accept []string
	// DataKinds are further kinds that hold data, as Kind or Kind.group. Case does not count, and a plural will do.
	DataKinds []string
	// Silence takes findings out, but for losses.
	Silence []finding.Silence
	// Progress, if set, is called as each cluster is finished.
	Progress func(done, total int, cluster string)
}

// Plan is what going from one revision to another does.
type Plan struct {
	// Findings has the losses and refused updates, and what check would newly find.
	Findings []finding.Finding `json:"findings"`
	Summary  Summary           `json:"summary"`
	// Changes has the worst first. One that is equal on several clusters comes once.
	Changes []Change `json:"changes"`
}

// Summary counts what a plan covers. Objects are those of the later revision, on the clusters that were compared.
type Summary struct {
	finding.Summary
	// Changes counts objects by action, over all clusters.
	Changes map[Action]int `json:"changes"`
	// Untouched counts the clusters that were not compared, because no file of theirs differs.
	Untouched int `json:"untouched,omitempty"`
}

// Make compares two revisions. It fails only if an option is malformed, or ctx ends.
func Make(ctx context.Context, revisions *fleet.Revisions, opts Options) (*Plan, error) {
	if err := (dataloss.Rules{Kinds: opts.DataKinds}).Check(); err != nil {
		return nil, err
	}
	pairs := slices.DeleteFunc(slices.Clone(revisions.Pairs), func(p fleet.Pair) bool { return p.Untouched })
	// Validators of different minors take turns, so the clusters of one go together.
	slices.SortStableFunc(pairs, func(a, b fleet.Pair) int {
		return int(cmp.Or(a.Head, a.Base).Kubernetes - cmp.Or(b.Head, b.Base).Kubernetes)
	})
	findings := revisions.Findings()
	var changes grouping
	var tally fleet.Tally
	done := 0
	err := parallel.Ordered(ctx, len(pairs), func(ctx context.Context, i int) func() error {
		c, err := compare(ctx, revisions, pairs[i], opts)
		return func() error {
			if err != nil {
				return err
			}
			if done++; opts.Progress != nil {
				opts.Progress(done, len(pairs), pairs[i].Name)
			}
			findings = append(findings, c.findings...)
			changes.add(pairs[i].Name, c.changes)
			tally.Add(c.head.Rendered)
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	summary := tally.Summary()
	summary.Clusters = len(revisions.Pairs)
	silence := slices.DeleteFunc(slices.Clone(opts.Silence), func(rule finding.Silence) bool { return isLoss(rule.Code) || rule.Code == AcceptedLoss })
	report := finding.NewReport(accept(findings, opts.Accept, revisions), summary).Without(silence)
	plan := &Plan{Findings: worstFirst(report.Findings), Changes: changes.sorted(), Summary: Summary{
		Summary: report.Summary, Changes: map[Action]int{}, Untouched: len(revisions.Pairs) - len(pairs),
	}}
	for _, change := range plan.Changes {
		plan.Summary.Changes[change.Action] += len(change.Clusters)
	}
	return plan, nil
}

// Has reports whether any finding has one of the codes.
func (p *Plan) Has(codes ...finding.Code) bool {
	return slices.ContainsFunc(p.Findings, func(f finding.Finding) bool { return slices.Contains(codes, f.Code) })
}

// Fails reports whether the plan reaches a threshold. A loss that is accepted reaches none.
func (p *Plan) Fails(threshold finding.Threshold) bool {
	summary := p.Summary.Summary
	for _, f := range p.Findings {
		if f.Code == AcceptedLoss {
			summary.Warnings--
		}
	}
	return summary.Fails(threshold)
}

// worstFirst puts a plan's own findings before the others of their severity.
func worstFirst(findings []finding.Finding) []finding.Finding {
	rank := func(f finding.Finding) int {
		switch {
		case f.Code == DataLoss:
			return 0
		case f.Code == PossibleLoss, f.Code == Cascade:
			return 1
		case f.Code == ImmutableField:
			return 2
		case f.Severity == finding.Error:
			return 3
		case f.Code == AcceptedLoss:
			return 4
		}
		return 5
	}
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return rank(a) - rank(b) })
	return findings
}
