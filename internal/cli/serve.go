package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/server"
	"github.com/keelson/keelson/internal/server/board"
	"github.com/keelson/keelson/internal/server/live"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

type serveFlags struct {
	fleetFlags
	listen, kubeconfig, context string
	allowWrites                 bool
}

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [DIR]",
		Short: "Show the fleet on a web page, and guard live changes from there",
		Long: `Serve shows a repository's clusters, findings, dependencies, rendered objects and
plan on a web page, which follows the files as you save them. With a kubeconfig
it also shows live objects, and says what becomes of an edit before it is made.

It listens on loopback only, and prints a link with the token that its API needs.
Set KEELSON_TOKEN to choose that token.`,
		Example: `  # The repository around the current folder, and kubectl's current cluster
  keelson serve

  # Edit, scale and delete objects of one cluster, after reading the verdict
  keelson serve --context staging --allow-writes

  # For a program
  KEELSON_TOKEN=$token keelson serve examples/fleet --listen 127.0.0.1:9000 &
  curl -H "Authorization: Bearer $token" http://127.0.0.1:9000/api/findings`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: silenceKustomize,
		RunE:    f.run,
	}
	f.register(cmd)
	registerLosses(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7380", "loopback `ADDRESS` to listen on; port 0 takes a free one")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `FILE` of the live cluster (default: kubectl's, if there is one)")
	flags.StringVar(&f.context, "context", "", "`NAME` of the kubeconfig's context (default: the current one)")
	flags.BoolVar(&f.allowWrites, "allow-writes", false, "let the page and the API write to the live cluster")
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	s := &server.Server{Token: cmp.Or(os.Getenv("KEELSON_TOKEN"), rand.Text()), AllowWrites: f.allowWrites, Log: log.New(cmd.ErrOrStderr(), "", log.LstdFlags)}
	listener, err := server.Listen(ctx, f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := f.connect(s); err != nil {
		if f.allowWrites || f.kubeconfig+f.context != "" {
			return err
		} else if !errors.Is(err, errNoCluster) {
			s.Log.Printf("Serving no live cluster: %s", terminal.Escape(err.Error()))
		}
	}
	done, err := f.openRepository(cmd, args, s)
	if err != nil {
		return err
	}
	defer done()
	if s.Cluster != nil {
		mode := map[bool]string{true: "writes allowed", false: "read-only"}[s.AllowWrites]
		fmt.Fprintf(cmd.ErrOrStderr(), "Live cluster: %s, %s\n", terminal.Escape(s.Context), mode)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "http://%s/#token=%s\n", listener.Addr(), url.QueryEscape(s.Token))
	return s.Serve(ctx, listener)
}

// connect reads the kubeconfig. The cluster is not asked until the page or the API is.
func (f *serveFlags) connect(s *server.Server) error {
	loader := kubeconfigLoader(f.kubeconfig, f.context)
	config, err := clientConfig(loader)
	if err != nil {
		return err
	}
	// Both were read without an error just above.
	raw, _ := loader.RawConfig()
	s.Namespace, _, _ = loader.Namespace()
	s.Context = cmp.Or(f.context, raw.CurrentContext, config.Host)
	cluster, err := live.New(config)
	if err == nil {
		s.Cluster = cluster
	}
	return err
}

// openRepository serves only the live cluster if no DIR is given and there is no repository around.
func (f *serveFlags) openRepository(cmd *cobra.Command, args []string, s *server.Server) (done func(), err error) {
	done = func() {}
	repository, err := f.named(cmd, args)
	if err != nil {
		return nil, err
	}
	reading, err := repository.ReadDir()
	if err != nil {
		return nil, err
	}
	if s.Cluster != nil {
		s.Cluster.Gatherer.DataKinds, s.Cluster.Gatherer.KubectlFlags = reading.DataKinds(), kubectlFlags(cmd.Flags(), "kubeconfig", "context")
	}
	optional := len(args) == 0 && s.Cluster != nil
	if optional && reading.Tree.Kind(".git") == source.Missing && !project.Is(reading.Tree) {
		return done, nil
	}
	repository.Options.Progress = nil
	var opened *board.Board
	if _, err = f.fetch(cmd, reading); err == nil {
		opened, err = board.Open(repository)
	}
	switch {
	case err == nil:
		s.Board = opened
	case !optional || !errors.Is(err, fleet.ErrNoClusters):
		return nil, err
	}
	if s.Cluster == nil || s.Board == nil {
		return done, nil
	}
	// Outside Git there is no applied revision to read, and verdicts rest on the cluster alone.
	reading.Options.Progress = nil
	if applied, err := evidence.OpenRepository(cmd.Context(), repository.Dir, reading.Options, s.Cluster.Gatherer.Reader); err == nil {
		s.Cluster.Gatherer.Sources, done = applied.Source, func() { applied.Close() }
	}
	return done, nil
}
