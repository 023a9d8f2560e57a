package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/plan"
	"github.com/keelson/keelson/pkg/source"
)

type planFlags struct {
	fleetFlags
	plan.Options
	base, head, format, failOn string
	exitCode                   bool
}

func newPlan() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan [DIR] --base REV",
		Short: "Show what a change does to each cluster, and what it would destroy",
		Long: `Plan renders two revisions and compares them object by object. It follows each
deletion as Flux, Helm and Kubernetes would, and fails if data would be lost or
the API server would refuse an update. Like a pull request, it starts from where
the base and the head parted.

Data that may be lost with something that cannot be rendered, such as a chart that
is not fetched, is a warning. Pass --fetch to know, or --fail-on warning to block it.`,
		Example: `  # The working tree against the main branch
  keelson plan --base main

  # The last commit, as a pull-request comment
  keelson plan --base HEAD~1 --head HEAD -o markdown

  # A claim is meant to go
  keelson plan --base main --accept-loss PersistentVolumeClaim/shop/cache`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE:    f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.base, "base", "", "the `REVISION` that is deployed, such as main")
	flags.StringVar(&f.head, "head", "", "the `REVISION` with the change (default: the working tree)")
	registerLosses(cmd, &f.Options)
	flags.BoolVar(&f.exitCode, "exit-code", false, "exit with 1 on any change")
	flags.StringVarP(&f.format, "output", "o", "text", "output format: "+report.PlanFormats())
	registerFailOn(cmd, &f.failOn)
	return cmd
}

func registerLosses(cmd *cobra.Command, opts *plan.Options) {
	cmd.Flags().StringArrayVar(&opts.Accept, "accept-loss", nil, "a loss that is meant, as `[CLUSTER:]Kind/namespace/name` (repeatable)")
	cmd.Flags().StringArrayVar(&opts.DataKinds, "data-kind", nil, "a further `KIND`, or KIND.GROUP, whose deletion loses data (repeatable)")
}

func (f *planFlags) run(cmd *cobra.Command, args []string) error {
	write, err := report.ForPlan(f.format)
	if err != nil {
		return err
	}
	threshold, err := finding.ParseThreshold(f.failOn)
	if err != nil {
		return err
	}
	result, err := f.plan(cmd, args)
	if err != nil {
		return err
	}
	if err := write(cmd.OutOrStdout(), result); err != nil {
		return err
	}
	if result.Fails(threshold) || f.exitCode && len(result.Changes) > 0 {
		return exitBlocked
	}
	return nil
}

func (f *planFlags) plan(cmd *cobra.Command, args []string) (*plan.Plan, error) {
	ctx := cmd.Context()
	if f.base == "" {
		return nil, errors.New("name the revision that is deployed, such as --base main")
	}
	if strings.Contains(f.base, "..") {
		return nil, errors.New("--base takes one revision and no range: write --base A --head B")
	}
	head, opts, err := f.read(cmd, args)
	if err != nil {
		return nil, err
	}
	dir, err := repositoryDir(args)
	if err != nil {
		return nil, err
	}
	git, err := source.OpenGit(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer git.Close()
	base, err := git.Base(ctx, f.base, cmp.Or(f.head, "HEAD"))
	if err == nil && f.head != "" {
		head, err = git.Tree(ctx, f.head)
	}
	if err != nil {
		return nil, err
	}
	everything := opts
	everything.Clusters = nil // a selected cluster may be in only one of the two
	for _, tree := range []*source.Tree{base, head} {
		if _, err := f.fetch(cmd, tree, everything); err != nil && !errors.Is(err, fleet.ErrNoClusters) {
			return nil, err
		}
	}
	revisions, err := fleet.OpenRevisions(base, head, opts)
	if err != nil {
		return nil, err
	}
	defer f.progress.Clear()
	f.Progress, f.Silence = opts.Progress, silenced(cmd)
	return plan.Make(ctx, revisions, f.Options)
}
