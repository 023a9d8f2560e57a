package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// Removal judges an object of earlier output that is no longer generated. now is
// its cluster's present result, or nil if the cluster has left the project.
//
// Flux reads marks from live objects, so they must be deployed before the removal.
// It is an error if the earlier object lacks any that the policy now asks for.
// The finding has no position.
func (g *Generator) Removal(earlier manifest.Object, now *Result) finding.Finding {
	f := finding.Finding{Severity: finding.Info, Code: RemovedObject, Object: earlier.Ref()}
	f.Message = earlier.Kind() + " " + earlier.Name() + " is no longer generated"
	if marked(earlier) {
		f.Message += "; it is marked, so Flux leaves it in the cluster"
	}
	if !earlier.ID().Is(kustomizeGroup, "Kustomization") {
		return f
	}
	policy, successor := g.policyFor(earlier, now)
	if successor != "" {
		f.Message += fmt.Sprintf(", and %s takes its path: Flux deletes the one and creates the other", successor)
	}
	if !earlier.Bool("spec", "prune") {
		f.Message += "; it does not prune, so its objects stay"
		return f
	}
	if lacking := g.lackingMarks(earlier, policy); len(lacking) > 0 {
		f.Severity, f.Code = finding.Error, UnmarkedRemoval
		f.Message = fmt.Sprintf("removing %s would delete data that its policy preserves: the earlier output does not mark %s",
			earlier.Name(), strings.Join(lacking, ", "))
		f.Hint = "keep it enabled under its old name, generate, and let Flux apply that before you remove it; " +
			"or, if the data may go, disable it with preservation mode none"
		return f
	}
	if kinds := PreservedKinds(earlier); len(kinds) > 0 {
		f.Message += "; Flux deletes its objects but for these kinds: " + strings.Join(kinds, ", ")
	} else {
		f.Severity = finding.Warning
		f.Message += "; it preserves nothing, so Flux deletes all its objects, data included"
	}
	return f
}

// policyFor finds the policy that now holds for an earlier Kustomization: that of
// the unit of its name, else of the kustomization at its path. The successor is an
// enabled unit at that path.
func (g *Generator) policyFor(earlier manifest.Object, now *Result) (policy project.Preservation, successor string) {
	var units []*project.Unit
	if now != nil {
		units = now.Deployment.Units
	}
	if i := slices.IndexFunc(units, func(u *project.Unit) bool { return u.Name == earlier.Name() }); i >= 0 {
		return units[i].Preservation, ""
	}
	if k := g.kustomizationAt(earlier.Text("spec", "path")); k != nil {
		for _, u := range units {
			if u.Enabled && u.Kustomization.Dir == k.Dir && u.Namespace == namespaceOf(earlier) {
				return u.Preservation, u.Name
			}
		}
		return k.Preservation, ""
	}
	return project.Preservation{Mode: project.None}, ""
}

func namespaceOf(kustomization manifest.Object) string {
	return cmp.Or(kustomization.Text("spec", "targetNamespace"), kustomization.Text("spec", "postBuild", "substitute", "namespace"))
}

// lackingMarks lists what the policy preserves and the earlier Kustomization does not protect.
func (g *Generator) lackingMarks(earlier manifest.Object, policy project.Preservation) []string {
	unmarked := func(marks []string) []string {
		return slices.DeleteFunc(slices.Clone(policy.Kinds()), func(kind string) bool { return slices.Contains(marks, kind) })
	}
	lacking := unmarked(PreservedKinds(earlier))
	if len(lacking) > 0 || len(policy.Kinds()) == 0 {
		return lacking
	}
	// The manifests may have gained a chart or a CRD since the output was generated.
	for _, m := range g.inspect(earlier.Map("spec")).Objects {
		id := m.ID()
		chart := id.Is(helmGroup, "HelmRelease") && len(unmarked(keptKinds(m.Object))) > 0
		if !marked(m.Object) && (chart || id.Kind == kindCRD && policy.Preserves(definedKind(m))) {
			lacking = append(lacking, id.Kind+" "+id.Name)
		}
	}
	return lacking
}
