package manifest

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Files yields path if it is a file, whatever its name. For a folder it yields
// the .yaml, .yml and .json files below it in lexical order, leaving out .git.
// Links to files count; links to folders below path are not followed.
func Files(path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			yield(path, err)
			return
		}
		// The separator makes the walk enter a path that is itself a link. All errors are yielded.
		_ = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err == nil && entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case err == nil && (entry.IsDir() || !hasManifestExtension(file)), yield(file, err):
				return nil
			}
			return fs.SkipAll
		})
	}
}

func hasManifestExtension(file string) bool {
	switch strings.ToLower(filepath.Ext(file)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}
