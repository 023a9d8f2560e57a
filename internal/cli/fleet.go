package cli

import (
	"fmt"
	"log"
	"maps"
	"os"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/source"
)

// fleetFlags are the flags of every command that works on a repository's clusters.
type fleetFlags struct {
	projectFlags
	paths, crds, variables, variableFiles []string
	kubernetes, flux, shard               string

	sources  sourceFlags
	progress *terminal.Progress
}

func (f *fleetFlags) register(cmd *cobra.Command) {
	f.projectFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.paths, "path", nil, "take the cluster that Flux starts from this `FOLDER`, relative to DIR (repeatable)")
	flags.StringVar(&f.kubernetes, "kubernetes-version", "", "Kubernetes minor, such as 1.34 (default: each cluster's own, else the newest known)")
	flags.StringVar(&f.flux, "flux-version", "", "Flux minor, such as 2.8 (default: each cluster's own, else "+render.NewestFlux.String()+")")
	flags.StringArrayVar(&f.crds, "crds", nil, "file or folder with CRDs that the clusters get from elsewhere (repeatable)")
	flags.StringArrayVar(&f.variables, "var", nil, "`NAME=VALUE` of a variable that is encrypted or kept outside Git (repeatable)")
	flags.StringArrayVar(&f.variableFiles, "var-file", nil, "`FILE` of NAME=VALUE lines, like --var (repeatable)")
	flags.StringVar(&f.shard, "shard", "", "take only part `I/N` of the clusters, from 1/N to N/N, to spread a run over machines")
	f.sources.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("cluster", "path")
}

func (f *fleetFlags) options(cmd *cobra.Command) (fleet.Options, error) {
	f.progress = terminal.NewProgress(cmd.ErrOrStderr())
	opts := fleet.Options{Clusters: f.clusters, Paths: f.paths, Progress: func(done, total int, cluster string) {
		f.progress.Printf("%d of %d clusters, at %s", done, total, cluster)
	}}
	var err error
	if opts.Dialect, err = project.ParseDialect(f.dialect); err != nil {
		return opts, err
	}
	if cmd.Flags().Changed("shard") {
		if opts.Shard, err = fleet.ParseShard(f.shard); err != nil {
			return opts, err
		}
	}
	if f.kubernetes != "" {
		if opts.Kubernetes, err = schema.ParseMinor(f.kubernetes); err != nil {
			return opts, err
		}
	}
	if f.flux != "" {
		if opts.Render.Flux, err = render.ParseFluxVersion(f.flux); err != nil {
			return opts, err
		}
	}
	if opts.CRDs, err = schema.LoadCRDs(f.crds...); err != nil {
		return opts, err
	}
	if opts.Expand, err = f.sources.options(); err != nil {
		return opts, err
	}
	opts.Render.Variables, err = f.suppliedVariables()
	return opts, err
}

func (f *fleetFlags) suppliedVariables() (map[string]string, error) {
	all := map[string]string{}
	for _, file := range f.variableFiles {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		values, err := render.ParseVariables(file, data)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, values)
	}
	for _, text := range f.variables {
		name, value, err := render.ParseVariable(text)
		if err != nil {
			return nil, fmt.Errorf("--var: %w", err)
		}
		all[name] = value
	}
	return all, nil
}

// open finds the selected clusters of the repository that the arguments name.
func (f *fleetFlags) open(cmd *cobra.Command, args []string) (*fleet.Fleet, error) {
	tree, opts, err := f.read(cmd, args)
	if err != nil {
		return nil, err
	}
	if _, err := f.fetch(cmd, tree, opts); err != nil {
		return nil, err
	}
	return fleet.Open(tree, opts)
}

// read gives the repository that the arguments name, and the options that the flags give.
func (f *fleetFlags) read(cmd *cobra.Command, args []string) (*source.Tree, fleet.Options, error) {
	opts, err := f.options(cmd)
	if err != nil {
		return nil, opts, err
	}
	dir, err := repositoryDir(args)
	if err != nil {
		return nil, opts, err
	}
	tree, err := source.Dir(dir)
	return tree, opts, err
}

// repositoryDir gives DIR, which defaults to the repository around the current folder.
func repositoryDir(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	return source.Top(".")
}

// silenceKustomize drops the notices that kustomize prints straight to the
// process's stderr, which name no file and come in no fixed order.
func silenceKustomize(cmd *cobra.Command, _ []string) error {
	cmd.SetErr(cmd.ErrOrStderr())
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil {
		os.Stderr = nowhere
		log.SetOutput(nowhere)
	}
	return err
}
