package fleet

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// wait is one reason why an object cannot become ready before another is.
type wait struct {
	from, on *render.Object
	// field is the entry of dependsOn, or spec.wait of a parent.
	field manifest.Path
}

var dependsOn = manifest.Keys("spec", "dependsOn")

// dependencies finds each dependsOn that can never be met.
func (c *inspection) dependencies() []finding.Finding {
	var findings []finding.Finding
	var waiting []*render.Object
	waits := map[*render.Object][]wait{}
	missing := c.missingDependencies()
	for _, object := range c.objects {
		id, target := object.Ref.ID(), object.Owner.Target
		if !id.Is(render.KustomizeGroup, "Kustomization") && !id.Is(render.HelmGroup, "HelmRelease") {
			continue
		}
		waiting = append(waiting, object)
		for i, ref := range object.Data.Maps("spec", "dependsOn") {
			wanted := manifest.ID{Group: id.Group, Kind: id.Kind, Namespace: cmp.Or(ref.Text("namespace"), id.Namespace), Name: ref.Text("name")}
			field := dependsOn.Index(i)
			if on := c.Get(target, wanted); on != nil {
				waits[object] = append(waits[object], wait{object, on, field.Key("name")})
			} else if wanted.Name != "" && !object.IsUnknown(field) && wanted != c.Owners[0].ID() && !slices.Contains(c.Start.Outside, wanted) {
				findings = append(findings, missing.finding(object, field.Key("name"), wanted))
			}
		}
		// A parent that waits is ready only once its children are.
		if owner := object.Owner; owner.IsKustomization() && owner.Spec().Bool("wait") {
			if parent := c.Get(owner.Home, owner.ID()); parent != nil && parent != object {
				waits[parent] = append(waits[parent], wait{parent, object, manifest.Keys("spec", "wait")})
			}
		}
	}
	return append(findings, cycles(waiting, waits)...)
}

// maxSuggestions is how many missing dependencies of a cluster get a hint, as each is compared with all names.
const maxSuggestions = 100

// missingDependencies words the findings of one cluster.
type missingDependencies struct {
	*inspection
	// unrendered has the owners that might create what is missing. A chart seldom does.
	unrendered  []*render.Owner
	suggestions int
}

func (c *inspection) missingDependencies() *missingDependencies {
	m := &missingDependencies{inspection: c}
	for _, owner := range c.Owners {
		if owner.State != render.Whole && owner.ID().Group != render.HelmGroup {
			m.unrendered = append(m.unrendered, owner)
		}
	}
	return m
}

func (m *missingDependencies) finding(object *render.Object, field manifest.Path, wanted manifest.ID) finding.Finding {
	f := object.Finding(finding.Error, MissingDependency, field, "depends on "+wanted.String()+", which nothing creates, so it waits forever")
	if m.suggestions++; m.suggestions <= maxSuggestions {
		f.Hint = m.suggest(object, wanted)
	}
	// Nothing creates what it waits for itself.
	if i := slices.IndexFunc(m.unrendered, func(o *render.Owner) bool { return o.Object != object }); i >= 0 {
		f.Severity = finding.Warning
		f.Message = "depends on " + wanted.String() + ", which nothing creates unless " + m.unrendered[i].ID().String() + " or another owner that is not rendered does"
	}
	return f
}

func (m *missingDependencies) suggest(object *render.Object, wanted manifest.ID) string {
	var names []string
	for _, other := range m.List(object.Owner.Target, wanted.Group, wanted.Kind) {
		switch {
		case other.Ref.Namespace == wanted.Namespace && other != object:
			names = append(names, other.Ref.Name)
		case other.Ref.Name == wanted.Name:
			return "there is one in another namespace: add namespace: " + other.Ref.Namespace
		}
	}
	if near := finding.Closest(wanted.Name, names); near != "" {
		return "did you mean " + near + "?"
	}
	return ""
}
