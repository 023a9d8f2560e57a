// Package cli is keelson's command line. A command reads its flags, calls the
// library and writes the result; it holds no logic of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/keelson/keelson/internal/dropin"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/internal/worker"
)

// exitCode ends the program with that code and no further message.
type exitCode int

const (
	exitBlocked     exitCode = 1 // errors were found, or a verdict needs acknowledgment
	exitCannotRun   exitCode = 2
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main runs the command line, args[0] included, and returns the exit code.
func Main(args []string) int {
	paceCollector(args)
	defer worker.StopIdle()
	// Kubernetes' libraries log remarks that are meant for a server's operator.
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the program at once.
	context.AfterFunc(ctx, stop)

	root, stderr := newRoot(), os.Stderr
	root.SetArgs(append(impliedCommand(args[0]), args[1:]...))
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "keelson: interrupted")
		return int(exitInterrupted)
	}
	for line := range strings.Lines("keelson: " + err.Error()) {
		fmt.Fprintln(stderr, terminal.Escape(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")))
	}
	return int(exitCannotRun)
}

// impliedCommand gives the command that the binary runs when it is linked under another name.
func impliedCommand(program string) []string {
	switch name := strings.TrimSuffix(filepath.Base(program), ".exe"); name {
	case "kubeval", "kubeconform":
		return []string{name}
	case "kubectl-guard":
		return []string{"guard"}
	}
	return []string{}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "keelson",
		Version:       ownVersion(),
		Short:         "Tell what GitOps will do before it does it",
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: applySettings,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheck(), newRender(), newPlan(), newFetch(),
		newGenerate(), newGraph(), newInit(),
		newValidate(), newFn(), newCRDs(), newDropIn("kubeval", dropin.Kubeval), newDropIn("kubeconform", dropin.Kubeconform),
		newGuard(), newServe(), newWebhook(), newVersion(),
	)
	registerCompletions(root)
	return root
}
