package guard

import "github.com/keelson/keelson/pkg/manifest"

// SyncPolicy is what an owner does by itself. A nil field does not apply to its kind.
type SyncPolicy struct {
	// Tool is "fluxcd" or "argocd".
	Tool string `json:"tool"`
	// Auto says whether new revisions are applied, and SelfHeal whether drift is corrected.
	Auto      *bool  `json:"auto"`
	SelfHeal  *bool  `json:"selfHeal"`
	Prune     *bool  `json:"prune"`
	Suspended *bool  `json:"suspended"`
	Interval  string `json:"interval,omitempty"`
}

// SyncPolicy returns the owner's policy, or nil if it was not read or has none.
func (o *Owner) SyncPolicy() *SyncPolicy {
	spec := o.Object.Map("spec")
	active := !spec.Bool("suspend")
	flux := &SyncPolicy{Tool: "fluxcd", Auto: &active, SelfHeal: &active, Suspended: new(!active), Interval: spec.Text("interval")}
	switch {
	case o.Object == nil || o.Kind == Release:
		return nil
	case o.Kind == Kustomization:
		flux.Prune = new(spec.Bool("prune"))
		return flux
	case o.Kind == HelmRelease:
		flux.SelfHeal = new(active && spec.Text("driftDetection", "mode") == "enabled")
		return flux
	case o.Kind == ApplicationSet:
		updates := o.updatesApplications()
		return &SyncPolicy{Tool: "argocd", Auto: &updates, SelfHeal: &updates}
	}
	automated := automation(o.Object)
	return &SyncPolicy{Tool: "argocd", Auto: new(automated != nil), SelfHeal: new(automated.Bool("selfHeal")), Prune: new(automated.Bool("prune"))}
}

// automation returns an Application's syncPolicy.automated if that is on. An empty one is.
func automation(app manifest.Object) manifest.Object {
	automated := app.Map("spec", "syncPolicy", "automated")
	if automated.Get("enabled") == false {
		return nil
	}
	return automated
}
