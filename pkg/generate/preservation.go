package generate

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// protection is what a policy comes to for one kustomization's manifests.
type protection struct {
	// patches come after the mark patch: for CRDs and HelmReleases.
	patches []any
	// holders has one object that is preserved, or makes some, for each namespace as it is written.
	holders map[string]Manifest
	// custom has one object of each preserved custom kind.
	custom []Manifest
	// claimers are the StatefulSets whose claims are to stay.
	claimers []Manifest
	releases []Manifest
}

// protect works out the patches that depend on the manifests, and adds the
// faults that do not depend on values to the survey's remarks.
func (g *Generator) protect(u *project.Unit, s *survey) protection {
	policy := u.Preservation
	if len(policy.Kinds()) == 0 {
		return protection{}
	}
	pr := protection{holders: map[string]Manifest{}}
	for _, m := range s.Objects {
		s.remarks = append(s.remarks, pr.add(policy, m)...)
	}
	var crds []string
	for _, crd := range s.crds {
		if policy.Preserves(definedKind(crd)) {
			crds = append(crds, crd.PatchName)
		}
	}
	if len(crds) > 0 {
		pr.patches = append(pr.patches, g.mark(pruneKey, "disabled", map[string]any{"kind": kindCRD, "name": anyOf(crds)}))
	}
	patches, remarks := g.keepPatches(policy.Kinds(), pr.releases, s.Unknown)
	pr.patches, s.remarks = append(pr.patches, patches...), append(s.remarks, remarks...)
	return pr
}

func definedKind(crd Manifest) string { return crd.Text("spec", "names", "kind") }

func (pr *protection) add(policy project.Preservation, m Manifest) (remarks []remark) {
	const forceKey = kustomizeGroup + "/force"
	namespace := m.Namespace()
	switch id := m.ID(); {
	case id.Is(helmGroup, "HelmRelease"):
		pr.releases = append(pr.releases, m)
		namespace = cmp.Or(m.Text("spec", "targetNamespace"), namespace)
	case policy.Preserves(id.Kind) && marked(m.Object):
		if isCustom(id.Kind) && !slices.ContainsFunc(pr.custom, func(o Manifest) bool { return o.Kind() == id.Kind }) {
			pr.custom = append(pr.custom, m)
		}
		if flagged(m.Object, forceKey, "enabled") {
			return []remark{m.remark(finding.Error, BrokenPreservation, manifest.Keys("metadata", "annotations", forceKey),
				"remove it, or leave this kind out of the policy", "force lets Flux delete this preserved object in order to recreate it")}
		}
		if key := skipSwitch(m.Object); key != "" {
			remarks = []remark{m.remark(finding.Warning, UnprovenPreservation, manifest.Keys("metadata", "annotations", key),
				"make sure that the live object has "+pruneKey+": disabled", "Flux does not update this object, so if it exists already it never gets the mark that preserves it")}
		}
	case m.Label(PreserveLabel) != "" && !marked(m.Object) && m.Annotation(pruneKey) != "":
		return []remark{m.remark(finding.Error, BrokenPreservation, manifest.Keys("metadata", "annotations", pruneKey),
			"remove it", "this replaces the mark that preserves the object")}
	case id.Is("apps", "StatefulSet") && policy.Preserves(kindClaim) && len(m.List("spec", "volumeClaimTemplates")) > 0:
		pr.claimers = append(pr.claimers, m)
	case id.Is(kustomizeGroup, "Kustomization") && m.Bool("spec", "prune") && !marked(m.Object):
		return []remark{m.remark(finding.Warning, UnprovenPreservation, manifest.Keys("spec", "prune"),
			"make it a kustomization of the template, or give it deletionPolicy: Orphan",
			"preservation does not reach the objects of a nested Flux Kustomization")}
	default:
		return nil
	}
	if _, held := pr.holders[namespace]; !held && namespace != "" {
		pr.holders[namespace] = m
	}
	return remarks
}

// keepPatches names HelmReleases only if some have post-renderers and some do not.
// So it also reaches those of a remote base. If one of them is unlike the others,
// the build fails, which loses nothing.
func (g *Generator) keepPatches(kinds []string, releases []Manifest, mayHaveMore bool) (patches []any, remarks []remark) {
	if len(releases) == 0 && mayHaveMore {
		return []any{g.keepPatch(kinds, nil, false)}, nil
	}
	names := map[bool][]string{}
	for _, m := range releases {
		haveList := m.Get("spec", "postRenderers") != nil
		if slices.Contains(names[!haveList], m.PatchName) {
			remarks = append(remarks, m.remark(finding.Error, BrokenPreservation, manifest.Keys("spec", "postRenderers"),
				"add postRenderers: [] to the one that has none", "only one of two HelmReleases of this name has post-renderers, and a patch cannot tell them apart"))
		}
		names[haveList] = append(names[haveList], m.PatchName)
	}
	if len(names) > 1 && mayHaveMore {
		remarks = append(remarks, releases[0].remark(finding.Warning, UnprovenPreservation, nil, "add postRenderers: [] to those that have none",
			"only some HelmReleases here have post-renderers, so preservation does not reach any in a remote base"))
	}
	for _, haveList := range []bool{false, true} {
		switch {
		case len(names[haveList]) == 0:
		case len(names) == 1:
			patches = append(patches, g.keepPatch(kinds, nil, haveList))
		default:
			patches = append(patches, g.keepPatch(kinds, names[haveList], haveList))
		}
	}
	return patches, remarks
}
