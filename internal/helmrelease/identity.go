// Package helmrelease reads from a HelmRelease what helm-controller does with it.
// It is pure and builds on package manifest alone, so that the guard can use it too.
package helmrelease

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/keelson/keelson/pkg/manifest"
)

// Identity is what Helm knows a release by. If any of it changes,
// helm-controller uninstalls the release and installs a new one.
type Identity struct {
	Name, Namespace, StorageNamespace string
}

// IdentityOf reads a HelmRelease.
func IdentityOf(release manifest.Object) Identity {
	const longest, kept = 53, 40
	spec, name := release.Map("spec"), release.Name()
	if target := spec.Text("targetNamespace"); target != "" {
		name = target + "-" + name
	}
	if name = cmp.Or(spec.Text("releaseName"), name); len(name) > longest {
		name = fmt.Sprintf("%s-%.6x", name[:kept], sha256.Sum256([]byte(name)))
	}
	own := release.Namespace()
	return Identity{name, cmp.Or(spec.Text("targetNamespace"), own), cmp.Or(spec.Text("storageNamespace"), own)}
}

// Reinstall names the change for which helm-controller uninstalls a release and
// installs it anew, or is empty. The charts' names count if both are known.
func Reinstall(before, after manifest.Object, chartBefore, chartAfter string) string {
	renamed := chartBefore != "" && chartAfter != "" && chartBefore != chartAfter
	switch was, is := IdentityOf(before), IdentityOf(after); {
	case was.Namespace != is.Namespace:
		return "targetNamespace"
	case was.Name != is.Name:
		return "releaseName"
	case was.StorageNamespace != is.StorageNamespace:
		return "storageNamespace"
	case renamed && after.Text("spec", "upgrade", "chartNameChangeStrategy") != "InPlaceUpdate":
		return "chart's name"
	}
	return ""
}

// PublishedName gives the name under which a release's chart is published, or "" if only
// its Chart.yaml tells. The referent is the object that spec.chartRef names, and may be nil.
func PublishedName(release, referent manifest.Object) string {
	chart := release.Map("spec", "chart", "spec")
	switch referent.Kind() {
	case "OCIRepository":
		return path.Base(referent.Text("spec", "url"))
	case "HelmChart":
		chart = referent.Map("spec")
	}
	if chart.Text("sourceRef", "kind") == "HelmRepository" {
		return path.Base(chart.Text("chart"))
	}
	return ""
}
