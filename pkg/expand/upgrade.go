package expand

import (
	"context"

	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
)

// input gives all that Helm is told about the release.
func (r *release) input(chart *helm.Chart, v *values) helm.Release {
	return helm.Release{
		Object: r.owner.Data, Chart: chart, Values: v.merged,
		Kubernetes: r.view.Root().Kubernetes, APIs: r, BeforeFlux29: r.view.Flux() < 9,
	}
}

// deployedChart gives the chart that helm-controller deploys with the given values.
func (r *release) deployedChart(ctx context.Context, _ manifest.Object) *helm.Chart {
	return r.chart(ctx)
}
