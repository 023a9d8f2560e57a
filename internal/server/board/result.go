package board

import (
	"cmp"
	"path"
	"slices"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// Counts sum up a cluster, or one template on it.
type Counts struct {
	Objects   int `json:"objects,omitempty"`
	Errors    int `json:"errors,omitempty"`
	Warnings  int `json:"warnings,omitempty"`
	Unchecked int `json:"unchecked,omitempty"`
}

func (c *Counts) add(f placed) {
	if f.silenced {
		return
	}
	c.Unchecked += f.Unchecked
	switch f.Severity {
	case finding.Error:
		c.Errors++
	case finding.Warning:
		c.Warnings++
	case finding.Info:
	}
}

// Cell is one template on one cluster.
type Cell struct {
	Counts
	// State is the worst of its owners', or disabled. It is empty if all is rendered.
	State State `json:"state,omitempty"`
}

// State says why not all objects of an owner are there.
type State string

// The states.
const (
	Failed     State = "failed"
	Incomplete State = "incomplete"
	Disabled   State = "disabled"
	// Missing is something that is depended on, and that the repository does not declare.
	Missing State = "missing"
)

func stateOf(state render.State) State {
	return map[render.State]State{render.Failed: Failed, render.Incomplete: Incomplete}[state]
}

// result is all that is kept of a checked cluster. It never changes.
type result struct {
	reading  int
	total    Counts
	cells    map[string]*Cell
	findings []placed
	// public says of the places that findings point to whether the value there may be shown.
	public     map[manifest.Position]bool
	kubernetes string
	flux       string
}

// placed is a finding with the template that it concerns, if it concerns one.
type placed struct {
	finding.Finding
	template string
	// kindIn counts, by template, the objects of a kind that is unchecked as a whole.
	kindIn map[string]int
	// shared says that it is one of the whole repository.
	shared bool
	// silenced keeps it out of the counts of its cluster.
	silenced bool
}

// templates says which template each owner of a cluster belongs to. Outside a
// project each Kustomization counts as one, with the charts that it installs.
type templates map[*render.Owner]string

func templatesOf(cluster *fleet.Rendered, redactor *mask.Redactor) templates {
	generated := map[manifest.ID]string{}
	if cluster.Start.Generated != nil {
		for _, object := range cluster.Start.Generated.Objects {
			if object.Unit != nil {
				generated[object.ID()] = object.Unit.Template.Metadata.Name
			}
		}
	}
	of := templates{}
	for _, owner := range cluster.Owners {
		if cluster.Start.Generated == nil && owner.IsKustomization() {
			of[owner] = redactor.Ref(owner.Ref).Name
		} else {
			of[owner] = cmp.Or(generated[owner.ID()], of[owner.Parent()])
		}
	}
	return of
}

func summarise(r *reading, cluster *fleet.Rendered, findings []finding.Finding) *result {
	s := &result{
		reading: r.number, cells: map[string]*Cell{}, public: map[manifest.Position]bool{},
		kubernetes: cluster.Kubernetes.String(), flux: cluster.Flux.String(),
	}
	redactor := mask.For(cluster.Cluster)
	of := templatesOf(cluster, redactor)
	s.notePublic(findings, redactor)
	for owner, template := range of {
		s.total.Objects += len(owner.Objects)
		if template == "" {
			continue
		}
		cell := cmp.Or(s.cells[template], &Cell{})
		cell.Objects += len(owner.Objects)
		if owner.State != render.Whole && cell.State != Failed {
			cell.State = stateOf(owner.State)
		}
		s.cells[template] = cell
	}
	folders := map[string]string{}
	if generated := cluster.Start.Generated; generated != nil {
		for _, u := range generated.Deployment.Units {
			name := u.Template.Metadata.Name
			folders[u.Template.Dir] = name
			if s.cells[name] == nil {
				s.cells[name] = &Cell{State: Disabled}
			}
			if cell := s.cells[name]; u.Enabled && cell.State == Disabled {
				cell.State = Failed // it could not even be generated
			}
		}
	}
	all := make([]placed, 0, len(findings))
	for _, f := range finding.Merge(findings) {
		all = append(all, placed{Finding: f})
	}
	for _, f := range r.fleet.Findings {
		if len(f.Clusters) == 0 || slices.Contains(f.Clusters, cluster.Name) {
			all = append(all, placed{Finding: f, shared: true})
		}
	}
	for i, f := range all {
		if len(f.Clusters) > 0 {
			f.Clusters = []string{cluster.Name}
		}
		all[i].silenced = len(r.unsilenced([]finding.Finding{f.Finding})) == 0
	}
	s.place(all, cluster, of, folders, redactor)
	return s
}

// notePublic lets a value be shown if each error or warning that points to it is on a field that is not hidden.
func (s *result) notePublic(findings []finding.Finding, redactor *mask.Redactor) {
	for _, f := range findings {
		if f.Severity == finding.Info || f.Object.Name == "" || f.Field == "" {
			continue
		}
		for _, at := range []manifest.Position{f.Position, f.SetAt} {
			public, known := s.public[at]
			s.public[at] = (public || !known) && !redactor.IsHidden(f)
		}
	}
}

// place gives each finding the template that applies its object, else the one whose folder has its file.
// One that names no cluster counts for this one only if it has a template, or is an error.
func (s *result) place(findings []placed, cluster *fleet.Rendered, of templates, folders map[string]string, redactor *mask.Redactor) {
	if len(findings) == 0 {
		return
	}
	byObject := map[manifest.ID]string{}
	for _, owner := range cluster.Owners {
		byObject[redactor.Ref(owner.Ref).ID()] = of[owner]
		for _, object := range owner.Objects {
			byObject[redactor.Ref(object.Ref).ID()] = of[owner]
		}
	}
	for _, f := range findings {
		if f.Unchecked > 0 && f.Object.Kind != "" && f.Object.Name == "" {
			s.placeKind(f, cluster, of)
			continue
		}
		f.template = byObject[f.Object.ID()]
		for dir := path.Dir(f.File); f.template == "" && dir != path.Dir(dir); dir = path.Dir(dir) {
			f.template = folders[dir]
		}
		if len(f.Clusters) == 0 && f.template == "" && f.Severity != finding.Error {
			continue
		}
		s.total.add(f)
		if cell := s.cells[f.template]; cell != nil {
			cell.add(f)
		}
		s.findings = append(s.findings, f)
	}
}

// placeKind keeps every template that has an object of an unchecked kind from showing as passed.
func (s *result) placeKind(f placed, cluster *fleet.Rendered, of templates) {
	f.kindIn = map[string]int{}
	for _, owner := range cluster.Owners {
		for _, object := range owner.Objects {
			if object.Ref.Kind == f.Object.Kind && object.Ref.APIVersion == f.Object.APIVersion && of[owner] != "" {
				f.kindIn[of[owner]]++
			}
		}
	}
	for template, count := range f.kindIn {
		if !f.silenced {
			s.cells[template].Unchecked += count
		}
	}
	s.total.add(f)
	s.findings = append(s.findings, f)
}
