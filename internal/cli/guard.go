package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // sync windows name time zones, and a container may have none

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/settings"
)

type guardFlags struct {
	edit             evidence.Edit
	before, after    string
	objects, sources []string
	dataKinds        []string
	now              string
	repo, save       string
	selection        fleetFlags
	format           string
	yes, dryRun      bool

	kube *genericclioptions.ConfigFlags
	// connection has all of kubectl's connection flags, of which the command shows the usual ones.
	connection *pflag.FlagSet
	// repository has all of a repository's flags, which its settings may set, and of which the command shows some.
	repository *pflag.FlagSet
}

func newGuard() *cobra.Command {
	var f guardFlags
	cmd := &cobra.Command{
		Use: `guard -- kubectl ARGS...
  keelson guard TYPE/NAME (--set PATH=VALUE | --field PATH | --delete)...
  keelson guard [--before FILE] [--after FILE] --objects FILE...`,
		Short: "Say whether a live change will be undone, and where to make it last",
		Long: `Guard says what Flux, Argo CD or Helm will do about a write to a live object:
whether it stays, is undone, breaks its owner or destroys data; when; and what
would last.

With kubectl's arguments it judges each write before it is made. One that needs
acknowledgment is put to you on a terminal, and otherwise refused unless --yes
is given. With TYPE/NAME it only asks. With --objects it reads saved objects and
needs no cluster. It exits with 1 if a verdict needs acknowledgment and has none.`,
		Example: `  # Scale, but ask first if Flux or Argo CD would scale it back
  keelson guard -- kubectl -n shop scale deployment/web --replicas=5

  # Only report, and name the line in the repository to change instead
  keelson guard --dry-run --repo . -- kubectl -n shop set image deployment/web app=web:2.0

  # Ask about a field, or a delete
  keelson guard deployment/web -n shop --set 'spec.template.spec.containers[name=app].image=web:2.0'
  keelson guard pvc/data -n shop --delete -o json

  # From files, with no cluster
  keelson guard --before live.yaml --after edited.yaml --objects kustomization.yaml --source web.yaml`,
		DisableFlagsInUseLine: true,
		PreRunE:               silenceKustomize,
		RunE:                  f.run,
	}
	f.register(cmd)
	return cmd
}

func (f *guardFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.format, "output", "o", "text", "output format: text, json")
	flags.BoolVarP(&f.yes, "yes", "y", false, "make kubectl's writes even if they need acknowledgment")
	flags.BoolVar(&f.dryRun, "dry-run", false, "judge kubectl's writes, and make none")
	flags.StringArrayVar(&f.edit.Set, "set", nil, "judge setting a field, as `PATH=VALUE`; null removes it (repeatable)")
	flags.StringArrayVar(&f.edit.Fields, "field", nil, "judge any new value of the field at `PATH` (repeatable)")
	flags.BoolVar(&f.edit.Delete, "delete", false, "judge deleting the object")
	flags.BoolVar(&f.edit.Orphan, "orphan", false, "the delete leaves dependents behind, as with --cascade=orphan")
	flags.StringVar(&f.edit.Manager, "field-manager", "", "the writer's field manager (default: read from --after, else kubectl's)")
	flags.StringVar(&f.edit.Subresource, "subresource", "", "the subresource that is written, such as status or scale")
	flags.StringVar(&f.before, "before", "", "`FILE` with the object before the write; none for a create")
	flags.StringVar(&f.after, "after", "", "`FILE` with the object after the write; none for a delete")
	flags.StringArrayVar(&f.objects, "objects", nil, "`FILE` or folder with owners, sources, CRDs and argocd-cm (repeatable)")
	flags.StringArrayVar(&f.sources, "source", nil, "`FILE` or folder with what the owner's source declares (repeatable)")
	flags.StringVar(&f.now, "now", "", "`TIME` of the write, such as 2026-01-02T15:04:05Z (default: now)")
	flags.StringVar(&f.repo, "repo", "", "Git checkout in `DIR` to render at the revision that the owner applies")
	flags.StringVar(&f.save, "save", "", "save the evidence in a new `DIR`, without Secret values, to judge again offline")
	// Only some of a repository's flags matter here, and its --source means something else.
	var all cobra.Command
	f.selection.register(&all)
	f.repository = all.Flags()
	f.repository.StringArrayVar(&f.dataKinds, "data-kind", nil, "a further `KIND`, or KIND.GROUP, whose deletion loses data (repeatable)")
	for _, name := range []string{"cluster", "path", "dialect", "var", "var-file", "data-kind"} {
		flags.AddFlag(f.repository.Lookup(name))
	}
	cmd.MarkFlagsMutuallyExclusive("repo", "source")
	cmd.MarkFlagsMutuallyExclusive("yes", "dry-run")

	f.kube, f.connection = genericclioptions.NewConfigFlags(true), pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	f.kube.AddFlags(f.connection)
	for _, name := range []string{"kubeconfig", "context", "namespace", "user", "as", "as-group", "request-timeout"} {
		flags.AddFlag(f.connection.Lookup(name))
	}
}

