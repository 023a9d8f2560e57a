package generate

import (
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// Inspector builds the manifests of a Flux Kustomization as Flux would, but stops
// before substitution. It is given the spec, and called from many goroutines.
type Inspector func(spec manifest.Object) Manifests

// Locator says where a field is written.
type Locator = func(field manifest.Path) manifest.Position

// Manifests is what an [Inspector] found. Clusters share it, so whatever gives a
// position takes a [Locator] for the fields below the asking cluster's spec.
type Manifests struct {
	Objects []Manifest
	// Unknown is set if the folder gives more than Objects, or does not build.
	Unknown bool
	// Findings, if not nil, says why.
	Findings func(spec Locator) []finding.Finding
}

// Manifest is one object of a template, with its variables still in it.
type Manifest struct {
	manifest.Object
	// PatchName is the name that a patch must target. It lacks the prefix and
	// suffix of the folder's own kustomization file, which come after patches.
	PatchName string
	// Needs has a field for each variable that is used without a default.
	Needs map[string]manifest.Path
	// Locate says where a field is written or, in a text of many lines, a part of it.
	Locate func(spec Locator, field manifest.Path, part string) manifest.Position
}

// remark is a finding about a field of a manifest, before it has its position.
type remark struct {
	finding.Finding
	in    Manifest
	field manifest.Path
	part  string
}

func (m Manifest) remark(severity finding.Severity, code finding.Code, field manifest.Path, hint, message string) remark {
	f := finding.Finding{Severity: severity, Code: code, Message: message, Hint: hint, Object: m.Ref(), Field: field.String()}
	return remark{Finding: f, in: m, field: field}
}

// report adds remarks on the part's manifests to the result.
func (p *part) report(remarks ...remark) {
	for _, r := range remarks {
		r.Position = r.in.Locate(p.locateInSpec, r.field, r.part)
		r.Object.Name, r.Object.Namespace = p.expand(r.Object.Name), p.expand(r.Object.Namespace)
		p.result.add(r.Finding)
	}
}

func (p *part) locateInSpec(field manifest.Path) manifest.Position {
	return p.locate(append(manifest.Keys("spec"), field...)).Position()
}

// survey is all that follows from a kustomization's manifests and its policy,
// whatever its values. Clusters share it.
type survey struct {
	Manifests
	remarks    []remark
	workloads  []workload
	namespaces []Manifest
	crds       []Manifest
	protection protection
}

type surveyKey struct {
	kustomization          *project.Kustomization
	targetNamespace, kinds string
	customised             manifest.Digest // of the components, images and patches, if there are any
}

// survey inspects the manifests that a spec gives. The spec has the policy's
// mark in its patches, so the objects show what will really be marked.
func (g *Generator) survey(u *project.Unit, spec manifest.Object) *survey {
	key := surveyKey{kustomization: u.Kustomization, targetNamespace: spec.Text("targetNamespace"), kinds: strings.Join(u.Preservation.Kinds(), "|")}
	if s := &u.Settings; len(s.Components)+len(s.Images)+len(s.Patches) > 0 {
		key.customised = manifest.Sum(spec["components"], spec["images"], spec["patches"])
	}
	return g.surveys.Get(key, func() *survey {
		s := &survey{Manifests: g.inspect(spec.Clone())}
		for _, m := range s.Objects {
			switch id := m.ID(); {
			case id.Is("", "Namespace"):
				s.namespaces = append(s.namespaces, m)
			case id.Is("apiextensions.k8s.io", kindCRD):
				s.crds = append(s.crds, m)
			default:
				s.workloads = appendWorkload(s.workloads, m)
			}
		}
		s.protection = g.protect(u, s)
		return s
	})
}
