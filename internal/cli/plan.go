package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/checkout"
)

type planFlags struct {
	fleetFlags
	change   checkout.Change
	format   string
	exitCode bool
}

func newPlan() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan [DIR] --base REV",
		Short: "Show what a change does to each cluster, and what it would destroy",
		Long: `Plan renders two revisions and compares them object by object. It follows each
deletion as Flux, Helm and Kubernetes would, and fails if data would be lost or
the API server would refuse an update. Like a pull request, it starts from where
the base and the head parted. Each revision is read with its own settings, and each
cluster at the branch, tag or commit that it follows.

It also fails if data may be lost, as when a release changes whose chart is not
fetched. Pass --fetch to know, or name the object with --accept-loss.`,
		Example: `  # The working tree against the main branch
  keelson plan --base main

  # The last commit, as a pull-request comment
  keelson plan --base HEAD~1 --head HEAD -o markdown

  # A rollback of the last commit
  keelson plan --base main --head main~1

  # A claim is meant to go
  keelson plan --base main --accept-loss PersistentVolumeClaim/shop/cache`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE:    f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.change.Base, "base", "", "the `REVISION` that is deployed, such as main")
	flags.StringVar(&f.change.Head, "head", "", "the `REVISION` with the change (default: the working tree)")
	registerLosses(cmd)
	flags.BoolVar(&f.exitCode, "exit-code", false, "exit with 1 on any change")
	flags.StringVarP(&f.format, "output", "o", "text", "output format: "+report.PlanFormats())
	registerFailOn(cmd, new(string))
	return cmd
}

func registerLosses(cmd *cobra.Command) {
	cmd.Flags().StringArray("accept-loss", nil, "a loss that is meant, as `[CLUSTER:]Kind/namespace/name` (repeatable)")
	cmd.Flags().StringArray("data-kind", nil, "a further `KIND`, or KIND.GROUP, whose deletion loses data (repeatable)")
}

func (f *planFlags) run(cmd *cobra.Command, args []string) error {
	write, err := report.ForPlan(f.format)
	if err != nil {
		return err
	}
	result, err := f.plan(cmd, args)
	if err != nil {
		return err
	}
	dir, err := repositoryDir(args)
	if err != nil {
		return err
	}
	result.Findings = report.InCheckout(f.format, dir, result.Findings)
	if err := write(cmd.OutOrStdout(), result.Plan); err != nil {
		return err
	}
	if result.Fails(result.FailOn) || f.exitCode && len(result.Changes) > 0 {
		return exitBlocked
	}
	return nil
}

func (f *planFlags) plan(cmd *cobra.Command, args []string) (*checkout.Planned, error) {
	if f.change.Base == "" {
		return nil, errors.New("name the revision that is deployed, such as --base main")
	}
	if strings.Contains(f.change.Base, "..") {
		return nil, errors.New("--base takes one revision and no range: write --base A --head B")
	}
	repository, err := f.named(cmd, args)
	if err != nil {
		return nil, err
	}
	if f.sources.fetch {
		f.change.Fetch = f.showDownloads
	}
	defer f.progress.Clear()
	return repository.Plan(cmd.Context(), f.change)
}
