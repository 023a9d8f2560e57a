package generate

import (
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// namespaces generates those that a unit asks for and no enabled unit declares.
// They always have the prune mark, since deleting one deletes all that is in it.
func (r *Result) namespaces(parts []*part) []Object {
	wanted := map[string]*project.Unit{}
	for _, p := range slices.Backward(parts) {
		name := p.Namespace
		if p.CreatesNamespace() && name != "default" && !strings.HasPrefix(name, "kube-") &&
			name != "flux-system" && name != r.Deployment.Defaults.FluxNamespace {
			wanted[name] = p.Unit
		}
	}
	for _, p := range parts {
		for _, m := range p.survey.namespaces {
			delete(wanted, p.expand(m.Name()))
		}
	}
	var objects []Object
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		u := wanted[name]
		objects = append(objects, Object{
			Object: manifest.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": markedMetadata(name, pruneKey, "disabled")},
			Unit:   u,
			locate: func(manifest.Path) project.Place { return u.NamespaceAt() },
		})
	}
	return objects
}
