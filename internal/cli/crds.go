package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/pkg/schema/live"
)

func newCRDs() *cobra.Command {
	var kubeconfig, context string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "crds",
		Short: "Save a live cluster's CRDs, to validate against them offline",
		Long:  "Crds prints the CustomResourceDefinitions of a cluster as a YAML stream, for --crds.\nIt needs only the right to list them, and prints nothing unless it gets them all.",
		Example: `  keelson crds --context production > crds.yaml
  keelson validate --crds crds.yaml deploy/`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := clientConfig(kubeconfigLoader(kubeconfig, context))
			if err != nil {
				return err
			}
			config.Timeout = timeout
			stream, err := live.CRDs(cmd.Context(), config)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(stream)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "`path` of the kubeconfig file (default: as for kubectl)")
	cmd.Flags().StringVar(&context, "context", "", "`name` of the kubeconfig context")
	cmd.Flags().DurationVar(&timeout, "request-timeout", time.Minute, "how long to wait for each answer")
	return cmd
}
