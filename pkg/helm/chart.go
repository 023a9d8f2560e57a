package helm

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/internal/worker"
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

// ValuesFilesOf reads the spec of a HelmChart. To source-controller, a list of
// just values.yaml is no list, and adds nothing to the chart's version.
func ValuesFilesOf(spec manifest.Object) []string {
	files := spec.Texts("valuesFiles")
	if len(files) == 1 && path.Clean(files[0]) == chartutil.ValuesfileName {
		return nil
	}
	return files
}

// Chart is an opened [Package]. It is safe for concurrent use.
//
// It holds only the chart's files: a worker process does all parsing and rendering.
type Chart struct {
	// digest covers files, and the version that Flux gives the chart.
	digest, files manifest.Digest
	bundle        func() (*bundle, error)
	summary       func() summary
	limits        worker.Limits
}

// summary is what loading a chart tells.
type summary struct {
	Name, Version string
	// Missing are the dependencies that have to be added before it can be loaded.
	Missing []requirement
	// Failure is why it cannot be loaded.
	Failure string
}

// Name is the chart's own name, or empty if it cannot be loaded.
func (c *Chart) Name() string { return c.summary().Name }

// Version is the chart's version with [Package.Build], or empty if it cannot be loaded.
func (c *Chart) Version() string { return c.summary().Version }

// Digest stands for the chart's files, with its values files and dependencies.
func (c *Chart) Digest() manifest.Digest { return c.files }

// EachFile calls visit with the files of a chart and of its sub-charts. A chart that cannot be loaded has none.
func (c *Chart) EachFile(visit func(name string, data []byte)) {
	result, _ := c.run(context.Background(), task{ListFiles: true}, nil)
	for _, f := range result.Files {
		visit(f.Name, f.Data)
	}
}

type opened struct {
	chart *Chart
	err   error
}

// Open opens a chart. For one that is not published, it adds the dependencies
// that charts/ lacks, and an error of [Renderer.Dependency] is in its own.
func (r *Renderer) Open(p Package) (*Chart, error) {
	r.prepare()
	choice := manifest.Sum(p.Path, strings.Join(p.ValuesFiles, "\n"), p.IgnoreMissingValuesFiles)
	result := r.opened.Get(manifest.Sum(p.Files.Serial(), choice, p.Build, p.Tag), func() (o opened) {
		if p.isPublished() {
			o.chart = r.chart(p, manifest.Sum(p.Published, choice), func() (*bundle, error) { return readBundle(p) })
		} else {
			o.chart, o.err = r.build(p)
		}
		return o
	})
	return result.chart, result.err
}

// build does source-controller's part for a chart that is not published.
func (r *Renderer) build(p Package) (*Chart, error) {
	chartOf := func(b *bundle) *Chart { return r.chart(p, b.digest(), func() (*bundle, error) { return b, nil }) }
	b, err := readBundle(p)
	if err != nil {
		return nil, err
	}
	c := chartOf(b)
	if missing := c.summary().Missing; len(missing) > 0 {
		if b, err = b.withDependencies(p, missing, r.Dependency); err != nil {
			return nil, err
		}
		c = chartOf(b)
	}
	if failure := c.summary().Failure; failure != "" {
		return nil, errors.New(failure)
	}
	return c, nil
}

// chart gives the one Chart of the given files and version.
func (r *Renderer) chart(p Package, files manifest.Digest, read func() (*bundle, error)) *Chart {
	digest := manifest.Sum(files, p.Build, p.Tag)
	return r.charts.Get(digest, func() *Chart {
		history := r.histories.Get(files, func() *worker.History { return new(worker.History) })
		c := &Chart{digest: digest, files: files, bundle: sync.OnceValues(read), limits: worker.Limits{CPU: r.timeout(), History: history}}
		c.summary = sync.OnceValue(func() summary { return c.summarize(r.store) })
		return c
	})
}

func (c *Chart) summarize(disk store.Store) (s summary) {
	key := manifest.Sum(program(), "summary", c.digest)
	if get(disk, key, &s) {
		return s
	}
	result, err := c.run(context.Background(), task{}, nil)
	if err != nil {
		return summary{Failure: whyStopped(err)}
	}
	put(disk, key, result.Summary)
	return result.Summary
}
