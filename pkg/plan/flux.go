package plan

import (
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// describeFlux reports a change by which Flux deletes a part of itself. It then cannot undo that, nor finish what it was deleting.
func (c *comparison) describeFlux() {
	if c.base.Rendered == nil {
		return
	}
	c.describeComponents()
	var parts []*render.Object
	for _, object := range c.base.Objects() {
		if c.isDeleted(object) && object.Owner.Target == "" && c.isFlux(object) {
			parts = append(parts, object)
		}
	}
	// One finding is enough, and a Namespace has its own.
	if len(parts) == 0 || slices.ContainsFunc(parts, isNamespace) {
		return
	}
	f := *c.fates[parts[0]]
	f.unsure, f.remedy = true, "keep it among what "+parts[0].Owner.ID().String()+" applies"
	c.findings = append(c.findings, c.loss(parts[0], f, "Flux prunes itself, as "+c.key(parts[0]).id.String()+" is deleted: "+f.cause))
}

// isFlux reports whether Flux stops without an object.
func (c *comparison) isFlux(object *render.Object) bool {
	id, root := object.Ref.ID(), c.base.all[0].ID()
	instance, _ := render.InstanceSpec(object.Data)
	switch {
	case id == root, id == c.base.Start.Source && c.base.Start.Generated == nil, instance != nil:
		return true
	case isNamespace(object):
		return id.Name == root.Namespace
	case id.Is("apps", "Deployment"):
		return slices.Contains([]string{"source-controller", "kustomize-controller"}, id.Name)
	case id.Is("rbac.authorization.k8s.io", "ClusterRoleBinding"):
		return object.Data.Label("app.kubernetes.io/part-of") == "flux" && object.Data.Text("roleRef", "name") == "cluster-admin"
	}
	return false
}

// losesRoot reports whether the Kustomization that Flux starts from is deleted, so that nothing applies the head again.
func (c *comparison) losesRoot() bool {
	root := ownerKey(c.base.all[0])
	return c.deletion(root) != nil && c.head.objects[root] == nil
}

// describeComponents reports a FluxInstance that gives up a controller which applies objects. The operator deletes its CRDs too.
func (c *comparison) describeComponents() {
	if c.head.Rendered == nil {
		return
	}
	has := func(instance manifest.Object, controller string) bool {
		return instance["components"] == nil || slices.Contains(instance.Texts("components"), controller)
	}
	for _, now := range slices.Concat(c.head.List("", render.OperatorGroup, "FluxInstance"), c.head.List("", render.HelmGroup, "HelmRelease")) {
		is, _ := render.InstanceSpec(now.Data)
		earlier := c.base.Get("", now.Ref.ID())
		if is == nil || earlier == nil {
			continue
		}
		was, _ := render.InstanceSpec(earlier.Data)
		for _, controller := range []string{"source-controller", "kustomize-controller", "helm-controller"} {
			used := controller != "helm-controller" || slices.ContainsFunc(c.base.all, isRelease)
			if used && has(was, controller) && !has(is, controller) {
				f := fate{unsure: true, remedy: "keep it in components"}
				c.findings = append(c.findings, c.loss(now, f, "Flux Operator deletes "+controller+" with its CRDs, and so every object of those kinds"))
			}
		}
	}
}
