package generate

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// Inspector builds the manifests of a Flux Kustomization as Flux would, but stops
// before substitution. It is given the spec, and called from many goroutines.
type Inspector func(spec manifest.Object) Manifests

// Manifests is what an [Inspector] found.
type Manifests struct {
	Objects []Manifest
	// Unknown is set if the folder could not be built, and Findings then say why.
	Unknown  bool
	Findings []finding.Finding
}

// Manifest is one object of a template, with its variables still in it.
type Manifest struct {
	manifest.Object
	// PatchName is the name that a patch must target. It lacks the prefix and
	// suffix of the folder's own kustomization file, which come after patches.
	PatchName string
	// Locate says where a field is written.
	Locate func(manifest.Path) manifest.Position
}

func (m Manifest) report(severity finding.Severity, code finding.Code, field manifest.Path, hint, message string) finding.Finding {
	return finding.Finding{
		Severity: severity, Code: code, Message: message, Hint: hint,
		Position: m.Locate(field), Object: m.Ref(), Field: field.String(),
	}
}

// survey is all that follows from a kustomization's manifests and its policy,
// whatever its values. Clusters share it.
type survey struct {
	Manifests
	uses       []use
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
		s.Findings = slices.Clone(s.Findings)
		for i := range s.Findings {
			if s.Findings[i].File == "" {
				s.Findings[i].Position = u.Kustomization.At("path").Position()
			}
		}
		for _, m := range s.Objects {
			s.uses = appendUses(s.uses, m)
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
