package checkout

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/settings"
	"github.com/keelson/keelson/pkg/source"
)

// value is one value of a flag. Its Path is set if it names something in the repository, and its Position if it is a setting.
type value struct {
	settings.Flag
	// onDisk is the file or folder that it names, if any.
	onDisk string
}

func (c *Checkout) fromSettings(flag settings.Flag) value {
	if flag.Path == "" {
		return value{Flag: flag}
	}
	return value{flag, filepath.Join(c.Dir, filepath.FromSlash(flag.Path))}
}

func (c *Checkout) fromCommandLine(name, text string) value {
	v := value{Flag: settings.Flag{Name: name}}
	if v.Value, v.onDisk = settings.SplitPath(name, text); v.onDisk == "" {
		return v
	}
	top, topErr := realPath(c.Dir)
	full, err := realPath(v.onDisk)
	if topErr == nil && err == nil {
		if relative, err := filepath.Rel(top, full); err == nil && filepath.IsLocal(relative) {
			v.Path = filepath.ToSlash(relative)
		}
	}
	return v
}

func realPath(name string) (string, error) {
	full, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(full)
}

// source gives the SOURCE of SOURCE=FOLDER.
func (v value) source() string { return strings.TrimSuffix(v.Value, "=") }

var credentials = regexp.MustCompile(`://[^/@]*@`)

func (v value) shownSource() string { return credentials.ReplaceAllString(v.source(), "://") }

// in gives the first of the trees that holds what a value names, or nil if that is read from the disk.
func (v value) in(trees []*source.Tree) *source.Tree {
	for _, tree := range trees {
		if v.Name == "source" && v.isUnreadIn(tree) {
			return tree
		}
		if v.Path == "" || tree.Kind(v.Path) == source.Missing {
			continue
		}
		commit, _ := tree.Submodule(v.Path)
		isOtherCheckout := commit == "" && v.Path != "." && source.GitAt(v.onDisk) != nil
		wasTracked := slices.ContainsFunc(tree.Removed(), func(name string) bool { return source.Within(v.Path, name) })
		if isOtherCheckout || tree.IsGitIgnored(v.Path) && !wasTracked {
			return nil
		}
		return tree
	}
	return nil
}

// isUnreadIn reports whether the value names something in a submodule that is not at hand.
func (v value) isUnreadIn(tree *source.Tree) bool {
	for dir := path.Clean(v.Path); dir != "."; dir = path.Dir(dir) {
		if commit, atHand := tree.Submodule(dir); commit != "" && !atHand {
			return true
		}
	}
	return false
}

// explain says where a faulty value is written.
func (v value) explain(err error) error {
	switch {
	case v.Position.File != "":
		return fmt.Errorf("%s: %s: %w", v.Position, v.Name, err)
	case v.Name == "var" || v.Name == "source":
		return fmt.Errorf("--%s: %w", v.Name, err)
	}
	return err
}

// options reads flags. A path in the repository is read from the first of the trees that has it.
func (c *Checkout) options(flags map[string][]value, trees ...*source.Tree) (fleet.Options, error) {
	opts := c.Options
	opts.Paths, opts.CRDs, opts.Expand.Folders = slices.Clone(opts.Paths), slices.Clone(opts.CRDs), slices.Clone(opts.Expand.Folders)
	opts.Render.Variables = map[string]string{}
	maps.Copy(opts.Render.Variables, c.Options.Render.Variables)
	// A var comes after the files, and so wins.
	for _, name := range []string{"dialect", "kubernetes-version", "flux-version", "helm", "path", "crds", "source", "var-file", "var"} {
		for _, v := range flags[name] {
			if err := c.set(&opts, v, v.in(trees)); err != nil {
				return opts, v.explain(err)
			}
		}
	}
	return opts, nil
}

