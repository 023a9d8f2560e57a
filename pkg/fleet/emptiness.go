package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// emptiness keeps a cluster with nothing in it from passing as checked.
func (c *inspection) emptiness() []finding.Finding {
	root := c.Owners[0]
	if len(c.objects) > 0 || root.State != render.Whole || len(c.Start.Before) > 0 {
		return nil
	}
	f := root.Finding(finding.Error, EmptyCluster, manifest.Keys("spec", "path"), "Flux would apply nothing to this cluster")
	f.Hint = "check the entry folder, and that no .sourceignore excludes it"
	return []finding.Finding{f}
}

// nothingRendered does so for a cluster of which only Flux's own set-up could be rendered.
func (c *inspection) nothingRendered() []finding.Finding {
	i := slices.IndexFunc(c.Owners, func(o *render.Owner) bool { return o.State == render.Incomplete && len(o.Findings) > 0 })
	if i < 0 || slices.ContainsFunc(c.objects, c.isDeployed) {
		return nil
	}
	owner, why := c.Owners[i], finding.Merge(c.Owners[i].Findings)[0]
	f := owner.Finding(finding.Error, NothingRendered, nameField, "nothing that this cluster deploys could be rendered, so nothing was checked")
	f.Hint = cmp.Or(why.Hint, why.Message)
	return []finding.Finding{f}
}

// isDeployed is false for the objects that only tell Flux where to look: itself, its sources, Kustomizations and their variables.
func (c *inspection) isDeployed(object *render.Object) bool {
	id := object.Ref.ID()
	switch {
	case id.Group == render.HelmGroup:
		return true
	case strings.HasSuffix(id.Group, ".fluxcd.io"), id.Group == render.OperatorGroup, id.Is("", "Namespace"):
		return false
	case id.Is("", "ConfigMap"), id.Is("", "Secret"):
		return object.Owner != c.Owners[0] || id.Namespace != object.Owner.Ref.Namespace
	}
	return object.Data.Label("app.kubernetes.io/part-of") != "flux"
}
