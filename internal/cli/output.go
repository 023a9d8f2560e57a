package cli

import (
	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
)

// reportFlags are the flags of every command that prints a report.
type reportFlags struct {
	format, failOn string
	// takesFiles is set for a command whose arguments are files, and not the folder that findings are relative to.
	takesFiles bool
}

func (f *reportFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.format, "output", "o", "text", "output format: "+report.Formats())
	registerFailOn(cmd, &f.failOn)
}

func registerFailOn(cmd *cobra.Command, level *string) {
	cmd.Flags().StringVar(level, "fail-on", "error", "mildest result that exits with 1: error, warning or unchecked")
}

// run checks the flags before any work, then prints the report and picks the exit code.
func (f *reportFlags) run(cmd *cobra.Command, work func() (finding.Report, error)) error {
	write, err := report.For(f.format)
	if err != nil {
		return err
	}
	threshold, err := finding.ParseThreshold(f.failOn)
	if err != nil {
		return err
	}
	result, err := work()
	if err != nil {
		return err
	}
	result = result.Without(silenced(cmd))
	dir := "."
	if !f.takesFiles {
		if dir, err = repositoryDir(cmd.Flags().Args()); err != nil {
			return err
		}
	}
	result.Findings = report.InCheckout(f.format, dir, result.Findings)
	if err := write(cmd.OutOrStdout(), result); err != nil {
		return err
	}
	if result.Summary.Fails(threshold) {
		return exitBlocked
	}
	return nil
}
