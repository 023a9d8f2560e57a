package plan

import (
	"fmt"
	"slices"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

func hasStaleChart(owner *render.Owner) bool { return owner.Release != nil && owner.Release.Stale }

// describeStaleCharts reports the charts that are edited without a new version. Flux deploys such an edit
// with the next version, and no plan will show it then. next is the comparison with that version.
func (c *comparison) describeStaleCharts(next *comparison) {
	for _, now := range c.head.all {
		later := next.head.owners[ownerKey(now)]
		if !hasStaleChart(now) || later == nil || sameObjects(now, later) {
			continue
		}
		f := c.about(now.Object, finding.Warning, NotDeployed,
			fmt.Sprintf("the chart of %s changes and its version stays %s, so Flux deploys none of that", now.ID(), now.Release.Chart.Version()),
			"raise the version in Chart.yaml, or set chart.spec.reconcileStrategy: Revision")
		// Later plans would rely on a protection that only Git has.
		if i := slices.IndexFunc(now.Objects, func(object *render.Object) bool {
			edited := next.head.find(c.key(object), later)
			return edited != nil && edited.Digest != object.Digest && c.isBetterProtected(edited, object)
		}); i >= 0 {
			f.Severity, f.Message = finding.Error, f.Message+", and "+now.Objects[i].Ref.String()+" does not get the protection that Git shows"
		}
		c.findings = append(c.findings, f)
	}
}

// isBetterProtected reports whether one form of an object keeps data that another would lose.
func (c *comparison) isBetterProtected(object, other *render.Object) bool {
	return c.mayLoseData(other) && (!c.mayLoseData(object) || fleet.Shield(object) != "" && fleet.Shield(other) == "") ||
		dataloss.DeletesScaledClaims(forLoss(object)) < dataloss.DeletesScaledClaims(forLoss(other))
}

// staleCRD warns of a changed CRD in a chart's crds folder that nothing applies over the live one.
// The warnings of one release are equal, and so come once.
func (c *comparison) staleCRD(crd *render.Object) {
	if slices.ContainsFunc(c.head.objects[c.key(crd)], func(other *render.Object) bool { return !fleet.KeepsLive(other) }) {
		return
	}
	c.findings = append(c.findings, c.about(crd.Owner.Object, finding.Warning, NotDeployed,
		"the chart of "+crd.Owner.ID().String()+" changes CRDs in its crds folder, and the cluster keeps the old ones", "set upgrade.crds: CreateReplace"))
}
