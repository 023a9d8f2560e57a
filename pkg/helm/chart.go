package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Package says where a chart is, and what Flux does to it on its way to helm-controller.
type Package struct {
	// Path is the chart's folder, or its .tgz, in Files.
	Files *source.Artifact
	Path  string
	// Published, for a chart that came as an archive, stands for Files. Such a
	// chart is taken as it is, and is not read while its output is cached.
	Published manifest.Digest
	// ValuesFiles replace the chart's values. They are named from the top of
	// Files or, in a published chart, from Path.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	// Build is put after a plus sign in the chart's version.
	Build string
	// Tag is the OCI tag that the chart came under. If that is a version, it must be the chart's.
	Tag string
}

func (p Package) isPublished() bool { return p.Published != manifest.Digest{} }

// Chart is an opened [Package]. It is safe for concurrent use.
type Chart struct {
	// digest covers files, and the version that Flux gives the chart.
	digest, files manifest.Digest
	load          func() (*loaded, error)
}

// Name is the chart's own name, or empty if it cannot be loaded.
func (c *Chart) Name() string { return c.metadata().Name }

// Version is the chart's version with [Package.Build], or empty if it cannot be loaded.
func (c *Chart) Version() string { return c.metadata().Version }

// Digest stands for the chart's files, with its values files and dependencies.
func (c *Chart) Digest() manifest.Digest { return c.files }

func (c *Chart) metadata() *chart.Metadata {
	l, err := c.load()
	if err != nil {
		return new(chart.Metadata)
	}
	return l.chart.Metadata
}

// loaded is a chart with all that its releases share.
type loaded struct {
	chart     *chart.Chart
	listsAPIs bool
	templates memo.Map[templateKey, parsedText]
	inline    memo.Recent[string, parsedText]
	schemas   memo.Map[*byte, *valuesSchema]
	crds      memo.Map[*common.File, parsedObjects]
}

type opened struct {
	chart *Chart
	err   error
}

// Open opens a chart. For one that is not published, it adds the dependencies
// that charts/ lacks, and an error of [Renderer.Dependency] is in its own.
func (r *Renderer) Open(p Package) (*Chart, error) {
	options := manifest.Sum(p.Path, strings.Join(p.ValuesFiles, "\n"), p.IgnoreMissingValuesFiles, p.Build, p.Tag)
	result := r.opened.Get(manifest.Sum(p.Files.Serial(), options), func() opened {
		reader := &chartReader{dependency: r.Dependency}
		load := sync.OnceValues(func() (*loaded, error) { return reader.load(p) })
		files := manifest.Sum(p.Published, strings.Join(p.ValuesFiles, "\n"))
		if !p.isPublished() {
			if _, err := load(); err != nil {
				return opened{err: err}
			}
			files = manifest.Sum(reader.read...)
		}
		digest := manifest.Sum(files, options)
		return opened{chart: r.charts.Get(digest, func() *Chart { return &Chart{digest, files, load} })}
	})
	return result.chart, result.err
}

// chartReader does source-controller's part.
type chartReader struct {
	dependency func(repository, name, version string) (Package, error)
	// read has the name and digest of each file.
	read []any
}

func (r *chartReader) file(files *source.Artifact, name string) ([]byte, error) {
	content, err := files.Read(name)
	r.read = append(r.read, name, content.Digest)
	return bytes.TrimPrefix(content.Data, []byte("\ufeff")), err
}

func (r *chartReader) load(p Package) (*loaded, error) {
	c, err := r.chart(p)
	if err != nil {
		return nil, err
	}
	if !p.isPublished() && p.Files.Kind(p.Path) == source.Folder {
		if err := r.addDependencies(c, p); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(r.replaceValues(c, p), setVersion(c, p)); err != nil {
		return nil, err
	}
	l := &loaded{chart: c}
	l.inline.Limit = 4096
	walkCharts(c, func(c *chart.Chart) {
		// The loader adds sub-charts in no fixed order.
		slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int {
			return cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(a.Metadata.Version, b.Metadata.Version))
		})
		l.listsAPIs = l.listsAPIs || valuesReadAPIList(c.Values) || slices.ContainsFunc(slices.Concat(c.Templates, c.Files), func(f *common.File) bool {
			return !strings.HasSuffix(f.Name, ".md") && bytes.Contains(f.Data, []byte("APIVersions")) && readsAPIList(string(f.Data))
		})
	})
	return l, nil
}

func (r *chartReader) chart(p Package) (*chart.Chart, error) {
	switch p.Files.Kind(p.Path) {
	case source.File:
		data, err := r.file(p.Files, p.Path)
		if err != nil {
			return nil, err
		}
		return loader.LoadArchive(bytes.NewReader(data))
	case source.Folder:
		files, err := r.folder(p)
		if err != nil {
			return nil, err
		}
		return loader.LoadFiles(files)
	default:
		return nil, fmt.Errorf("%s %s", p.Path, p.Files.WhyMissing(p.Path))
	}
}

