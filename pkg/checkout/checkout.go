// Package checkout reads a repository on disk as the command line does: with the
// flags of its settings file, and with its Git history. It builds on packages settings, fleet and plan.
package checkout

import (
	"context"
	"maps"
	"slices"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/settings"
	"github.com/keelson/keelson/pkg/source"
)

// Checkout is a repository's folder, and how to read it. Once set up, it is safe for concurrent use.
type Checkout struct {
	Dir string
	// Flags replace the settings of the same names. Their values are written as on
	// the command line, so a path starts from the current folder.
	Flags map[string][]string
	// Options gives what no setting does: the clusters to take, the shard, the cache and the progress.
	Options fleet.Options

	// crds holds the definitions in a path, by its content if it is in the repository and else by its name.
	crds memo.Map[manifest.Digest, loadedCRDs]
}

type loadedCRDs struct {
	crds []*schema.CRD
	err  error
}

// Reading is one revision, with the options that its settings and the flags give.
type Reading struct {
	fleet.Side
	Settings settings.Settings
	// FailOn is the mildest result that fails a run.
	FailOn finding.Threshold

	// flags has the values that count, by name.
	flags map[string][]value
}

// ReadDir is [Checkout.Read] for the folder as it is now.
func (c *Checkout) ReadDir() (*Reading, error) {
	tree, err := source.Dir(c.Dir)
	if err != nil {
		return nil, err
	}
	return c.Read(tree)
}

// Read reads the settings of a tree, which is the checkout's folder or a revision of it.
func (c *Checkout) Read(tree *source.Tree) (*Reading, error) {
	r, err := c.settingsOf(tree.AsCommitted(nil), nil)
	if err != nil {
		return nil, err
	}
	r.Options, err = c.options(r.flags, r.Tree)
	return r, err
}

// FlagOptions gives the options of the flags alone, for a caller that reads revisions itself.
func (c *Checkout) FlagOptions() (fleet.Options, error) { return c.options(c.given(nil)) }

// settingsOf gives a reading without options. A path of the settings that the tree lacks may be in elsewhere.
func (c *Checkout) settingsOf(tree, elsewhere *source.Tree) (*Reading, error) {
	s, err := settings.LoadWith(tree, elsewhere)
	if err != nil {
		return nil, err
	}
	r := &Reading{Side: fleet.Side{Tree: tree}, Settings: s, FailOn: finding.FailOnError, flags: c.given(s.Flags)}
	for _, v := range r.flags["fail-on"] {
		if r.FailOn, err = finding.ParseThreshold(v.Value); err != nil {
			return nil, v.explain(err)
		}
	}
	return r, nil
}

// given puts the checkout's flags over those of a settings file.
func (c *Checkout) given(written []settings.Flag) map[string][]value {
	flags := map[string][]value{}
	for _, flag := range written {
		if _, replaced := c.Flags[flag.Name]; !replaced {
			flags[flag.Name] = append(flags[flag.Name], c.fromSettings(flag))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Flags)) {
		for _, text := range c.Flags[name] {
			flags[name] = append(flags[name], c.fromCommandLine(name, text))
		}
	}
	return flags
}

// Check is [fleet.Fleet.Check] for a fleet of this reading. It also warns of
// settings and flags that have no effect. It silences nothing.
func (r *Reading) Check(ctx context.Context, clusters *fleet.Fleet) (finding.Report, error) {
	report, err := clusters.Check(ctx)
	if err != nil {
		return report, err
	}
	findings := r.Settings.Faults()
	if r.isWhole() {
		findings = slices.Concat(findings, r.Settings.Stale(report, r.Tree), r.unmatched(clusters))
	}
	more := finding.NewReport(findings, report.Summary)
	report.Findings, report.Summary = finding.Merge(append(report.Findings, more.Findings...)), more.Summary
	return report, nil
}

// isWhole reports whether all is rendered that the settings could be meant for.
func (r *Reading) isWhole() bool {
	narrowed := slices.ContainsFunc(r.flags["path"], func(v value) bool { return v.Position.File == "" })
	return len(r.Options.Clusters) == 0 && r.Options.Shard == (fleet.Shard{}) && !narrowed
}

// unmatched warns of each folder that has stood in for nothing in any of the fleets.
func (r *Reading) unmatched(fleets ...*fleet.Fleet) []finding.Finding {
	var findings []finding.Finding
	for _, folder := range r.Options.Expand.Folders {
		// Without charts, nothing asks for a chart's repository.
		if r.Options.Expand.SkipCharts || slices.ContainsFunc(fleets, func(f *fleet.Fleet) bool { return f.Matched(folder) }) {
			continue
		}
		for _, v := range r.flags["source"] {
			if v.source() == folder.Source {
				findings = append(findings, finding.Finding{
					Severity: finding.Warning, Code: settings.UnusedSetting, Position: v.Position,
					Message: "nothing uses a source " + v.shownSource() + ", so the folder that is given for it is not read",
					Hint:    "name a source other than this repository, as [KIND/[NAMESPACE/]]NAME or by its URL",
				})
			}
		}
	}
	return findings
}
