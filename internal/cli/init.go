package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/starter"
)

func newInit() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project with one template and one cluster",
		Long: `Init writes a small project into DIR, or the current folder, and lists its
files. If any of them exists already, it writes none.`,
		Example: `  keelson init fleet
  keelson check fleet
  keelson generate fleet`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			names, err := starter.Write(dir)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), strings.Join(names, "\n"))
			if prefix := starter.PathPrefix(dir); prefix != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "If Flux is to read the Git repository around it, add this under spec: in kustodian.yaml\n  path_prefix: %q\n", prefix)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "Next, in that folder: keelson check, then keelson generate")
			return nil
		},
	}
}
