package board

import (
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
)

// Overview is the clusters by their templates.
type Overview struct {
	// Project says that the columns are templates. Otherwise they are Kustomizations.
	Project   bool     `json:"project"`
	Templates []string `json:"templates"`
	Clusters  []Row    `json:"clusters"`
	// Summary counts an equal finding of several clusters once, as check does.
	Summary finding.Summary `json:"summary"`
}

// Row is one cluster.
type Row struct {
	Name string `json:"name"`
	// Pending says that the rest is of earlier files, or is not there yet.
	Pending bool `json:"pending,omitempty"`
	Counts
	Kubernetes string           `json:"kubernetes,omitempty"`
	Flux       string           `json:"flux,omitempty"`
	Cells      map[string]*Cell `json:"cells,omitempty"`
}

// Overview returns what is known so far.
func (b *Board) Overview() Overview {
	r, results := b.results()
	o := Overview{Project: r.fleet.Generator != nil, Clusters: make([]Row, len(r.fleet.Clusters))}
	summary := finding.Summary{Clusters: len(o.Clusters)}
	columns := map[string]*Cell{}
	for i, c := range r.fleet.Clusters {
		o.Clusters[i] = Row{Name: c.Name, Pending: true}
		if s := results[c.Name]; s != nil {
			o.Clusters[i] = Row{c.Name, s.reading != r.number, s.total, s.kubernetes, s.flux, s.cells}
			summary.Objects += s.total.Objects
			maps.Copy(columns, s.cells)
		}
	}
	o.Templates = append([]string{}, slices.Sorted(maps.Keys(columns))...)
	o.Summary = finding.NewReport(r.findings(results, FindingQuery{}), summary).Without(r.silence).Summary
	return o
}
