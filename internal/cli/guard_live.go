package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
)

// connection is the caller's access to a cluster.
type connection struct {
	config    *rest.Config
	namespace string
	cluster   *evidence.Cluster
	recorder  *evidence.Recorder
	gatherer  *evidence.Gatherer
	close     func()
}

func (f *guardFlags) connect(cmd *cobra.Command) (c connection, err error) {
	loader := f.kube.ToRawKubeConfigLoader()
	if c.config, err = clientConfig(loader); err != nil {
		return c, err
	}
	if c.namespace, _, err = loader.Namespace(); err != nil {
		return c, err
	}
	if c.cluster, err = evidence.NewCluster(c.config); err != nil {
		return c, err
	}
	c.cluster.ListsLast = listsLast
	c.recorder = &evidence.Recorder{Reader: c.cluster}
	if c.gatherer, c.close, err = f.gatherer(cmd, c.recorder); err == nil {
		c.gatherer.KubectlFlags = kubectlFlags(f.connection, "kubeconfig", "context", "cluster", "server", "user", "as")
	}
	return c, err
}

// listsLast is short enough for a verdict that a person has confirmed to be judged anew.
const listsLast = time.Second

// kubectlFlags gives those of some flags that are set, for a printed command to reach the same cluster. Name none that holds a credential.
func kubectlFlags(flags *pflag.FlagSet, names ...string) (given []string) {
	for _, name := range names {
		if value := flags.Lookup(name).Value.String(); value != "" {
			given = append(given, "--"+name+"="+value)
		}
	}
	return given
}

func (f *guardFlags) live(cmd *cobra.Command, args []string) error {
	if len(f.edit.Set)+len(f.edit.Fields) == 0 && !f.edit.Delete {
		return errors.New("say what would be written: --set PATH=VALUE, --field PATH or --delete")
	}
	if _, err := f.edit.Described(); err != nil {
		return err
	}
	c, err := f.connect(cmd)
	if err != nil {
		return err
	}
	defer c.close()
	at, err := f.resolve(args[0], c.namespace)
	if err != nil {
		return explained(err, false)
	}
	f.edit.Manager = cmp.Or(f.edit.Manager, "kubectl-patch")
	change, err := c.cluster.Preview(cmd.Context(), at, f.edit)
	if err != nil {
		return explained(err, at.Plural == "secrets")
	}
	found := c.gatherer.Gather(cmd.Context(), change)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if f.save != "" {
		if err := save(cmd.ErrOrStderr(), c.recorder, f.save, change, found); err != nil {
			return err
		}
	}
	return f.print(cmd, guard.Judge(change, found))
}

// resolve reads TYPE/NAME as kubectl does, from the same cache of discovery.
func (f *guardFlags) resolve(arg, namespace string) (evidence.Resource, error) {
	typeName, name, _ := strings.Cut(arg, "/")
	if typeName == "" || name == "" {
		return evidence.Resource{}, fmt.Errorf("%q is not of the form TYPE/NAME", arg)
	}
	mapper, err := f.kube.ToRESTMapper()
	if err != nil {
		return evidence.Resource{}, err
	}
	full, partial := schema.ParseResourceArg(strings.ToLower(typeName))
	kind, err := mapper.KindFor(partial.WithVersion(""))
	if err != nil && full != nil {
		kind, err = mapper.KindFor(*full)
	}
	if meta.IsNoMatchError(err) {
		return evidence.Resource{}, fmt.Errorf("the server doesn't have a resource type %q", typeName)
	} else if err != nil {
		return evidence.Resource{}, err
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return evidence.Resource{}, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return evidence.Resource{APIVersion: kind.GroupVersion().String(), Plural: mapping.Resource.Resource, Namespace: namespace, Name: name}, nil
}

// explained puts an API error into plain words. The server's own may quote what was sent, which must not be a Secret.
func explained(err error, secret bool) error {
	why := advice.Explain(err, advice.Options{})
	switch {
	case secret && why.Kind == advice.Other && errors.As(err, new(apierrors.APIStatus)):
		return errors.New("the server refused the request; its words are not shown for a Secret")
	case why.Kind == advice.Other:
		return err
	case secret:
		return fmt.Errorf("%s\n  fix: %s", why.Summary, why.Suggestion)
	}
	return fmt.Errorf("%s\n  %w\n  fix: %s", why.Summary, err, why.Suggestion)
}

func save(log io.Writer, recorder *evidence.Recorder, dir string, change guard.Change, found guard.Evidence) error {
	args, err := recorder.Save(dir, change, found)
	if err != nil {
		return fmt.Errorf("cannot save the evidence: %w", err)
	}
	_, err = fmt.Fprintln(log, "Saved the evidence. To judge it again:\n  "+terminal.Escape(guard.ShellCommand(append([]string{"keelson", "guard"}, args...)...)))
	return err
}
