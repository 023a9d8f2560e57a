package cli

import (
	"log"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/checkout"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/settings"
	"github.com/keelson/keelson/pkg/source"
)

// fleetFlags are the flags of every command that works on a repository's clusters.
type fleetFlags struct {
	projectFlags
	shard string
	// flags holds the rest, which package checkout reads along with the settings.
	flags *pflag.FlagSet

	sources  sourceFlags
	progress *terminal.Progress
}

func (f *fleetFlags) register(cmd *cobra.Command) {
	f.projectFlags.register(cmd)
	flags := cmd.Flags()
	f.flags = flags
	flags.StringArray("path", nil, "take the cluster that Flux starts from this `FOLDER`, relative to DIR (repeatable)")
	flags.String("kubernetes-version", "", "Kubernetes minor, such as 1.34 (default: each cluster's own, else the newest known)")
	flags.String("flux-version", "", "Flux minor, such as 2.8 (default: each cluster's own, else "+render.NewestFlux.String()+")")
	flags.StringArray("crds", nil, "file or folder with CRDs that the clusters get from elsewhere (repeatable)")
	flags.StringArray("var", nil, "`NAME=VALUE` of a variable that is encrypted or kept outside Git (repeatable)")
	flags.StringArray("var-file", nil, "`FILE` of NAME=VALUE lines, like --var (repeatable)")
	flags.StringVar(&f.shard, "shard", "", "take only part `I/N` of the clusters, from 1/N to N/N, to spread a run over machines")
	f.sources.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("cluster", "path")
}

// checkout gives the repository in dir, with the flags that have been set.
func (f *fleetFlags) checkout(cmd *cobra.Command, dir string) (*checkout.Checkout, error) {
	f.progress = terminal.NewProgress(cmd.ErrOrStderr())
	c := &checkout.Checkout{Dir: dir, Flags: map[string][]string{}}
	c.Options = fleet.Options{Clusters: f.clusters, Progress: func(done, total int, cluster string) {
		f.progress.Printf("%d of %d clusters, at %s", done, total, cluster)
	}}
	f.flags.VisitAll(func(flag *pflag.Flag) {
		if !settings.IsFlag(flag.Name) || !flag.Changed && flag.Value.String() == flag.DefValue {
			return
		}
		switch list, isList := flag.Value.(pflag.SliceValue); {
		case isList:
			c.Flags[flag.Name] = list.GetSlice()
		case flag.Value.String() == "":
			c.Flags[flag.Name] = nil // which takes the setting out
		default:
			c.Flags[flag.Name] = []string{flag.Value.String()}
		}
	})
	var err error
	if f.flags.Changed("shard") {
		if c.Options.Shard, err = fleet.ParseShard(f.shard); err != nil {
			return nil, err
		}
	}
	c.Options.Expand.Cache, err = f.sources.openCache()
	return c, err
}

// options gives the options of the flags alone.
func (f *fleetFlags) options(cmd *cobra.Command) (fleet.Options, error) {
	c, err := f.checkout(cmd, "")
	if err != nil {
		return fleet.Options{}, err
	}
	return c.FlagOptions()
}

// named gives the repository that the arguments name.
func (f *fleetFlags) named(cmd *cobra.Command, args []string) (*checkout.Checkout, error) {
	dir, err := repositoryDir(args)
	if err != nil {
		return nil, err
	}
	return f.checkout(cmd, dir)
}

// read reads the working tree of the repository that the arguments name.
func (f *fleetFlags) read(cmd *cobra.Command, args []string) (*checkout.Reading, error) {
	c, err := f.named(cmd, args)
	if err != nil {
		return nil, err
	}
	reading, err := c.ReadDir()
	if err == nil {
		remember(cmd, reading.Settings)
	}
	return reading, err
}

// open finds the selected clusters of the repository that the arguments name.
func (f *fleetFlags) open(cmd *cobra.Command, args []string) (*fleet.Fleet, error) {
	reading, err := f.read(cmd, args)
	if err != nil {
		return nil, err
	}
	return f.openReading(cmd, reading)
}

func (f *fleetFlags) openReading(cmd *cobra.Command, reading *checkout.Reading) (*fleet.Fleet, error) {
	if _, err := f.fetch(cmd, reading); err != nil {
		return nil, err
	}
	return fleet.Open(reading.Tree, reading.Options)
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
