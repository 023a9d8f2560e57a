package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/settings"
)

// Stdin is what findings call standard input.
const Stdin = "stdin"

// InCheckout prepares findings whose files are relative to dir for a format.
// GitHub looks for the files of SARIF and of annotations from the top of the Git
// checkout, and rejects a SARIF log in which any result has no file.
// For other formats it changes nothing.
func InCheckout(format, dir string, findings []finding.Finding) []finding.Finding {
	if format != "sarif" && format != "github" {
		return findings
	}
	dir = resolve(dir)
	top := checkoutTop(dir)
	fromTop := func(file string) string {
		if file == "" || file == Stdin {
			return file
		}
		if filepath.IsAbs(file) {
			file = filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
		} else {
			file = filepath.Join(dir, file)
		}
		if relative, err := filepath.Rel(top, file); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
		return file
	}
	findings = slices.Clone(findings)
	whole := ""
	for i := range findings {
		f := &findings[i]
		f.File, f.SetAt.File = fromTop(f.File), fromTop(f.SetAt.File)
		if f.File == "" && format == "sarif" {
			if whole == "" {
				whole = fromTop(standsForFolder(dir))
			}
			f.File = whole
		}
	}
	return findings
}

// resolve gives an absolute path with no symbolic links, as far as the disk allows.
func resolve(dir string) string {
	dir, _ = filepath.Abs(dir) // it fails only if the current folder is gone, and then nothing was read
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// checkoutTop gives the Git checkout around dir, or else the current folder.
func checkoutTop(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if filepath.Dir(at) == at {
			return resolve(".")
		}
	}
}

// standsForFolder picks the file at which a finding about all of dir is shown.
func standsForFolder(dir string) string {
	for _, name := range []string{settings.File, project.File} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	for file, err := range manifest.Files(dir) {
		if name, _ := filepath.Rel(dir, file); err == nil && !strings.HasPrefix(name, ".") {
			return name
		}
	}
	return "."
}
