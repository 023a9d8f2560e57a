package expand

import (
	"context"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// input gives all that Helm is told about the release.
func (r *release) input(chart *helm.Chart, v *values) helm.Release {
	return helm.Release{
		Object: r.owner.Data, Chart: chart, Values: v.merged,
		Kubernetes: r.view.Root().Kubernetes, APIs: r.apis(), BeforeFlux29: r.view.Flux() < 9, Helm3Defaults: r.view.Gate(helm3Defaults),
		Upgrade: r.owner.Release.Action == render.Upgrade, Lookup: r.lookup(v),
	}
}

const helm3Defaults = "UseHelm3Defaults"

// deployedChart works out what helm-controller does with the release, and gives the chart that it does that with.
// If the chart is not at hand, it returns nil and has told the owner why.
func (r *release) deployedChart(ctx context.Context, values manifest.Object) *helm.Chart {
	chart := r.chart(ctx)
	if chart == nil {
		if values != nil {
			r.owner.Built = manifest.Sum(r.owner.Built, values, r.hiddenInputs())
		}
		return nil
	}
	spec, chartSpec := r.owner.Spec(), r.chartSpec()
	now := &render.Release{
		Chart: chart, ChartSpec: manifest.Sum(chartSpec),
		Config: manifest.Sum(values, spec["postRenderers"], spec["commonMetadata"], chartSpec["version"], r.hiddenInputs()),
	}
	r.owner.Release = now
	if earlier := r.view.Root().Earlier.Counterpart(r.owner); earlier != nil {
		r.follow(earlier, len(helm.ValuesFilesOf(chartSpec)) > 0)
	}
	r.setMethod()
	if r.hasNewRevision() {
		if chart = r.chart(ctx); chart == nil {
			return nil
		}
		now.Chart = chart
	}
	deployed, _ := now.Chart.(*helm.Chart)
	return deployed
}

// hasNewRevision reports whether an upgrade brings a chart whose version ends in another revision of its source.
// The repository's own revision changes with every commit.
func (r *release) hasNewRevision() bool {
	now := r.owner.Release
	if now == nil || now.Action != render.Upgrade || !strings.Contains(now.Chart.Version(), unknownRevision) {
		return false
	}
	was, source := r.view.Root().Earlier.Counterpart(r.owner).Release, r.view.Root().Source
	return was != nil && was.Chart.Digest() != now.Chart.Digest() || render.SourceID(r.chartSpec().Map("sourceRef"), r.owner.Ref.Namespace) == source
}

// revision stands in a chart's version for the commit or digest of its source.
func (r *release) revision() string {
	if r.hasNewRevision() {
		return nextRevision
	}
	return unknownRevision
}

// chartSpec gives the spec of the release's HelmChart, or nil if it has none.
func (r *release) chartSpec() manifest.Object {
	for _, input := range r.view.Inputs() {
		if input.Ref.Kind == "HelmChart" {
			return input.Data.Map("spec")
		}
	}
	return r.owner.Spec().Map("chart", "spec")
}

// hiddenInputs covers the places that values come from which Git does not show. If one changes, so may the values.
func (r *release) hiddenInputs() []any {
	covered := []any{r.owner.Spec()["valuesFrom"], r.owner.Sealed.Get("spec", "values")}
	inputs := r.view.Inputs()
	for owner := r.owner; owner != nil; owner = owner.Parent() {
		if owner != r.owner {
			inputs, covered = owner.Inputs, append(covered, owner.Spec().Get("postBuild", "substituteFrom"))
		}
		for _, input := range inputs {
			if len(input.Unknown) > 0 {
				covered = append(covered, input.Digest)
			}
		}
		if len(owner.Unknown) == 0 {
			break
		}
	}
	return covered
}

// follow mirrors when helm-controller upgrades a release, and when source-controller packages a chart anew.
func (r *release) follow(earlier *render.Owner, hasValuesFiles bool) {
	was, now := earlier.Release, r.owner.Release
	if was == nil {
		if helmrelease.Reinstall(earlier.Data, r.owner.Data, "", "") == "" {
			now.Action = render.Upgrade
		}
		return
	}
	edited, repackaged := was.Chart.Digest() != now.Chart.Digest(), was.ChartSpec != now.ChartSpec
	// A version may end in the source's revision, or in the generation of a HelmChart with values files.
	newVersion := was.Chart.Name() != now.Chart.Name() || was.Chart.Version() != now.Chart.Version() || repackaged && hasValuesFiles ||
		edited && (r.view.Root().NextUpgrade || strings.Contains(now.Chart.Version(), unknownRevision))
	switch {
	case helmrelease.Reinstall(earlier.Data, r.owner.Data, was.Chart.Name(), now.Chart.Name()) != "":
	case newVersion || was.Config != now.Config || slices.Contains(r.view.Root().Forced, earlier):
		now.Action = render.Upgrade
	default:
		now.Action = render.NoAction
	}
	if edited && !newVersion && (!repackaged || now.Action == render.NoAction) {
		now.Chart, now.Stale = was.Chart, true
	}
}

// setMethod says how Helm applies the release, and what helm-controller does if that fails.
func (r *release) setMethod() {
	now, root, data := r.owner.Release, r.view.Root(), r.owner.Data
	now.ClientSide = helmrelease.InstallsClientSide(data, r.view.Gate(helm3Defaults))
	if earlier := root.Earlier.Counterpart(r.owner); now.Action != render.Install && earlier.Release != nil {
		now.ClientSide = earlier.Release.ClientSide
	}
	if now.Action == render.Upgrade || root.Running {
		now.ClientSide = helmrelease.UpgradesClientSide(data, now.ClientSide)
	}
	// Server-side apply came with Helm 4, in Flux 2.8.
	now.ClientSide = now.ClientSide || r.view.Flux() < 8
	switch retries := r.view.Gate("DefaultToRetryOnFailure"); now.Action {
	case render.Install:
		now.UninstallsOnFailure = helmrelease.UninstallsFailedInstall(data, retries)
	case render.Upgrade:
		now.UninstallsOnFailure = helmrelease.UninstallsOnFailure(data, retries)
	case render.NoAction:
	}
}

// apis gives what the cluster serves. At an upgrade, that includes the release's own CRDs.
func (r *release) apis() helm.APIs {
	if r.owner.Release.Action != render.Upgrade {
		return r
	}
	served := withOwnAPIs{APIs: r}
	for _, object := range r.view.Root().Earlier.Counterpart(r.owner).Objects {
		served.own = append(served.own, helm.APIsOf(object.Data)...)
	}
	return served
}

type withOwnAPIs struct {
	helm.APIs
	own []string
}

func (a withOwnAPIs) Has(api string) bool { return slices.Contains(a.own, api) || a.APIs.Has(api) }
func (a withOwnAPIs) All() []string       { return append(a.APIs.All(), a.own...) }
