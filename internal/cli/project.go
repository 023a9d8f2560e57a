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
		err = fmt.Errorf("%s is %w\nRun 'keelson init' to start one", p.dir, err)
	}
	return p, err
}
