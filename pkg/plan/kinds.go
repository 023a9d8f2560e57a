package plan

import (
	"regexp"
	"slices"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/render"
)

func forLoss(object *render.Object) dataloss.Object {
	return dataloss.Object{Object: object.Data, Unknown: object.IsUnknown}
}

// hashSuffix ends the name of a generated ConfigMap or Secret, which no policy preserves.
var hashSuffix = regexp.MustCompile(`-[bcdfghkmt24-9]{10}$`)

// ownData says what is stored in an object itself, and not in others that its deletion takes along.
func (c *comparison) ownData(object *render.Object) dataloss.Loss {
	if isNamespace(object) || isCRD(object) || dataloss.MakesClaims(object.Data) {
		return dataloss.Loss{}
	}
	if dataloss.Retains(forLoss(object)) && c.whyNotLive(object) != "" {
		return dataloss.Loss{Certainty: dataloss.Possible, What: "its data, if its policy was never applied (" + c.whyNotLive(object) + ")"}
	}
	return c.rules.OnDelete(forLoss(object))
}

func (c *comparison) holdsData(object *render.Object) bool {
	return c.ownData(object).Certainty != dataloss.None
}

// isPreserved reports whether a project's policy is to keep an object.
func (c *comparison) isPreserved(object *render.Object) bool {
	id := object.Ref.ID()
	generated := id.Group == "" && hashSuffix.MatchString(id.Name)
	return !generated && !isNamespace(object) && slices.Contains(c.preserved(object.Owner), id.Kind)
}

// mayLoseData reports whether anything could be lost with an object, in it or in what it takes along.
func (c *comparison) mayLoseData(object *render.Object) bool {
	return c.holdsData(object) || c.isPreserved(object) || c.rules.OnDelete(forLoss(object)).Certainty != dataloss.None ||
		c.base.owners[c.key(object)] != nil
}

// preserved gives the kinds that the policy of the nearest generated Kustomization covers:
// at the head, or else by its marks at the base.
func (c *comparison) preserved(owner *render.Owner) []string {
	for !owner.IsKustomization() && owner.Parent() != nil {
		owner = owner.Parent()
	}
	if c.policies == nil {
		c.policies = map[string][]string{}
		if c.head.Rendered != nil && c.head.Start.Generated != nil {
			for _, unit := range c.head.Start.Generated.Deployment.Units {
				c.policies[unit.Name] = unit.Preservation.Kinds()
			}
		}
	}
	if kinds, known := c.policies[owner.Ref.Name]; known {
		return kinds
	}
	if c.marked[owner] == nil {
		c.marked[owner] = append([]string{}, generate.PreservedKinds(owner.Data)...)
	}
	return c.marked[owner]
}

func isClaim(object *render.Object) bool { return object.Ref.ID().Is("", "PersistentVolumeClaim") }

func isNamespace(object *render.Object) bool { return object.Ref.ID().Is("", "Namespace") }

func isCRD(object *render.Object) bool {
	return object.Ref.ID().Is("apiextensions.k8s.io", "CustomResourceDefinition")
}

func definedKind(crd *render.Object) (group, kind string) {
	return crd.Data.Text("spec", "group"), crd.Data.Text("spec", "names", "kind")
}
