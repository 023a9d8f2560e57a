package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
)

func newRender() *cobra.Command {
	var selection fleetFlags
	var format string
	var only fleet.Selection
	var listImages bool
	cmd := &cobra.Command{
		Use:   "render [DIR]",
		Short: "Print the objects that Flux would apply",
		Long: `Render prints every object that Flux would apply, as flux build does: with owner
labels, not normalised, and with SOPS values masked. A variable whose value is
not in Git stays as ${NAME}. What fails or is left out goes to stderr, and does
not hide the rest.`,
		Example: `  # All that one cluster gets
  keelson render --cluster production

  # The Deployments of one chart, and every image in use
  keelson render --release shop/web --kind Deployment
  keelson render --images

  # The names of all Deployments, by cluster
  keelson render -o json | jq -r 'select(.object.kind == "Deployment") | .cluster + " " + .object.metadata.name'`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE: func(cmd *cobra.Command, args []string) error {
			encode := map[string]fleet.Encoder{"yaml": fleet.YAML(), "json": fleet.JSONLines}[format]
			if encode == nil {
				return fmt.Errorf("unknown output format %q: use yaml or json", format)
			}
			clusters, err := selection.open(cmd, args)
			if err != nil {
				return err
			}
			var images fleet.ImageList
			if listImages {
				encode = images.Add
			}
			findings, err := clusters.Stream(cmd.Context(), selection.progress.Around(cmd.OutOrStdout()), only.Encode(encode))
			selection.progress.Clear()
			if err == nil {
				err = images.Write(cmd.OutOrStdout(), format == "json")
			}
			if err != nil {
				return err
			}
			result := finding.NewReport(findings, finding.Summary{}).Without(silenced(cmd))
			if err := report.Findings(cmd.ErrOrStderr(), result.Findings); err != nil {
				return err
			}
			if result.Summary.Fails(finding.FailOnError) {
				return exitBlocked
			}
			if only.MatchedNothing() && selection.shard == "" { // another shard may have the matches
				return errors.New("no rendered object matches the filters")
			}
			return nil
		},
	}
	selection.register(cmd)
	cmd.Flags().StringVarP(&format, "output", "o", "yaml", "output format: yaml, or json with one object a line")
	flags := cmd.Flags()
	flags.StringSliceVar(&only.Kustomizations, "kustomization", nil, "print only what this `[NAMESPACE/]NAME` applies, with its charts (repeatable)")
	flags.StringSliceVar(&only.Releases, "release", nil, "print only the objects of the HelmRelease `[NAMESPACE/]NAME` (repeatable)")
	flags.StringSliceVar(&only.Kinds, "kind", nil, "print only objects of this `KIND` (repeatable)")
	flags.StringSliceVarP(&only.Namespaces, "namespace", "n", nil, "print only objects in this `NAMESPACE` (repeatable)")
	flags.BoolVar(&listImages, "images", false, "print the container images in use, one a line, in place of the objects")
	return cmd
}
