// Package generate turns a project's clusters into Flux objects: a Kustomization
// for each enabled unit, the OCIRepository, and Namespaces. It builds on package
// project and does no I/O: what it must know of a template's manifests comes
// from an [Inspector]. Package output keeps the result in a folder.
package generate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// The codes of the findings that this package reports.
const (
	MissingValue         finding.Code = "missing-value"
	UnpinnedTag          finding.Code = "unpinned-tag"
	IdleHealthCheck      finding.Code = "idle-health-check"
	UnmatchedScheduling  finding.Code = "unmatched-scheduling"
	ReplacedTolerations  finding.Code = "replaced-tolerations"
	BrokenPreservation   finding.Code = "broken-preservation"
	UnprovenPreservation finding.Code = "unproven-preservation"
	UnmarkedRemoval      finding.Code = "unmarked-removal"
	RemovedObject        finding.Code = "removed-object"
)

// Options are the inputs besides the project.
type Options struct {
	// Tag is the artifact's tag for the clusters whose tag_strategy is git-sha or
	// version, or manual without a tag. The default is latest.
	Tag string
	// SkipDependencyChecks emits dependencies as they are written, right or wrong.
	SkipDependencyChecks bool
}

// Generator generates the clusters of one project, each only when asked, and does
// the work that they share once. It is safe for concurrent use.
type Generator struct {
	project *project.Project
	inspect Inspector
	options Options

	surveys memo.Recent[surveyKey, *survey]
	marks   memo.Map[string, any]
	encoder *manifest.Encoder
	texts   memo.Recent[manifest.Digest, string]
}

// remembered bounds the surveys and patch texts that are kept for other clusters. It is
// above what one cluster needs, so those that all share stay while the others come and go.
const remembered = 4096

// New makes a generator.
func New(p *project.Project, inspect Inspector, options Options) *Generator {
	g := &Generator{encoder: manifest.NewEncoder(manifest.IndentedLists), project: p, inspect: inspect, options: options}
	g.surveys.Limit, g.texts.Limit = remembered, remembered
	return g
}

// Project returns the project that is generated.
func (g *Generator) Project() *project.Project { return g.project }

// Findings returns what is wrong with the project as a whole. If any is an error,
// no cluster's result can be trusted.
func (g *Generator) Findings() []finding.Finding {
	findings := append(g.project.Findings(), idleHealthChecks(g.project)...)
	if !g.options.SkipDependencyChecks {
		findings = append(findings, g.project.CheckDependencies()...)
	}
	return findings
}

// Object is a generated object.
type Object struct {
	manifest.Object
	// Unit is what a Kustomization is made from, or what asked for a Namespace.
	// It is nil for the OCIRepository.
	Unit *project.Unit

	locate func(manifest.Path) project.Place
}

// Locate gives the place in the project's files that caused a field. For
// spec.postBuild.substitute.NAME that is the line that set the value.
func (o Object) Locate(field manifest.Path) manifest.Position { return o.locate(field).Position() }

// Result is what one cluster gets.
type Result struct {
	Deployment *project.Deployment
	// Objects has the OCIRepository, then Namespaces and Kustomizations by name.
	Objects []Object
	// Findings name the cluster. If any is an error, Objects must not be deployed.
	Findings []finding.Finding

	// DefaultsToLatest is set if the OCIRepository follows latest only because no tag was given.
	DefaultsToLatest bool

	generator *Generator
}

// Cluster generates one cluster of the project.
func (g *Generator) Cluster(c *project.Cluster) *Result {
	d := g.project.Resolve(c)
	r := &Result{Deployment: d, Findings: d.Findings, generator: g}
	if !g.options.SkipDependencyChecks {
		_, findings := d.Order()
		r.add(findings...)
	}
	if c.Spec.OCI != nil {
		r.Objects = append(r.Objects, r.ociRepository())
	}
	var parts []*part
	for _, u := range d.Units {
		if u.Enabled {
			parts = append(parts, r.newPart(u))
		}
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(a.Name, b.Name) })
	r.Objects = append(r.Objects, r.namespaces(parts)...)
	for _, p := range parts {
		r.Objects = append(r.Objects, p.kustomization())
	}
	r.checkPreservation(parts)
	r.checkScheduling(parts)
	clusters := []string{c.Name()}
	for i := range r.Findings {
		r.Findings[i].Clusters = clusters
	}
	return r
}

// AppendYAML appends the objects as a YAML stream, each after a --- line and with its keys sorted.
func (r *Result) AppendYAML(buf []byte) []byte {
	for _, o := range r.Objects {
		buf = r.generator.encoder.Append(append(buf, "---\n"...), map[string]any(o.Object))
	}
	return buf
}

func (r *Result) add(findings ...finding.Finding) { r.Findings = append(r.Findings, findings...) }

// fluxPath returns the spec.path of a kustomization. It is spelled exactly as
// Kustodian spells it, so that moving to keelson changes no live object's path.
func (g *Generator) fluxPath(t *project.Template, k *project.Kustomization) string {
	return "./" + path.Join(g.project.Config.Spec.PathPrefix, t.Dir) + "/" + strings.TrimPrefix(k.Path, "./")
}

// HasPath reports whether a Flux Kustomization's spec.path is that of one of the project's kustomizations.
func (g *Generator) HasPath(fluxPath string) bool { return g.kustomizationAt(fluxPath) != nil }

func (g *Generator) kustomizationAt(fluxPath string) *project.Kustomization {
	for _, t := range g.project.Templates {
		for _, k := range t.Spec.Kustomizations {
			if path.Clean(g.fluxPath(t, k)) == path.Clean(fluxPath) {
				return k
			}
		}
	}
	return nil
}
