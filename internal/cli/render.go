package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
)

func newRender() *cobra.Command {
	var selection fleetFlags
	var format string
	cmd := &cobra.Command{
		Use:   "render [DIR]",
		Short: "Print the objects that Flux would apply",
		Long: `Render prints every object that Flux would apply, as flux build does: with owner
labels, not normalised, and with SOPS values masked. A variable whose value is
not in Git stays as ${NAME}. What fails or is left out goes to stderr, and does
not hide the rest.`,
		Example: `  # All that one cluster gets
  keelson render --cluster production

  # The names of all Deployments, by cluster
  keelson render -o json | jq -r 'select(.object.kind == "Deployment") | .cluster + " " + .object.metadata.name'`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE: func(cmd *cobra.Command, args []string) error {
			encode := map[string]fleet.Encoder{"yaml": fleet.YAML, "json": fleet.JSONLines}[format]
			if encode == nil {
				return fmt.Errorf("unknown output format %q: use yaml or json", format)
			}
			clusters, err := selection.open(cmd, args)
			if err != nil {
				return err
			}
			findings, err := clusters.Stream(cmd.Context(), selection.progress.Around(cmd.OutOrStdout()), encode)
			selection.progress.Clear()
			if err != nil {
				return err
			}
			if err := report.Findings(cmd.ErrOrStderr(), findings); err != nil {
				return err
			}
			if finding.NewReport(findings, finding.Summary{}).Summary.Fails(finding.FailOnError) {
				return exitBlocked
			}
			return nil
		},
	}
	selection.register(cmd)
	cmd.Flags().StringVarP(&format, "output", "o", "yaml", "output format: yaml, or json with one object a line")
	return cmd
}
