package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/krm"
	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
)

func newFn() *cobra.Command {
	return &cobra.Command{
		Use:   "fn",
		Short: "Validate as a KRM function, under kpt or kustomize",
		Long: `Fn reads a ResourceList on standard input, and writes it back with results.
Items pass through unchanged. Findings also go to standard error, and an error exits with 1.

The functionConfig is a ConfigMap with these keys:

` + krm.Keys,
		Example: `  kpt fn eval --exec 'keelson fn' -- strict=true kubernetes_version=1.34
  keelson fn < resource-list.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 || terminal.Is(cmd.InOrStdin()) {
				return errors.New("pipe a ResourceList in; for files of manifests, use keelson validate\nRun 'keelson fn --help' for usage")
			}
			findings, err := krm.Run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
			if err == nil {
				// kustomize shows only this, and not the results.
				err = report.Findings(cmd.ErrOrStderr(), findings)
			}
			if err == nil && finding.NewReport(findings, finding.Summary{}).Summary.Fails(finding.FailOnError) {
				return exitBlocked
			}
			return err
		},
	}
}
