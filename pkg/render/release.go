package render

import "github.com/keelson/keelson/pkg/manifest"

// Chart is a chart as source-controller packages it.
type Chart interface {
	Name() string
	Version() string
	// Digest covers its files.
	Digest() manifest.Digest
	// EachFile visits its files, and those of its sub-charts.
	EachFile(visit func(name string, data []byte))
}

// ReleaseAction is what helm-controller does for a HelmRelease.
type ReleaseAction int

// A render with no [Root.Earlier] installs every release.
const (
	Install ReleaseAction = iota
	Upgrade
	// NoAction leaves the release as it is, since nothing changes that helm-controller looks at.
	NoAction
)

// Release is what Helm records of a HelmRelease.
type Release struct {
	// Switches lists the fields that decide those of its values which Git does not show, and which choose among objects.
	Switches []Field
	Action   ReleaseAction
	Chart    Chart
	// Stale says that the chart's files have changed and its version has not, so that Chart is the earlier one.
	Stale bool
	// ChartSpec covers the spec of its HelmChart, and Config all else whose change starts an upgrade.
	ChartSpec, Config manifest.Digest
	// ClientSide says that Helm applies with patches of its own, and not server-side.
	ClientSide bool
	// UninstallsOnFailure says that helm-controller uninstalls the release if Action fails.
	UninstallsOnFailure bool
}
