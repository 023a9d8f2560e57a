package helmrelease

import "github.com/keelson/keelson/pkg/manifest"

// InstallsClientSide reports whether an install uses Helm's client-side apply, given the controller's default.
func InstallsClientSide(release manifest.Object, byDefault bool) bool {
	if serverSide, set := release.Get("spec", "install", "serverSideApply").(bool); set {
		return !serverSide
	}
	return byDefault
}

// UpgradesClientSide is like [InstallsClientSide] for an upgrade, which by default applies as the last release did.
func UpgradesClientSide(release manifest.Object, last bool) bool {
	switch release.Text("spec", "upgrade", "serverSideApply") {
	case "enabled":
		return false
	case "disabled":
		return true
	}
	return last
}

// UninstallsOnFailure reports whether helm-controller uninstalls a release whose upgrade fails.
// retryByDefault is its feature gate DefaultToRetryOnFailure.
func UninstallsOnFailure(release manifest.Object, retryByDefault bool) bool {
	upgrade := release.Map("spec", "upgrade")
	if name := upgrade.Text("strategy", "name"); name == "RetryOnFailure" || name == "" && retryByDefault {
		return false
	}
	remediation := upgrade.Map("remediation")
	retries := remediation["retries"]
	remediates := retries != nil && retries != int64(0) || remediation.Bool("remediateLastFailure")
	return remediates && remediation.Text("strategy") == "uninstall"
}
