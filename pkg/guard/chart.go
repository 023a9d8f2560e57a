package guard

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// generatedChart mirrors how helm-controller keeps the HelmChart or OCIRepository that it
// makes from spec.chart: by a server-side apply at every reconcile, whatever drift detection says.
type generatedChart struct {
	*trial
	hold *hold
}

// ChartOf names the source object that a HelmRelease's spec.chart stands for.
func ChartOf(release manifest.Object) (manifest.ID, bool) {
	template := release.Map("spec", "chart")
	return manifest.ID{
		Group: sourceGroup, Kind: cmp.Or(template.Kind(), "HelmChart"),
		Namespace: cmp.Or(template.Text("spec", "sourceRef", "namespace"), release.Namespace()), Name: release.Namespace() + "-" + release.Name(),
	}, template != nil && release.Kind() == string(HelmRelease)
}

func (o *Owner) generates(id manifest.ID) bool {
	chart, ok := ChartOf(o.Object)
	return ok && chart == id
}

func newGeneratedChart(t *trial) generatedChart {
	release := t.owner.Object
	template := release.Map("spec", "chart")
	defaults := manifest.Object{"interval": release.Get("spec", "interval"), "version": "*", "reconcileStrategy": "ChartVersion"}
	if t.id.Kind == "OCIRepository" {
		defaults = manifest.Object{"interval": defaults["interval"], "layerSelector": map[string]any{
			"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "operation": "copy",
		}}
	}
	spec := template.Map("spec").Without("sourceRef", "namespace").Without("sourceRef", "apiVersion")
	for key, value := range defaults {
		if spec[key] == nil {
			spec = spec.With(value, key)
		}
	}
	declared := template.Without("kind").With(map[string]any(spec), "spec")
	t.declared, t.serverSide = declaration{object: declared, manifest: declared, proof: "the HelmRelease's spec.chart"}, true
	t.addOwnerLabels(helmGroup)
	chart := generatedChart{trial: t}
	if release.Bool("spec", "suspend") {
		chart.hold = t.fluxHold(nil)
	}
	return chart
}

func (c generatedChart) exempt() (Result, bool) { return Result{}, false }

func (c generatedChart) reapplied() []manifest.Object { return nil }

func (c generatedChart) deleted() Result {
	return c.hold.delay("helm-controller makes this object from the HelmRelease's spec.chart, so it creates it again.", c.nextReconcile())
}

func (c generatedChart) written(fields []field) []Result {
	results := slices.Repeat([]Result{stays(c.saysUndeclared() + ", so Flux leaves it alone.")}, len(fields))
	for i, f := range fields {
		switch unit := f.path.serverUnit(); c.claim(f, unit) {
		case agrees:
			results[i] = c.agreed()
		case differs:
			results[i] = c.hold.delay(c.saysDeclared(f, unit), c.nextReconcile())
		case undeclared:
		}
	}
	return results
}
