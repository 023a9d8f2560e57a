package project

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
)

// Mode picks the kinds that a policy preserves.
type Mode string

// The modes.
const (
	None     Mode = "none"
	Stateful Mode = "stateful"
	Custom   Mode = "custom"
)

// Preservation is a policy: the kinds that stay in the cluster when their
// kustomization goes. The zero value is [Stateful].
type Preservation struct {
	Mode          Mode     `key:"mode" enum:"none|stateful|custom" doc:"stateful (the default) keeps claims, Secrets and ConfigMaps; custom keeps keep_resources; none keeps nothing."`
	KeepResources []string `key:"keep_resources" format:"kind" doc:"The kinds that mode custom keeps."`
}

// Kinds returns the kinds that the policy preserves. Callers must not change them.
func (p Preservation) Kinds() []string {
	switch p.Mode {
	case None:
		return nil
	case Custom:
		return p.KeepResources
	default:
		return []string{"PersistentVolumeClaim", "Secret", "ConfigMap"}
	}
}

// Preserves reports whether the policy preserves a kind.
func (p Preservation) Preserves(kind string) bool { return slices.Contains(p.Kinds(), kind) }

// overlaid returns the policy with the keys that an override gives.
func (p Preservation) overlaid(override Preservation) Preservation {
	p.Mode = cmp.Or(override.Mode, p.Mode, Stateful)
	if override.KeepResources != nil {
		p.KeepResources = override.KeepResources
	}
	return p
}

// checkPolicy warns of a policy that keeps less than it seems to.
func (d *Deployment) checkPolicy(u *Unit) {
	policy := u.Preservation
	switch {
	case policy.Mode == Custom && len(policy.KeepResources) == 0:
		d.add(u.Where("preservation", "mode").Report(finding.Warning, DoubtfulPreservation,
			"list kinds under keep_resources, or say mode: none", "mode custom without keep_resources preserves nothing"))
	case policy.Mode == Stateful && (u.Override.Preservation.Mode == "" || u.Override.Preservation.KeepResources != nil):
		if i := slices.IndexFunc(policy.KeepResources, func(kind string) bool { return !policy.Preserves(kind) }); i >= 0 {
			d.add(u.Where("preservation", "keep_resources").Report(finding.Warning, DoubtfulPreservation,
				"say mode: custom, and list every kind to keep", "%s is not preserved: only mode custom reads keep_resources", policy.KeepResources[i]))
		}
	}
}
