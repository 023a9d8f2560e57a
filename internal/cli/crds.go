package cli

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/keelson/keelson/pkg/schema/live"
)

func newCRDs() *cobra.Command {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	var overrides clientcmd.ConfigOverrides
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "crds",
		Short: "Save a live cluster's CRDs, to validate against them offline",
		Long:  "Crds prints the CustomResourceDefinitions of a cluster as a YAML stream, for --crds.\nIt needs only the right to list them, and prints nothing unless it gets them all.",
		Example: `  keelson crds --context production > crds.yaml
  keelson validate --crds crds.yaml deploy/`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides).ClientConfig()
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
	cmd.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "`path` of the kubeconfig file (default: as for kubectl)")
	cmd.Flags().StringVar(&overrides.CurrentContext, "context", "", "`name` of the kubeconfig context")
	cmd.Flags().DurationVar(&timeout, "request-timeout", time.Minute, "how long to wait for each answer")
	return cmd
}
