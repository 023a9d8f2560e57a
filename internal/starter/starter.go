// Package starter holds the small project that keelson init writes.
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
