package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/source"
)

// sourceFlags say where charts and other files from outside the repository come from.
type sourceFlags struct {
	helm, fetch, refresh bool
	folders              []string
	cache                string
	timeout              time.Duration
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.helm, "helm", true, "render the chart of each HelmRelease")
	flags.BoolVar(&f.fetch, "fetch", false, "first download the charts, sources and remote bases that the cache lacks")
	flags.DurationVar(&f.timeout, "fetch-timeout", fetch.DefaultTimeout, "time limit for each attempt at a download")
	flags.StringArrayVar(&f.folders, "source", nil, "`SOURCE=FOLDER` to read in place of a source, given as [KIND/[NAMESPACE/]]NAME or by its URL (repeatable)")
	flags.StringVar(&f.cache, "cache-dir", "", "`FOLDER` for downloads and rendered charts, or off (default: $KEELSON_CACHE, else keelson in the user's cache folder)")
}

func (f *sourceFlags) options() (expand.Options, error) {
	opts := expand.Options{SkipCharts: !f.helm, Cache: &fetch.Cache{Dir: cmp.Or(f.cache, fetch.DefaultDir()), Timeout: f.timeout}}
	if opts.Cache.Dir == "off" {
		opts.Cache.Dir = ""
	}
	switch {
	case f.timeout <= 0:
		return opts, errors.New("--fetch-timeout must be more than zero")
	case f.refresh:
		opts.Cache.Renew = fetch.RenewAll
	case f.fetch:
		opts.Cache.Renew = fetch.RenewMoving
	}
	for _, text := range f.folders {
		folder, err := expand.OpenFolder(text)
		if err != nil {
			return opts, fmt.Errorf("--source: %w", err)
		}
		opts.Folders = append(opts.Folders, folder)
	}
	return opts, nil
}

// fetch obeys --fetch for one tree. Call it before a fleet is opened with the same options.
func (f *fleetFlags) fetch(cmd *cobra.Command, tree *source.Tree, opts fleet.Options) (fleet.Fetched, error) {
	if !f.sources.fetch {
		return fleet.Fetched{}, nil
	}
	defer f.progress.Clear()
	return fleet.Fetch(cmd.Context(), tree, opts, func(done, total int, name string) {
		f.progress.Printf("%d of %d downloads, last %s", done, total, name)
	})
}
