package helmrelease

import (
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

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
	return remediates(upgrade, retryByDefault) && upgrade.Text("remediation", "strategy") == "uninstall"
}

// UninstallsFailedInstall is like [UninstallsOnFailure] for an install, which has no other remedy.
func UninstallsFailedInstall(release manifest.Object, retryByDefault bool) bool {
	return remediates(release.Map("spec", "install"), retryByDefault)
}

func remediates(action manifest.Object, retryByDefault bool) bool {
	if name := action.Text("strategy", "name"); name == "RetryOnFailure" || name == "" && retryByDefault {
		return false
	}
	retries := action.Get("remediation", "retries")
	return retries != nil && retries != int64(0) || action.Bool("remediation", "remediateLastFailure")
}

// HookIsTransient reports whether Helm deletes a hook as soon as it has run.
func HookIsTransient(hook manifest.Object) bool {
	return strings.Contains(hook.Annotation("helm.sh/hook-delete-policy"), "hook-succeeded")
}