// set applies one value. The tree is nil unless it holds what the value names.
func (c *Checkout) set(opts *fleet.Options, v value, tree *source.Tree) (err error) {
	switch v.Name {
	case "dialect":
		opts.Dialect, err = project.ParseDialect(v.Value)
	case "kubernetes-version":
		opts.Kubernetes, err = schema.ParseMinor(v.Value)
	case "flux-version":
		opts.Render.Flux, err = render.ParseFluxVersion(v.Value)
	case "helm":
		on, err := strconv.ParseBool(v.Value)
		if err != nil {
			return errors.New("expected true or false")
		}
		opts.Expand.SkipCharts = !on
	case "path":
		opts.Paths = append(opts.Paths, v.Value)
	case "crds":
		loaded := c.loadCRDs(v, tree)
		opts.CRDs, err = append(opts.CRDs, loaded.crds...), loaded.err
	case "source":
		return addFolder(&opts.Expand, v, tree)
	case "var-file":
		return addVariables(opts.Render.Variables, v, tree)
	case "var":
		name, text, err := render.ParseVariable(v.Value)
		opts.Render.Variables[name] = text
		return err
	}
	return err
}

func addVariables(all map[string]string, v value, tree *source.Tree) (err error) {
	name, content := v.Path, source.Content{}
	if tree == nil {
		name = v.onDisk
		content.Data, err = os.ReadFile(name)
	} else {
		content, err = tree.Read(name)
	}
	if err != nil {
		return err
	}
	values, err := render.ParseVariables(name, content.Data)
	maps.Copy(all, values)
	return err
}

func addFolder(opts *expand.Options, v value, tree *source.Tree) error {
	switch {
	case tree != nil && v.isUnreadIn(tree):
		// Nothing stands in, so the source is unknown.
	case tree != nil && tree.Kind(v.Path) == source.Folder:
		opts.Folders = append(opts.Folders, expand.Folder{Source: v.source(), Tree: tree.Sub(v.Path), Label: strings.TrimPrefix(v.Path+"/", "./")})
	default:
		folder, err := expand.OpenFolder(v.Value + v.onDisk)
		opts.Folders = append(opts.Folders, folder)
		return err
	}
	return nil
}

func (c *Checkout) loadCRDs(v value, tree *source.Tree) loadedCRDs {
	if tree == nil || !settings.IsPlain(tree, v.Path) {
		return c.crds.Get(manifest.Sum(v.onDisk), func() (l loadedCRDs) {
			l.crds, l.err = schema.LoadCRDs(v.onDisk)
			return l
		})
	}
	files := []string{v.Path}
	if tree.Kind(v.Path) == source.Folder {
		files = nil
		// IsPlain has walked the folder without an error.
		_ = tree.Walk(v.Path, func(name string, kind source.Kind) bool {
			if kind == source.File && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) {
				files = append(files, name)
			}
			return true
		})
	}
	var all loadedCRDs
	for _, file := range files {
		content, err := tree.Read(file)
		if err != nil {
			return loadedCRDs{err: err}
		}
		one := c.crds.Get(manifest.Sum(file, content.Digest), func() loadedCRDs { return readCRDs(tree, file) })
		if one.err != nil {
			return one
		}
		all.crds = append(all.crds, one.crds...)
	}
	if all.crds == nil {
		all.err = fmt.Errorf("%s holds no CustomResourceDefinition of apiextensions.k8s.io/v1", v.Path)
	}
	return all
}

func readCRDs(tree *source.Tree, file string) (l loadedCRDs) {
	docs, err := tree.Documents(file)
	for _, doc := range docs {
		for _, item := range doc.Objects() {
			data, err := item.Value(manifest.Kubectl)
			if err != nil {
				return loadedCRDs{err: err}
			}
			if object, _ := data.(map[string]any); schema.IsCRD(object) {
				l.crds = append(l.crds, schema.NewCRD(object, manifest.Digest{}))
			}
		}
	}
	l.err = err
	return l
}
