package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// maxFetchRounds ends a chain of sources that each name a new one.
const maxFetchRounds = 20

// Fetched is what a fetch got, and a report of what the clusters still lack.
type Fetched struct {
	Downloads []fetch.Download `json:"downloads"`
	finding.Report
}

// Fetch downloads what the clusters of a tree need into the cache of opts.Expand. What
// it gets may name more, so it renders and downloads in turn until nothing is
// lacking. A download that fails becomes a finding of whatever needs it.
//
// A fleet remembers what it lacked, so [Open] one afterwards, with the same cache.
func Fetch(ctx context.Context, tree *source.Tree, opts Options, progress func(done, total int, name string)) (Fetched, error) {
	cache, downloads := opts.Expand.Cache, []fetch.Download{}
	if cache == nil || cache.Dir == "" {
		return Fetched{}, errors.New("fetching needs a cache folder: give one with --cache-dir")
	}
	for round := 1; ; round++ {
		f, err := Open(tree, opts)
		if err != nil {
			return Fetched{}, err
		}
		lacking, redact, err := f.findLacking(ctx)
		if err != nil {
			return Fetched{}, err
		}
		tried, err := cache.Fill(ctx, func(d fetch.Download, done, total int) {
			if d.Name = redact(d.Name); d.Revision != "" {
				downloads = append(downloads, d)
			}
			progress(done, total, d.Name)
		})
		if err != nil || tried == 0 || round == maxFetchRounds {
			slices.SortFunc(downloads, func(a, b fetch.Download) int { return strings.Compare(a.Name, b.Name) })
			return Fetched{downloads, finding.NewReport(lacking, finding.Summary{Clusters: len(f.Clusters)})}, err
		}
	}
}

// findLacking renders all clusters, which makes the cache note what it lacks. It returns the
// findings that bear on fetching, and a function that hides the clusters' secrets.
func (f *Fleet) findLacking(ctx context.Context) (findings []finding.Finding, redact func(string) string, err error) {
	findings = onlyErrors(f.Findings)
	var redactors []func(string) string
	err = f.Each(ctx, func(r *Rendered) func() error {
		found := onlyErrors(r.Start.Before)
		for _, owner := range r.Owners {
			for _, one := range owner.Findings {
				// A Kustomization that fails hides whatever it names.
				if isLack(one.Code) || one.Severity == finding.Error && owner.State == render.Failed && owner.Ref.Kind != "HelmRelease" {
					found = append(found, one)
				}
			}
		}
		found, redactor := r.Attribute(found), mask.For(r.Cluster).Sources()
		return func() error {
			findings, redactors = append(findings, found...), append(redactors, redactor)
			return nil
		}
	})
	return findings, func(text string) string {
		for _, redactor := range redactors {
			text = redactor(text)
		}
		return text
	}, err
}

func isLack(code finding.Code) bool {
	return slices.Contains([]finding.Code{render.FetchFailed, render.OtherSource, render.MissingSource, render.RemoteBase, expand.ChartNotFetched}, code)
}

func onlyErrors(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Severity != finding.Error })
}
