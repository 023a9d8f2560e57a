package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/project"
)

type generateFlags struct {
	selection projectFlags
	report    reportFlags
	paths     []string
	out, tag  string
	check     bool
}

func newGenerate() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Write the Flux objects that a project's templates and clusters give",
		Long: `Generate writes each cluster's Flux objects to generated/CLUSTER/keelson.yaml,
whose folder works as the path of flux bootstrap. It writes nothing if the
project has an error, or if a removal would delete data that should be
preserved. It never touches a file that it did not write.`,
		Example: `  # Every cluster of the project around the current folder
  keelson generate

  # In CI: fail if the committed output is out of date
  keelson generate --check

  # One cluster, following the artifact of this commit, on stdout
  keelson generate --cluster staging --tag "sha1-$(git rev-parse --short HEAD)" --out -`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE:    f.run,
	}
	f.selection.register(cmd)
	f.report.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "output `FOLDER`, or - for stdout (default: the project's spec.output_dir, else generated in DIR)")
	flags.StringVar(&f.tag, "tag", "", "OCI `TAG` for the clusters whose tag_strategy is git-sha or version (default: latest; needed once the output has another)")
	flags.StringArrayVar(&f.paths, "path", nil, "take the cluster whose output is in this `FOLDER`, relative to DIR (repeatable)")
	flags.BoolVar(&f.check, "check", false, "write nothing, and fail if the output is out of date")
	cmd.MarkFlagsMutuallyExclusive("cluster", "path")
	// Scripts give one selection to every command. The output is the same for all versions.
	for _, name := range []string{"kubernetes-version", "flux-version"} {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true
	}
	return cmd
}

func (f *generateFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case f.tag != "" && !project.ValidTag(f.tag):
		return fmt.Errorf("--tag: %q is not an OCI tag", f.tag)
	case f.check && f.out == "-":
		return errors.New("--check compares with a folder, so --out cannot be -")
	}
	if _, err := report.For(f.report.format); err != nil {
		return fmt.Errorf("%w\nTo choose the output folder, use --out", err)
	}
	stdout := cmd.OutOrStdout()
	if f.out == "-" {
		cmd.SetOut(cmd.ErrOrStderr()) // for the report
	}
	var outcome output.Outcome
	err := f.report.run(cmd, func() (finding.Report, error) {
		p, err := f.selection.load(args)
		if err != nil {
			return finding.Report{}, err
		}
		clusters := f.selection.clusters
		if cmd.Flags().Changed("path") {
			if clusters, err = p.ClustersAt(f.paths); err != nil {
				return finding.Report{}, err
			}
		}
		g := generate.New(p.Project, fleet.Inspector(p.tree, p.Project), generate.Options{Tag: f.tag})
		options := output.Options{
			ProjectDir: p.dir, Dir: f.out, Clusters: clusters, Check: f.check, FailOn: finding.Threshold(f.report.failOn),
		}
		if f.out == "-" {
			return output.Print(cmd.Context(), stdout, g, options)
		}
		outcome, err = output.Write(cmd.Context(), g, options)
		return outcome.Report, err
	})
	if outcome.Dir != "" && (err == nil || !f.check) {
		fmt.Fprintln(cmd.ErrOrStderr(), terminal.Escape(describeOutcome(outcome, err == nil)))
	}
	return err
}

func describeOutcome(o output.Outcome, succeeded bool) string {
	switch {
	case o.Removed > 0:
		return fmt.Sprintf("Wrote %s in %s, and removed %d", report.Count(o.Written, "file"), o.Dir, o.Removed)
	case o.Written > 0:
		return fmt.Sprintf("Wrote %s in %s", report.Count(o.Written, "file"), o.Dir)
	case succeeded:
		return o.Dir + " is up to date"
	default:
		return "Nothing was written"
	}
}