// entryInfo is as much of a file's information as ignore rules read.
type entryInfo struct {
	fs.FileInfo
	isDir bool
}

func (e entryInfo) IsDir() bool { return e.isDir }

func (r *chartReader) folder(p Package) ([]*archive.BufferedFile, error) {
	if name := path.Join(p.Path, chartutil.ChartfileName); p.Files.Kind(name) != source.File {
		return nil, fmt.Errorf("%s %s", name, p.Files.WhyMissing(name))
	}
	rules := ignore.Empty()
	if !p.isPublished() {
		if data, err := r.file(p.Files, path.Join(p.Path, ignore.HelmIgnore)); err == nil {
			if rules, err = ignore.Parse(bytes.NewReader(data)); err != nil {
				return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
			}
		}
		rules.AddDefaults()
	}
	var files []*archive.BufferedFile
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		for _, entry := range p.Files.List(path.Join(p.Path, folders[0])) {
			switch name := path.Join(folders[0], entry.Name); {
			case rules.Ignore(name, entryInfo{isDir: entry.Kind == source.Folder}):
			case entry.Kind == source.Folder:
				folders = append(folders, name)
			default:
				data, err := r.file(p.Files, path.Join(p.Path, name))
				if err != nil {
					return nil, err
				}
				files = append(files, &archive.BufferedFile{Name: name, Data: data})
			}
		}
	}
	return files, nil
}

func (r *chartReader) addDependencies(c *chart.Chart, p Package) error {
	wanted, bundled := c.Metadata.Dependencies, slices.Clone(c.Dependencies())
	if c.Lock != nil {
		wanted = c.Lock.Dependencies
	}
	var failures []error
	for _, d := range wanted {
		if d == nil || slices.ContainsFunc(bundled, func(sub *chart.Chart) bool { return sub.Name() == d.Name }) {
			continue
		}
		// All are asked for even after a failure, so that one fetch gets them all.
		if sub, err := r.dependencyOf(p, d); err != nil {
			failures = append(failures, fmt.Errorf("dependency %s: %w", d.Name, err))
		} else {
			c.AddDependency(sub)
		}
	}
	return cmp.Or(failures...)
}

func (r *chartReader) dependencyOf(p Package, d *chart.Dependency) (*chart.Chart, error) {
	located := Package{Files: p.Files}
	switch folder, isLocal := strings.CutPrefix(d.Repository, "file://"); {
	case isLocal:
		located.Path = source.Resolve(path.Join(p.Path, folder))
	case !strings.Contains(d.Repository, "://") || r.dependency == nil:
		return nil, errors.New("it is not in charts/, and has no repository URL to get it from")
	default:
		var err error
		if located, err = r.dependency(d.Repository, d.Name, d.Version); err != nil {
			return nil, err
		}
	}
	sub, err := r.chart(located)
	if err == nil && d.Version != "" && !chartutil.IsCompatibleRange(d.Version, sub.Metadata.Version) {
		err = fmt.Errorf("its version is %s, which is not %s", sub.Metadata.Version, d.Version)
	}
	return sub, err
}

func (r *chartReader) replaceValues(c *chart.Chart, p Package) error {
	merged := map[string]any{}
	for _, name := range p.ValuesFiles {
		if name = source.Resolve(name); p.isPublished() {
			name = path.Join(p.Path, name)
		}
		data, err := r.file(p.Files, name)
		if errors.Is(err, fs.ErrNotExist) {
			if p.IgnoreMissingValuesFiles {
				continue
			}
			return fmt.Errorf("the values file %s %s", name, p.Files.WhyMissing(name))
		}
		values, unreadable := common.ReadValues(data)
		if err = cmp.Or(err, unreadable); err != nil {
			return fmt.Errorf("the values file %s: %w", name, err)
		}
		merged = loader.MergeMaps(merged, values)
		c.Values = merged
	}
	return nil
}

func setVersion(c *chart.Chart, p Package) error {
	version, err := semver.NewVersion(c.Metadata.Version)
	if err != nil {
		return err
	}
	if tag, err := semver.NewVersion(strings.ReplaceAll(p.Tag, "_", "+")); err == nil && !tag.Equal(version) {
		return fmt.Errorf("the tag %s is not the chart's version, %s", p.Tag, c.Metadata.Version)
	}
	if p.Build == "" {
		return nil
	}
	built, err := version.SetMetadata(p.Build)
	c.Metadata.Version = built.String()
	return err
}

// copyChart copies what Helm changes while it works out a release's sub-charts.
func copyChart(c *chart.Chart) *chart.Chart {
	copied, metadata := *c, *c.Metadata
	copied.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, d := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*d)
	}
	copied.SetDependencies()
	for _, sub := range c.Dependencies() {
		copied.AddDependency(copyChart(sub))
	}
	return &copied
}
