package generate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// declared is a Namespace or a CRD, and the unit that deploys it.
type declared struct {
	Manifest
	by *part
}

// checkPreservation reports the policies of the cluster that cannot hold.
func (r *Result) checkPreservation(parts []*part) {
	prunable, crds := map[string]declared{}, map[string][]declared{}
	for _, p := range parts {
		for _, m := range p.survey.namespaces {
			if p.prunes(m) {
				prunable[p.expand(m.Name())] = declared{m, p}
			}
		}
		for _, m := range p.survey.crds {
			crds[definedKind(m)] = append(crds[definedKind(m)], declared{m, p})
		}
	}
	for _, p := range parts {
		if len(p.Preservation.Kinds()) == 0 {
			continue
		}
		p.checkOwnPolicy()
		p.checkCustomKinds(crds)
		for written, held := range p.survey.protection.holders {
			if namespace, found := prunable[p.expand(written)]; found {
				p.reportPrunable(namespace, held.Kind(), "any mode but none")
			}
		}
	}
}

func (p *part) prunes(m Manifest) bool { return *p.Settings.Prune && !marked(m.Object) }

func (p *part) reportPrunable(owner declared, heldKind, policy string) {
	f := owner.remark(finding.Error, BrokenPreservation, nil,
		fmt.Sprintf("annotate it with %s: disabled, or give %s %s", pruneKey, owner.by.ID(), policy),
		fmt.Sprintf("%s can prune this %s, which would delete what %s preserves in its %s", owner.by.ID(), owner.Kind(), p.ID(), heldKind))
	f.SetAt = owner.by.Where("preservation", "mode").Position()
	owner.by.report(f)
}

func (p *part) checkOwnPolicy() {
	if *p.Settings.Force {
		p.result.add(p.Where("force").Report(finding.Error, BrokenPreservation,
			"annotate only the objects that need it with "+kustomizeGroup+"/force: enabled, or set preservation mode none",
			"force lets Flux delete what %s preserves in order to recreate it", p.ID()))
	}
	for _, m := range p.survey.protection.claimers {
		field := []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}
		if p.expand(m.Text(field...)) == "Delete" {
			p.report(m.remark(finding.Error, BrokenPreservation, manifest.Keys(field...), "set it to Retain, or set preservation mode none",
				"Kubernetes deletes this StatefulSet's claims with it, although the policy preserves claims"))
		}
	}
}

// checkCustomKinds follows each preserved custom kind to its CRD.
func (p *part) checkCustomKinds(crds map[string][]declared) {
	pr := &p.survey.protection
	for _, kind := range p.Preservation.Kinds() {
		if !isCustom(kind) {
			continue
		}
		i := slices.IndexFunc(pr.custom, func(m Manifest) bool { return m.Kind() == kind })
		if i < 0 && len(crds[kind]) == 0 {
			p.checkSpelling(kind)
		}
		if i >= 0 && len(crds[kind]) == 0 {
			f := p.Where("preservation", "keep_resources").Report(finding.Info, UnprovenPreservation, "make sure that whatever installs it keeps it",
				"no manifest of this cluster has the CRD of %s; if it is deleted, the preserved objects go too", kind)
			f.Unchecked = 1
			p.result.add(f)
		}
		for _, crd := range crds[kind] {
			held := len(pr.releases) > 0 || i >= 0 && pr.custom[i].ID().Group == crd.Text("spec", "group")
			if held && crd.by.prunes(crd.Manifest) && !crd.by.Preservation.Preserves(kind) {
				p.reportPrunable(crd, kind, "a custom policy that keeps "+kind)
			}
		}
	}
}

// checkSpelling reports a kept kind that nothing has, if it is close to one that exists.
func (p *part) checkSpelling(kind string) {
	kinds := slices.Collect(maps.Keys(wellKnown()))
	for _, m := range p.survey.Objects {
		kinds = append(kinds, m.Kind())
	}
	meant := finding.Closest(kind, kinds)
	if kind == "PVC" {
		meant = kindClaim
	}
	if meant == "" || p.Preservation.Preserves(meant) {
		return
	}
	severity := finding.Error
	if p.survey.Unknown || len(p.survey.protection.releases) > 0 {
		severity = finding.Warning // a chart may have the kind
	}
	p.result.add(p.Where("preservation", "keep_resources").Report(severity, BrokenPreservation, "did you mean "+meant+"?",
		"no manifest has the kind %s, so it preserves nothing", kind))
}
