package render

// Release is what Helm records of a HelmRelease.
type Release struct {
	// Chart and Version are those of Chart.yaml, as source-controller packages it.
	Chart, Version string
}
