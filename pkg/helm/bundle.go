package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// bundle is all that a chart is made from, read but not parsed.
type bundle struct {
	Top chartFiles
	// Builds says that source-controller adds the dependencies that Top lacks.
	Builds       bool
	Dependencies []dependency
	// ReplacesValues holds even if every values file is missing, which leaves no values.
	ReplacesValues bool
	ValuesFiles    []file
	Build, Tag     string
}

// chartFiles is a chart's folder, or one archive.
type chartFiles struct {
	IsArchive bool
	Files     []file
}

type file struct {
	Name   string
	Data   []byte
	digest manifest.Digest
}

// requirement is an entry of a chart's dependencies.
type requirement struct{ Name, Alias, Version, Repository string }

func (r requirement) isLocal() bool {
	return r.Repository == "" || strings.HasPrefix(r.Repository, "file://")
}

type dependency struct {
	Required requirement
	Chart    chartFiles
}

// digest leaves out Build and Tag.
func (b *bundle) digest() manifest.Digest {
	parts := []any{b.Top.IsArchive, digestOf(b.Top.Files), b.ReplacesValues, digestOf(b.ValuesFiles)}
	for _, d := range b.Dependencies {
		parts = append(parts, d.Chart.IsArchive, digestOf(d.Chart.Files))
	}
	return manifest.Sum(parts...)
}

func digestOf(files []file) manifest.Digest {
	var parts []any
	for _, f := range files {
		parts = append(parts, f.Name, f.digest)
	}
	return manifest.Sum(parts...)
}

func readBundle(p Package) (b *bundle, err error) {
	b = &bundle{ReplacesValues: len(p.ValuesFiles) > 0, Build: p.Build, Tag: p.Tag}
	if b.Top, err = readChart(p); err != nil {
		return nil, err
	}
	b.Builds = !p.isPublished() && !b.Top.IsArchive
	for _, name := range p.ValuesFiles {
		f, err := readValuesFile(p, source.Resolve(name))
		switch {
		case err == nil:
			b.ValuesFiles = append(b.ValuesFiles, f)
		case !p.IgnoreMissingValuesFiles || !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("the values file %w", err)
		}
	}
	return b, nil
}

// missingFile says why a file is not there.
type missingFile string

func (m missingFile) Error() string { return string(m) }
func (missingFile) Unwrap() error   { return fs.ErrNotExist }

func readValuesFile(p Package, name string) (file, error) {
	if p.isPublished() {
		if top, _, _ := strings.Cut(name, "/"); top == chartutil.TemplatesDir || top == chartutil.ChartsDir {
			return file{}, missingFile(name + " is below " + top + "/, where source-controller does not look")
		}
		name = path.Join(p.Path, name)
	} else if p.Files.Kind(name) == source.Folder {
		return file{}, errors.New(name + " is a folder")
	}
	return readFile(p.Files, name)
}

func readFile(files *source.Artifact, name string) (file, error) {
	content, err := files.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = missingFile(name + " " + files.WhyMissing(name))
	}
	return file{name, bytes.TrimPrefix(content.Data, []byte("\ufeff")), content.Digest}, err
}

// maxArchiveBytes is source-controller's limit on a chart's archive.
const maxArchiveBytes = 10 << 20

func readChart(p Package) (chartFiles, error) {
	if p.Files.Kind(p.Path) == source.Folder {
		files, err := readFolder(p)
		return chartFiles{Files: files}, err
	}
	f, err := readFile(p.Files, p.Path)
	if len(f.Data) > maxArchiveBytes {
		err = tooLarge(p.Path, maxArchiveBytes)
	}
	return chartFiles{IsArchive: true, Files: []file{f}}, err
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than %d MiB, which Flux refuses", name, limit>>20)
}

// entryInfo is as much of a file's information as ignore rules read.
type entryInfo struct {
	fs.FileInfo
	isDir bool
}

func (e entryInfo) IsDir() bool { return e.isDir }

func ignoreRules(p Package) (*ignore.Rules, error) {
	if p.isPublished() {
		return ignore.Empty(), nil
	}
	f, _ := readFile(p.Files, path.Join(p.Path, ignore.HelmIgnore)) // most charts have none
	rules, err := ignore.Parse(bytes.NewReader(f.Data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	return rules, nil
}

// readFolder applies the limits of Helm's loader, as helm-controller gets every chart as an archive.
func readFolder(p Package) (files []file, err error) {
	if _, err := readFile(p.Files, path.Join(p.Path, chartutil.ChartfileName)); err != nil {
		return nil, err
	}
	rules, err := ignoreRules(p)
	if err != nil {
		return nil, err
	}
	var total int64
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		for _, entry := range p.Files.List(path.Join(p.Path, folders[0])) {
			name := path.Join(folders[0], entry.Name)
			if rules.Ignore(name, entryInfo{isDir: entry.Kind == source.Folder}) {
				continue
			}
			if entry.Kind == source.Folder {
				folders = append(folders, name)
				continue
			}
			f, err := readFile(p.Files, path.Join(p.Path, name))
			switch total += int64(len(f.Data)); {
			case err != nil:
				return nil, err
			case int64(len(f.Data)) > archive.MaxDecompressedFileSize:
				return nil, tooLarge(f.Name, archive.MaxDecompressedFileSize)
			case total >= archive.MaxDecompressedChartSize:
				return nil, tooLarge(p.Path, archive.MaxDecompressedChartSize)
			}
			f.Name = name
			files = append(files, f)
		}
	}
	return files, nil
}

// withDependencies asks for all even after a failure, so that one fetch gets them all.
func (b *bundle) withDependencies(p Package, missing []requirement, find func(repository, name, version string) (Package, error)) (*bundle, error) {
	complete := *b
	var failures []error
	for _, required := range missing {
		files, err := readDependency(p, required, find)
		if err != nil {
			failures = append(failures, fmt.Errorf("dependency %s: %w", required.Name, err))
		}
		complete.Dependencies = append(complete.Dependencies, dependency{required, files})
	}
	return &complete, cmp.Or(failures...)
}

func readDependency(p Package, required requirement, find func(repository, name, version string) (Package, error)) (chartFiles, error) {
	bundled := path.Join(p.Path, chartutil.ChartsDir, required.Name)
	switch folder, isLocal := strings.CutPrefix(required.Repository, "file://"); {
	case isLocal:
		return readChart(Package{Files: p.Files, Path: source.Resolve(path.Join(p.Path, folder))})
	case required.Repository == "" && p.Files.Kind(bundled) != source.Missing:
		return readChart(Package{Files: p.Files, Path: bundled})
	case !strings.Contains(required.Repository, "://") || find == nil:
		return chartFiles{}, errors.New("it is not in charts/, and has no repository URL to get it from")
	}
	remote, err := find(required.Repository, required.Name, required.Version)
	if err != nil {
		return chartFiles{}, err
	}
	return readChart(remote)
}
