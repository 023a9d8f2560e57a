package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

// projectFlags select a project's clusters, and say how to read it.
type projectFlags struct {
	clusters []string
	dialect  string
}

func (f *projectFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.clusters, "cluster", nil, "take only the cluster of this `NAME` (repeatable)")
	cmd.Flags().StringVar(&f.dialect, "dialect", "", "read a project as opt-in or opt-out (default: its spec.dialect, else by certain signs)")
}

// loadedProject is a project with the folder that it came from.
type loadedProject struct {
	*project.Project
	dir  string
	tree *source.Tree
}

func (f *projectFlags) load(args []string) (p loadedProject, err error) {
	var loader project.Loader
	if loader.Dialect, err = project.ParseDialect(f.dialect); err != nil {
		return p, err
	}
	if p.dir, err = repositoryDir(args); err != nil {
		return p, err
	}
	if p.tree, err = source.Dir(p.dir); err != nil {
		return p, err
	}
	if p.Project, err = loader.Load(p.tree); errors.Is(err, project.ErrNotProject) {
		advice := "Run 'keelson init' to start one"
		if top := projectAround(p.dir); top != "" {
			advice = "It lies in the project " + top + ": name that folder, and pick clusters with --cluster"
		}
		err = fmt.Errorf("%s is %w\n%s", p.dir, err, advice)
	}
	return p, err
}

// projectAround gives the top of the project that a folder lies in, or "".
func projectAround(dir string) string {
	top, _ := source.Top(dir)
	if tree, err := source.Dir(top); err != nil || !project.Is(tree) {
		return ""
	}
	return top
}
