package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/dropin"
)

func newDropIn(tool string, run func(context.Context, dropin.Process) int) *cobra.Command {
	return &cobra.Command{
		Use:                tool,
		Short:              "Validate with the flags, output and exit codes of " + tool,
		Example:            "  keelson " + tool + " --strict deploy/web.yaml\n  keelson " + tool + " --help",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := cmd.CommandPath()
			if len(impliedCommand(os.Args[0])) > 0 {
				name = os.Args[0]
			}
			code := run(cmd.Context(), dropin.Process{Name: name, Args: args, Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()})
			if code == 0 || cmd.Context().Err() != nil {
				return cmd.Context().Err()
			}
			return exitCode(code)
		},
	}
}
