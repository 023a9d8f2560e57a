package cli

import (
	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/diagram"
	"github.com/keelson/keelson/internal/report"
)

func newGraph() *cobra.Command {
	var selection projectFlags
	var format string
	cmd := &cobra.Command{
		Use:   "graph [DIR]",
		Short: "Draw the order in which a project's kustomizations are deployed",
		Long: `Graph draws each cluster's kustomizations and what they wait for. Errors in the
project go to stderr, and what can be drawn still is.`,
		Example: `  # A tree for every cluster
  keelson graph

  # For a Markdown page
  keelson graph --cluster production -o mermaid

  # As a picture
  keelson graph --cluster production -o dot | dot -Tsvg > production.svg`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			draw, err := diagram.For(format)
			if err != nil {
				return err
			}
			p, err := selection.load(args)
			if err != nil {
				return err
			}
			clusters, err := p.Select(selection.clusters)
			if err != nil {
				return err
			}
			graphs, faults := diagram.Of(p.Project, clusters)
			if err := draw(cmd.OutOrStdout(), graphs); err != nil || len(faults) == 0 {
				return err
			}
			if err := report.Findings(cmd.ErrOrStderr(), faults); err != nil {
				return err
			}
			return exitBlocked
		},
	}
	selection.register(cmd)
	cmd.Flags().StringVarP(&format, "output", "o", "tree", "output format: "+diagram.Formats)
	return cmd
}
