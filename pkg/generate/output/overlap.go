package output

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/keelson/keelson/pkg/project"
)

// checkOverlap refuses an output folder that is in an input, or has one in it.
func checkOverlap(p *project.Project, projectDir, dir string) error {
	out, err := resolve(dir)
	if err != nil {
		return err
	}
	top, err := resolve(projectDir)
	if err != nil {
		return err
	}
	for _, input := range p.Inputs() {
		if in := filepath.Join(top, filepath.FromSlash(input)); within(out, in) || within(in, out) {
			return fmt.Errorf("the output folder %s overlaps the project's %s: choose another, such as generated", dir, input)
		}
	}
	return nil
}

// resolve gives an absolute path without symbolic links, for a name that may not exist yet.
func resolve(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(name)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(name) != name {
		resolved, err = resolve(filepath.Dir(name))
		return filepath.Join(resolved, filepath.Base(name)), err
	}
	return resolved, err
}

// within ignores case, as some file systems do.
func within(name, dir string) bool {
	relative, err := filepath.Rel(strings.ToLower(dir), strings.ToLower(name))
	return err == nil && filepath.IsLocal(relative)
}
