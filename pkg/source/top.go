package source

import (
	"os"
	"path/filepath"
)

// Top finds the project or Git repository around a folder. If there is none, it is the folder.
func Top(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for at := start; ; at = filepath.Dir(at) {
		for _, sign := range []string{"kustodian.yaml", ".git"} {
			if _, err := os.Lstat(filepath.Join(at, sign)); err == nil {
				return at, nil
			}
		}
		if filepath.Dir(at) == at {
			return start, nil
		}
	}
}
