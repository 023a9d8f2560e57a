package fleet

import (
	"slices"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// MissingParameters is an IngressClass whose parameters nothing creates.
const MissingParameters finding.Code = "missing-parameters"

// ingressClasses finds the classes whose parameters are not in the cluster's render.
func (c *inspection) ingressClasses() []finding.Finding {
	var findings []finding.Finding
	field := manifest.Keys("spec", "parameters")
	for _, class := range c.objects {
		if !class.Ref.ID().Is("networking.k8s.io", "IngressClass") || class.IsUnknown(field) {
			continue
		}
		// A reference that does not resolve is an error of validation already.
		want, ok := advice.IngressClassParameters(class.Data)
		namesakes := slices.DeleteFunc(slices.Clone(c.objects), func(o *render.Object) bool {
			return o.Owner.Target != class.Owner.Target || o.Ref.Kind != want.Kind || o.Ref.Name != want.Name
		})
		if !ok || slices.ContainsFunc(namesakes, func(o *render.Object) bool {
			id := c.liveID(o)
			// kustomize puts a namespace on a kind that it does not know, and the server drops it if the kind has none.
			if _, known := c.crds[o.Owner.Target].Namespaced(id.Group, id.Kind); !known && want.Namespace == "" {
				id.Namespace = ""
			}
			return id == want
		}) {
			continue
		}
		f := class.Finding(finding.Warning, MissingParameters, field.Key("name"), "nothing here creates the parameters "+want.String())
		f.Hint = "add the object, unless the cluster gets it some other way"
		if len(namesakes) > 0 {
			f.Hint = "for " + namesakes[0].Ref.APIVersion + " " + c.liveID(namesakes[0]).String() + ", set apiGroup, scope and namespace to match: they default to the core group and the cluster"
		}
		findings = append(findings, f)
	}
	return findings
}
