// Package starter holds the small project that keelson init writes.
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keelson/keelson/pkg/source"
)

//go:embed files
var embedded embed.FS

// Write puts the project into dir and returns the names of its files. If any of
// them exists already, it writes none.
func Write(dir string) ([]string, error) {
	files, err := fs.Sub(embedded, "files")
	if err != nil {
		return nil, err
	}
	var names []string
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name = filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s exists already; init replaces no file", name)
		}
		names = append(names, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return names, os.CopyFS(dir, files)
}

// PathPrefix gives a project's folder within the Git repository around it.
// It is empty at the top of a repository, and outside any.
func PathPrefix(dir string) string {
	isRepository := func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		return err == nil
	}
	dir, _ = filepath.Abs(dir) // the project has just been written there
	top, _ := source.Top(filepath.Dir(dir))
	if isRepository(dir) || !isRepository(top) {
		return ""
	}
	prefix, _ := filepath.Rel(top, dir)
	return filepath.ToSlash(prefix)
}