func (f *guardFlags) run(cmd *cobra.Command, args []string) error {
	if f.format != "text" && f.format != "json" {
		return fmt.Errorf("unknown output format %q: use text or json", f.format)
	}
	if err := (dataloss.Rules{Kinds: f.dataKinds}).Check(); err != nil {
		return fmt.Errorf("--data-kind: %w", err)
	}
	refuse := func(form string, names ...string) error {
		if i := slices.IndexFunc(names, cmd.Flags().Changed); i >= 0 {
			return fmt.Errorf("--%s does not go with %s", names[i], form)
		}
		return nil
	}
	var form func(*cobra.Command, []string) error
	var err error
	switch dash := cmd.ArgsLenAtDash(); {
	case dash == 0 && len(args) > 0:
		form, err = f.kubectl, refuse("a kubectl command", "set", "field", "delete", "orphan", "field-manager", "subresource", "before", "after", "objects")
	case dash < 0 && len(args) == 1 && strings.Contains(args[0], "/"):
		form, err = f.live, refuse("TYPE/NAME", "before", "after", "objects", "yes")
	case len(args) == 0 && f.before+f.after != "":
		form, err = f.offline, refuse("saved objects", "set", "delete", "save", "yes")
	default:
		err = errors.New("give a kubectl command after --, or TYPE/NAME, or --before and --after")
	}
	if err != nil {
		return fmt.Errorf("%w\nRun 'keelson guard --help' for usage", err)
	}
	return form(cmd, args)
}

func (f *guardFlags) offline(cmd *cobra.Command, _ []string) (err error) {
	if len(f.objects) == 0 {
		return errors.New("--objects is needed: it stands for the cluster, and holds the object's owner")
	}
	change := guard.Change{Manager: f.edit.Manager, Subresource: f.edit.Subresource, Orphan: f.edit.Orphan}
	if change.Described, err = f.edit.Described(); err != nil {
		return err
	}
	if change.Before, change.After, err = evidence.LoadWrite(f.before, f.after); err != nil {
		return err
	}
	if change.After == nil && len(change.Described) > 0 {
		change.After = change.Before
	}
	objects, err := evidence.Load(f.objects...)
	if err != nil {
		return err
	}
	gatherer, done, err := f.gatherer(cmd, objects)
	if err != nil {
		return err
	}
	defer done()
	gatherer.Search = true
	return f.print(cmd, guard.Judge(change, gatherer.Gather(cmd.Context(), change)))
}

// gatherer sets up the source that the flags name. Call done when it is no longer needed.
func (f *guardFlags) gatherer(cmd *cobra.Command, reader evidence.Reader) (g *evidence.Gatherer, done func(), err error) {
	g, done = &evidence.Gatherer{Reader: reader, DataKinds: f.dataKinds}, func() {}
	if f.now != "" {
		if g.Now, err = time.Parse(time.RFC3339, f.now); err != nil {
			return nil, nil, fmt.Errorf("--now: %q is not a time such as 2026-01-02T15:04:05Z", f.now)
		}
	}
	if len(f.sources) > 0 {
		g.Sources, err = evidence.LoadSources(f.sources...)
	}
	if f.repo == "" {
		return g, done, err
	}
	repository, err := f.openRepository(cmd, reader)
	if err != nil {
		return nil, nil, err
	}
	g.Sources, g.DataKinds = repository.Source, f.dataKinds // its settings may name some
	return g, func() { repository.Close() }, nil
}

func (f *guardFlags) openRepository(cmd *cobra.Command, reader evidence.Reader) (*evidence.Repository, error) {
	s, err := settings.LoadDir(f.repo)
	if err != nil {
		return nil, err
	}
	if err := setFlags(f.repository, s, f.repo); err != nil {
		return nil, err
	}
	options, err := f.selection.options(cmd)
	if err != nil {
		return nil, err
	}
	options.Progress = nil // the terminal may be kubectl's
	return evidence.OpenRepository(cmd.Context(), f.repo, options, reader)
}

// print writes a verdict and picks the exit code.
func (f *guardFlags) print(cmd *cobra.Command, verdict guard.Verdict) (err error) {
	if f.format == "json" {
		err = report.JSON(cmd.OutOrStdout(), verdict)
	} else {
		err = report.Verdict(cmd.OutOrStdout(), verdict)
	}
	if verdict.RequiresAck {
		return cmp.Or[error](err, exitBlocked)
	}
	return err
}
