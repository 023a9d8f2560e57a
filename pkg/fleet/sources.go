package fleet

import (
	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// sources finds the sources and charts that source-controller refuses, also
// those that nothing rendered here uses, and those that a FluxInstance makes.
func (c *inspection) sources() []finding.Finding {
	var findings []finding.Finding
	for _, object := range c.objects {
		findings = append(findings, expand.Refused(object, func(id manifest.ID) *render.Object { return c.Get(object.Owner.Target, id) })...)
		if object.Ref.ID().Is(render.OperatorGroup, "FluxInstance") {
			findings = append(findings, instanceFindings(object)...)
		}
	}
	return findings
}
