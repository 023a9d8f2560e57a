package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/pkg/checkout"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/fleet"
)

// sourceFlags say where charts and other files from outside the repository come from.
type sourceFlags struct {
	fetch, refresh bool
	cache          string
	timeout        time.Duration
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Bool("helm", true, "render the chart of each HelmRelease")
	flags.BoolVar(&f.fetch, "fetch", false, "first download the charts, sources and remote bases that the cache lacks")
	flags.DurationVar(&f.timeout, "fetch-timeout", fetch.DefaultTimeout, "time limit for each attempt at a download")
	flags.StringArray("source", nil, "`SOURCE=FOLDER` to read in place of a source, given as [KIND/[NAMESPACE/]]NAME or by its URL (repeatable)")
	flags.StringVar(&f.cache, "cache-dir", "", "`FOLDER` for downloads and rendered charts, or off (default: $KEELSON_CACHE, else keelson in the user's cache folder)")
}

func (f *sourceFlags) openCache() (*fetch.Cache, error) {
	cache := &fetch.Cache{Dir: cmp.Or(f.cache, fetch.DefaultDir()), Timeout: f.timeout}
	if cache.Dir == "off" {
		cache.Dir = ""
	}
	switch {
	case f.timeout <= 0:
		return nil, errors.New("--fetch-timeout must be more than zero")
	case f.refresh:
		cache.Renew = fetch.RenewAll
	case f.fetch:
		cache.Renew = fetch.RenewMoving
	}
	return cache, nil
}

// fetch obeys --fetch for one tree. Call it before a fleet is opened with the same options.
func (f *fleetFlags) fetch(cmd *cobra.Command, reading *checkout.Reading) (fleet.Fetched, error) {
	if !f.sources.fetch {
		return fleet.Fetched{}, nil
	}
	defer f.progress.Clear()
	return fleet.Fetch(cmd.Context(), reading.Tree, reading.Options, f.showDownloads)
}

func (f *fleetFlags) showDownloads(done, total int, name string) {
	f.progress.Printf("%d of %d downloads, last %s", done, total, name)
}
