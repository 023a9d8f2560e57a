package plan

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/render"
)

func isRelease(owner *render.Owner) bool { return owner.ID().Is(helm.Group, "HelmRelease") }

// inRelease is false for the objects of a chart that Helm applies but does not track.
func inRelease(object *render.Object) bool { return !object.Hook && !object.InCRDsFolder }

// reinstall names the change for which helm-controller uninstalls a release and installs it anew.
func reinstall(owner, now *render.Owner) string {
	if !isRelease(owner) {
		return ""
	}
	switch was, is := helm.IdentityOf(owner.Data), helm.IdentityOf(now.Data); {
	case was.Namespace != is.Namespace:
		return "targetNamespace"
	case was.Name != is.Name:
		return "releaseName"
	case was.StorageNamespace != is.StorageNamespace:
		return "storageNamespace"
	case renamesChart(owner, now) && now.Spec().Text("upgrade", "chartNameChangeStrategy") != "InPlaceUpdate":
		return "chart's name"
	}
	return ""
}

// renamesChart goes by Chart.yaml, as helm-controller does, or else by where the charts are published.
func renamesChart(owner, now *render.Owner) bool {
	for _, name := range []func(*render.Owner) string{renderedName, publishedName} {
		if was, is := name(owner), name(now); was != "" && is != "" {
			return was != is
		}
	}
	return false
}

// renderedName gives the name in a chart's Chart.yaml, with which the names of its templates start.
func renderedName(owner *render.Owner) string {
	i := slices.IndexFunc(owner.Objects, func(o *render.Object) bool { return strings.Contains(o.Template, "/templates/") })
	if i < 0 {
		return ""
	}
	name, _, _ := strings.Cut(owner.Objects[i].Template, "/")
	return name
}

func publishedName(owner *render.Owner) string {
	chart, ref := owner.Spec().Map("chart", "spec"), owner.Spec().Map("chartRef")
	for _, input := range owner.Inputs {
		switch {
		case input.Ref.Kind != ref.Text("kind") || input.Ref.Name != ref.Text("name"):
		case input.Ref.Kind == "OCIRepository":
			return path.Base(input.Data.Text("spec", "url"))
		case input.Ref.Kind == "HelmChart":
			chart = input.Data.Map("spec")
		}
	}
	if chart.Text("sourceRef", "kind") == "HelmRepository" {
		return path.Base(chart.Text("chart"))
	}
	return ""
}

// upgrades reports whether a change is sure to have Helm upgrade a release.
func upgrades(owner, now *render.Owner) bool {
	return isRelease(owner) && (!sameObjects(owner, now) ||
		!reflect.DeepEqual(owner.Spec()["values"], now.Spec()["values"]) ||
		owner.Spec().Text("chart", "spec", "version") != now.Spec().Text("chart", "spec", "version"))
}

// followHooks finds the hooks that hold data and that an install or an upgrade runs again.
// Unless a hook says otherwise, Helm deletes the earlier one first, whatever its resource policy.
func (c *comparison) followHooks(owner, now *render.Owner, action string) {
	for _, hook := range now.Objects {
		if !hook.Hook || !c.isDataKind(hook.Ref.ID().Group, hook.Ref.Kind) {
			continue
		}
		events, policy := strings.ToLower(hook.Data.Annotation("helm.sh/hook")), hook.Data.Annotation("helm.sh/hook-delete-policy")
		recreated := policy == "" || strings.Contains(policy, "before-hook-creation")
		// One that goes as soon as it has run holds nothing.
		if !strings.Contains(events, "-"+action) || !recreated || strings.Contains(policy, "hook-succeeded") {
			continue
		}
		if earlier := c.base.find(c.key(hook), owner); earlier != nil {
			c.delete(earlier, fate{remedy: "have the chart run the hook only on the first install"}.
				because("it is a hook of %s, which Helm deletes and creates anew on each %s", now.ID(), action))
		}
	}
}
