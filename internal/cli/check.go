package cli

import (
	"github.com/spf13/cobra"

	"github.com/keelson/keelson/pkg/finding"
)

func newCheck() *cobra.Command {
	var selection fleetFlags
	var output reportFlags
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Check that a repository will work on every cluster",
		Long: `Check renders what Flux would apply to each cluster, validates every object as
the API server would, and checks the objects against each other. It needs no
cluster and no network. What cannot be known offline is listed as unchecked.`,
		Example: `  # Every cluster of the repository around the current folder
  keelson check

  # One cluster, as Kubernetes 1.34 would see it, for a program to read
  keelson check --cluster production --kubernetes-version 1.34 -o json

  # With a variable that Terraform puts in the cluster
  keelson check --var cluster_name=eu-1 --fail-on unchecked`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE: func(cmd *cobra.Command, args []string) error {
			reading, err := selection.read(cmd, args)
			if err != nil {
				return err
			}
			output.failOn = string(reading.FailOn)
			return output.run(cmd, func() (finding.Report, error) {
				clusters, err := selection.openReading(cmd, reading)
				if err != nil {
					return finding.Report{}, err
				}
				defer selection.progress.Clear()
				return reading.Check(cmd.Context(), clusters)
			})
		},
	}
	selection.register(cmd)
	output.register(cmd)
	return cmd
}
