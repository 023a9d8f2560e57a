package expand

import "github.com/keelson/keelson/pkg/helm"

// input gives all that Helm is told about the release.
func (r *release) input(chart *helm.Chart, v *values) helm.Release {
	return helm.Release{
		Object: r.owner.Data, Chart: chart, Values: v.merged,
		Kubernetes: r.view.Root().Kubernetes, APIs: r, BeforeFlux29: r.view.Flux() < 9,
	}
}
