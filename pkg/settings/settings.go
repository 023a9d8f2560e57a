// Package settings reads a repository's .keelson.yaml: the flags that it always
// needs, and the findings that it silences. It builds on packages source and finding.
//
// The file comes with the repository, and may come with a pull request. So it can
// name no file outside the repository, and can turn on nothing that uses the network.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// File is the settings' name, at the top of a repository.
const File = ".keelson.yaml"

const misnamed = ".keelson.yml"

// Settings is the content of a [File].
type Settings struct {
	// Flags has one entry for each value, in the order of the file.
	Flags   []Flag
	Silence []finding.Silence

	rules []rule
}

// Flag is one value of a command-line flag.
type Flag struct {
	Name, Value string
	// Path, if set, follows Value. It is a file or folder of the repository, named from its top.
	Path     string
	Position manifest.Position
}

// form says how a flag's value is read.
type form int

const (
	one form = iota
	many
	paths
	// assignedPaths is a list of NAME=PATH.
	assignedPaths
)

func forms() map[string]form {
	return map[string]form{
		"dialect": one, "kubernetes-version": one, "flux-version": one, "fail-on": one, "helm": one, "ignore-missing-schemas": one,
		"path": many, "var": many, "data-kind": many, "accept-loss": many, "skip": many, "reject": many, "skip-path": many, "reject-path": many,
		"crds": paths, "var-file": paths, "source": assignedPaths,
	}
}

// LoadDir is like [Load] for a folder, which it does not list unless it has settings.
func LoadDir(dir string) (Settings, error) {
	for _, name := range []string{File, misnamed} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			tree, err := source.Dir(dir)
			if err != nil {
				return Settings{}, err
			}
			return Load(tree)
		}
	}
	return Settings{}, nil
}

// Load reads the settings of a tree, which are empty if it has no [File].
func Load(tree *source.Tree) (Settings, error) { return LoadWith(tree, nil) }

// LoadWith is like [Load] for a Git revision. A path that the revision lacks may be
// in the working tree, as a file that Git ignores is. That may be nil.
func LoadWith(tree, working *source.Tree) (Settings, error) {
	var s Settings
	if tree.Kind(misnamed) != source.Missing {
		return s, fmt.Errorf("%s is not read: name it %s", misnamed, File)
	}
	docs, err := tree.Documents(File)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && len(docs) == 0:
		return s, nil
	case err != nil:
		return s, err
	case len(docs) > 1 || !docs[0].IsMap():
		return s, fault(docs[len(docs)-1], "expected one mapping of settings")
	}
	entries, err := entriesOf(docs[0], append(slices.Collect(maps.Keys(forms())), "silence"))
	for _, entry := range entries {
		if entry.Key.Text() == "silence" {
			err = errors.Join(err, s.readSilence(entry.Value))
		} else {
			err = errors.Join(err, s.readFlag(tree, working, entry))
		}
	}
	return s, err
}

func fault(at manifest.Document, format string, args ...any) error {
	return &manifest.Error{Position: at.Position(), Message: fmt.Sprintf(format, args...)}
}

// entriesOf gives the entries of a mapping that have a value. An unknown key is an error.
func entriesOf(doc manifest.Document, known []string) ([]manifest.Entry, error) {
	var entries []manifest.Entry
	var errs []error
	for _, entry := range doc.Entries() {
		key := entry.Key.Text()
		switch near := finding.Closest(key, known); {
		case slices.Contains(known, key):
			if !entry.Value.IsNull() {
				entries = append(entries, entry)
			}
		case near != "":
			errs = append(errs, fault(entry.Key, "unknown key %q; did you mean %s?", key, near))
		default:
			errs = append(errs, fault(entry.Key, "unknown key %q; the keys are %s", key, strings.Join(slices.Sorted(slices.Values(known)), ", ")))
		}
	}
	return entries, errors.Join(errs...)
}

func (s *Settings) readFlag(tree, working *source.Tree, entry manifest.Entry) error {
	name, values := entry.Key.Text(), []manifest.Document{entry.Value}
	form := forms()[name]
	if entry.Value.IsList() && form != one {
		values = entry.Value.Items()
	}
	for _, value := range values {
		// The text is taken as written, so an unquoted 1.30 keeps its zero.
		flag := Flag{Name: name, Value: value.Text(), Position: value.Position()}
		if flag.Value == "" {
			return fault(value, "%s takes what --%[1]s takes on the command line", name)
		}
		if what, folder, _ := strings.Cut(flag.Value, "="); form == assignedPaths && (what == "" || folder == "") {
			return fault(value, "%s takes SOURCE=FOLDER", name)
		}
		if form == paths || form == assignedPaths {
			flag.Value, flag.Path = SplitPath(name, flag.Value)
			flag.Path = path.Clean(flag.Path)
			holder := tree
			if working != nil && tree.Kind(flag.Path) == source.Missing {
				holder = working
			}
			if !IsPlain(holder, flag.Path) {
				return fault(value, "%s must be a file or folder of this repository, with no symbolic link in it", flag.Path)
			}
		}
		s.Flags = append(s.Flags, flag)
	}
	return nil
}

// SplitPath cuts the file or folder off the end of a flag's value. It is empty for a flag that takes none.
func SplitPath(flag, value string) (rest, name string) {
	switch forms()[flag] {
	case paths:
		return "", value
	case assignedPaths:
		if cut := strings.Index(value, "="); cut > 0 {
			return value[:cut+1], value[cut+1:]
		}
	case one, many:
	}
	return value, ""
}

// IsFlag reports whether a flag of the command line can be a setting.
func IsFlag(name string) bool {
	_, ok := forms()[name]
	return ok
}

// IsPlain reports whether a name exists, and nothing in it leads elsewhere.
func IsPlain(tree *source.Tree, name string) bool {
	if kind := tree.Kind(name); kind != source.Folder {
		return kind == source.File
	}
	ok := true
	err := tree.Walk(name, func(_ string, kind source.Kind) bool {
		ok = ok && kind != source.Link
		return ok
	})
	return ok && err == nil
}
