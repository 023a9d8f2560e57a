package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
)

func newFetch() *cobra.Command {
	var selection fleetFlags
	var format string
	cmd := &cobra.Command{
		Use:   "fetch [DIR]",
		Short: "Download the charts, sources and remote bases that a repository names",
		Long: `Fetch fills the cache, so that check, render and plan see whole clusters with no
network. It uses your Helm, Docker and Git credentials. An exact version is
downloaded once; a branch, a version range or a tag such as latest, every time.`,
		Example: `  # All that the repository around the current folder needs
  keelson fetch

  # Into a folder that CI keeps between runs
  keelson fetch --cluster production --cache-dir ~/ci-cache/keelson`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE: func(cmd *cobra.Command, args []string) error {
			write := map[string]func(io.Writer, fleet.Fetched) error{"text": writeFetched, "json": writeFetchedJSON}[format]
			if write == nil {
				return fmt.Errorf("unknown output format %q: use text or json", format)
			}
			selection.sources.fetch = true
			reading, err := selection.read(cmd, args)
			if err != nil {
				return err
			}
			fetched, err := selection.fetch(cmd, reading)
			if err != nil {
				return err
			}
			if err := write(cmd.OutOrStdout(), fetched); err != nil {
				return err
			}
			if fetched.Summary.Fails(finding.FailOnError) {
				return exitBlocked
			}
			return nil
		},
	}
	selection.register(cmd)
	cmd.Flags().StringVarP(&format, "output", "o", "text", "output format: text or json")
	cmd.Flags().BoolVar(&selection.sources.refresh, "refresh", false, "download exact versions again too")
	cmd.Flags().Lookup("fetch").Hidden = true
	return cmd
}

func writeFetched(w io.Writer, fetched fleet.Fetched) error {
	var text strings.Builder
	for _, d := range fetched.Downloads {
		fmt.Fprintln(&text, terminal.Escape("fetched "+d.Name+": "+d.Revision))
	}
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	if err := report.Findings(w, fetched.Findings); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%d downloaded, %d errors, %d unchecked\n", len(fetched.Downloads), fetched.Summary.Errors, fetched.Summary.Unchecked)
	return err
}

func writeFetchedJSON(w io.Writer, fetched fleet.Fetched) error { return report.JSON(w, fetched) }
