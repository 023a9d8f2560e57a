package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

func isRelease(owner *render.Owner) bool { return owner.ID().Is(helm.Group, "HelmRelease") }

// inRelease is false for the objects of a chart that Helm applies but does not track.
func inRelease(object *render.Object) bool { return !object.Hook && !object.InCRDsFolder }

// reinstall names the change for which helm-controller uninstalls a release and installs it anew.
// The chart's name is that in Chart.yaml, or else the one under which it is published.
func reinstall(owner, now *render.Owner) string {
	switch {
	case !isRelease(owner):
		return ""
	case owner.Release != nil && now.Release != nil:
		return helmrelease.Reinstall(owner.Data, now.Data, owner.Release.Chart.Name(), now.Release.Chart.Name())
	}
	return helmrelease.Reinstall(owner.Data, now.Data, chartName(owner), chartName(now))
}

func chartName(owner *render.Owner) string {
	var referent manifest.Object
	for _, input := range owner.Inputs {
		if ref := owner.Spec().Map("chartRef"); input.Ref.Kind == ref.Text("kind") && input.Ref.Name == ref.Text("name") {
			referent = input.Data
		}
	}
	if name := helmrelease.PublishedName(owner.Data, referent); name != "" || owner.Release == nil {
		return name
	}
	return owner.Release.Chart.Name()
}

func upgrades(now *render.Owner) bool {
	return now.Release != nil && now.Release.Action == render.Upgrade
}

// followHooks finds the hooks that hold data and that an install or an upgrade runs again.
// Unless a hook says otherwise, Helm deletes the earlier one first, whatever its resource policy.
func (c *comparison) followHooks(owner, now *render.Owner, action string) {
	for _, hook := range now.Objects {
		if !hook.Hook || !c.mayLoseData(hook) {
			continue
		}
		events, policy := strings.ToLower(hook.Data.Annotation("helm.sh/hook")), hook.Data.Annotation("helm.sh/hook-delete-policy")
		recreated := policy == "" || strings.Contains(policy, "before-hook-creation")
		// One that goes as soon as it has run holds nothing.
		if !strings.Contains(events, "-"+action) || !recreated || helmrelease.HookIsTransient(hook.Data) {
			continue
		}
		// One that only an uninstall runs is not there yet.
		if earlier := c.base.find(c.key(hook), owner); earlier != nil && (action != "delete" || strings.Contains(events, "-install") || strings.Contains(events, "-upgrade")) {
			c.delete(earlier, fate{remedy: "have the chart run the hook only on the first install"}.
				because("it is a hook of %s, which Helm deletes and creates anew on each %s", now.ID(), action))
		}
	}
}

// followRemediation finds what goes when helm-controller uninstalls a release whose install or upgrade
// fails. Helm then deletes what the failed release lists, so it is the head's marks that count.
func (c *comparison) followRemediation(now *render.Owner) {
	if now.Release == nil || !now.Release.UninstallsOnFailure {
		return
	}
	var exposed []*render.Object
	for _, object := range now.Objects {
		if earlier := c.base.find(c.key(object), now); earlier != nil && fleet.Shield(object) == "" && !c.isDeleted(earlier) {
			exposed = append(exposed, earlier)
		}
	}
	atRisk := slices.IndexFunc(exposed, c.mayLoseData)
	if atRisk < 0 {
		return
	}
	action, remedy := "install", "remove install.remediation"
	if upgrades(now) {
		action, remedy = "upgrade", "set upgrade.remediation.strategy: rollback"
	}
	i := slices.IndexFunc(now.Objects, c.isRefusedObject)
	if i < 0 {
		c.findings = append(c.findings, c.about(now.Object, finding.Warning, UninstallRisk,
			fmt.Sprintf("if this %s fails, as when a pod does not become ready, Flux uninstalls the release and deletes %s", action, c.key(exposed[atRisk]).id), remedy))
		return
	}
	f := fate{remedy: remedy}.because("the server refuses %s, so the %s of %s fails, and Flux remediates by uninstalling it", now.Objects[i].Ref, action, now.ID())
	for _, object := range exposed {
		c.delete(object, f)
	}
}

// isRefusedObject reports whether the server refuses an object of a release.
func (c *comparison) isRefusedObject(object *render.Object) bool {
	// The CRDs come before there is a release that could fail.
	if object.InCRDsFolder {
		return false
	}
	if earlier := c.base.find(c.key(object), object.Owner); earlier != nil && !object.Hook {
		return len(c.updateProblems(earlier, object)) > 0
	}
	return c.revisions.Head.CreateProblems(c.head.Rendered, c.headCRDs.of(object.Owner.Target), object).Refused()
}

// followUninstalls finds the hooks that an uninstall runs again.
func (c *comparison) followUninstalls() {
	for _, owner := range c.base.all {
		now := c.head.owners[ownerKey(owner)]
		uninstalled := c.isDeleted(owner.Object) && finalShield(owner) == "" || now != nil && reinstall(owner, now) != ""
		if isRelease(owner) && uninstalled && !owner.Spec().Bool("uninstall", "disableHooks") {
			c.followHooks(owner, owner, "delete")
		}
	}
}
