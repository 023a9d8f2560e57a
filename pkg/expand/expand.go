// Package expand gives package render what lies beyond a repository's
// Kustomizations: the objects of HelmReleases and ResourceSets, other sources and
// remote bases. It builds on packages helm, resourceset and fetch, and never uses the network.
package expand

import (
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/resourceset"
	"github.com/keelson/keelson/pkg/schema"
)

// The codes of this package's findings, besides those of packages helm and render.
const (
	ChartsOff          finding.Code = "charts-off"
	ChartNotFetched    finding.Code = "chart-not-fetched"
	ValuesFailed       finding.Code = "values-failed"
	ExternalValues     finding.Code = "external-values"
	ResourceSetFailed  finding.Code = "resourceset-failed"
	ResourceSetDropped finding.Code = "resourceset-dropped"
	DynamicInputs      finding.Code = "dynamic-inputs"
)

// Options say where files from outside the repository are. The zero value
// expands only the charts that the repository holds, and keeps nothing on disk.
type Options struct {
	// SkipCharts counts each HelmRelease as unchecked, and does not render it.
	SkipCharts bool
	// Cache, if set, holds what has been fetched. Rendered charts are kept in its folder too.
	Cache *fetch.Cache
	// Folders stand in for sources, and come before the cache.
	Folders []Folder
}

// Into returns render options with the expanders and sources added. The clusters
// are taken to have the given CRDs besides their own.
func (o Options) Into(opts render.Options, crds []*schema.CRD) render.Options {
	s := &sources{cache: o.Cache, folders: o.Folders}
	charts := &releases{skip: o.SkipCharts, sources: s, given: crds, crds: schema.FluxCRDs().With(crds...), helm: helm.Renderer{Dependency: s.dependency}}
	charts.contents.Limit = helm.RememberedObjects()
	if o.Cache != nil {
		charts.helm.Cache = o.Cache.Dir
	}
	opts.Sources = s
	opts.Expanders = append([]render.Expander{charts, resourceSets{new(resourceset.Renderer)}}, opts.Expanders...)
	return opts
}
