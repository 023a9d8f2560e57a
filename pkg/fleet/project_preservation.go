package fleet

import (
	"fmt"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// preservation finds the policies of a project that cannot hold because of what a
// chart or a nested Kustomization applies. Package generate sees only the templates' own manifests.
func (c *inspection) preservation() []finding.Finding {
	if c.Start.Generated == nil {
		return nil
	}
	var findings []finding.Finding
	for _, owner := range c.Owners[1:] {
		if owner.Parent() == c.Owners[0] || !prunes(owner.Object) {
			continue
		}
		for _, object := range owner.Objects {
			if f, found := c.endangers(object); found {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// endangers reports whether pruning an object would delete something that is preserved.
func (c *inspection) endangers(object *render.Object) (finding.Finding, bool) {
	var holds func(manifest.ID) bool
	switch id := object.Ref.ID(); {
	case !prunes(object):
		return finding.Finding{}, false
	case id.Is("", "Namespace"):
		holds = func(other manifest.ID) bool { return other.Namespace == id.Name }
	case id.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		holds = func(other manifest.ID) bool {
			return other.Is(object.Data.Text("spec", "group"), object.Data.Text("spec", "names", "kind"))
		}
	default:
		return deletesClaims(object)
	}
	i := slices.IndexFunc(c.objects, func(other *render.Object) bool {
		return other.Data.Label(generate.PreserveLabel) != "" && other.Owner.Target == object.Owner.Target && holds(c.liveID(other))
	})
	if i < 0 {
		return finding.Finding{}, false
	}
	f := object.Finding(finding.Error, generate.BrokenPreservation, nil,
		fmt.Sprintf("%s can prune this %s, which would delete the preserved %s", object.Owner.ID(), object.Ref.Kind, c.objects[i].Ref))
	f.Hint = "add " + object.Ref.Kind + " to keep_resources of the kustomization that has the chart, or mark the object itself"
	return f, true
}

func deletesClaims(object *render.Object) (finding.Finding, bool) {
	field := []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}
	if !object.Ref.ID().Is("apps", "StatefulSet") || object.Data.Text(field...) != "Delete" || len(object.Data.List("spec", "volumeClaimTemplates")) == 0 ||
		!slices.Contains(generate.PreservedKinds(object.Owner.Parent().Data), "PersistentVolumeClaim") {
		return finding.Finding{}, false
	}
	f := object.Finding(finding.Error, generate.BrokenPreservation, manifest.Keys(field...),
		"Kubernetes deletes this StatefulSet's claims with it, although the policy preserves claims")
	f.Hint = "set it to Retain through the chart's values or a post-renderer, or set preservation mode none"
	return f, true
}
