package fleet

import (
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// namespaces finds objects that need a namespace and have none, and, once
// each, the namespaces that are used and that nothing creates.
func (c *inspection) namespaces() []finding.Finding {
	type key struct{ target, name string }
	seen := map[key]bool{{"", c.Owners[0].Ref.Namespace}: true}
	for _, object := range c.objects {
		switch id, spec := object.Ref.ID(), object.Data.Map("spec"); {
		case id.Is("", "Namespace"):
			seen[key{object.Owner.Target, id.Name}] = true
		case id.Is(render.HelmGroup, "HelmRelease") && spec.Bool("install", "createNamespace"):
			seen[key{object.Owner.Target, spec.Text("targetNamespace")}] = true
		}
	}
	var findings []finding.Finding
	use := func(object *render.Object, name string, field ...string) {
		k := key{object.Owner.Target, name}
		if seen[k] || name == "" || name == "default" || strings.HasPrefix(name, "kube-") || object.IsUnknown(manifest.Keys(field...)) {
			return
		}
		seen[k] = true
		f := object.Finding(finding.Warning, MissingNamespace, manifest.Keys(field...), "nothing here creates the namespace "+name)
		f.Hint = "add a Namespace, unless the cluster gets it some other way"
		var names []string
		for _, namespace := range c.List(k.target, "", "Namespace") {
			names = append(names, namespace.Ref.Name)
		}
		if near := finding.Closest(name, names); near != "" {
			f.Hint = "did you mean " + near + "?"
		}
		findings = append(findings, f)
	}
	for _, object := range c.objects {
		id := c.liveID(object)
		use(object, id.Namespace, "metadata", "namespace")
		if id.Is(render.HelmGroup, "HelmRelease") && object.Data.Get("spec", "kubeConfig") == nil {
			use(object, object.Data.Text("spec", "targetNamespace"), "spec", "targetNamespace")
		}
		if id.Namespace != "" || object.Owner.ID().Is(render.HelmGroup, "HelmRelease") {
			continue
		}
		if namespaced, _ := c.crds[object.Owner.Target].Namespaced(id.Group, id.Kind); namespaced {
			f := object.Finding(finding.Error, NoNamespace, manifest.Keys("metadata", "namespace"), "this "+id.Kind+" needs a namespace, and Flux has no default for it")
			f.Hint = "set metadata.namespace"
			if object.Owner.IsKustomization() {
				f.Hint += ", namespace in kustomization.yaml, or targetNamespace in " + object.Owner.ID().String()
			}
			findings = append(findings, f)
		}
	}
	return findings
}
