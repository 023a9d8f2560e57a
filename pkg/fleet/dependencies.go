package fleet

import (
	"cmp"
	"slices"
	"strings"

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
				findings = append(findings, c.missingDependency(object, field.Key("name"), wanted))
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

func (c *inspection) missingDependency(object *render.Object, field manifest.Path, wanted manifest.ID) finding.Finding {
	f := object.Finding(finding.Error, MissingDependency, field, "depends on "+wanted.String()+", which nothing creates, so it waits forever")
	var names []string
	for _, other := range c.List(object.Owner.Target, wanted.Group, wanted.Kind) {
		switch {
		case other.Ref.Namespace == wanted.Namespace && other != object:
			names = append(names, other.Ref.Name)
		case other.Ref.Name == wanted.Name:
			f.Hint = "there is one in another namespace: add namespace: " + other.Ref.Namespace
		}
	}
	if near := finding.Closest(wanted.Name, names); near != "" && f.Hint == "" {
		f.Hint = "did you mean " + near + "?"
	}
	// What could not be rendered might create it. A chart seldom does, and nothing creates what it waits for itself.
	if i := slices.IndexFunc(c.Owners, func(o *render.Owner) bool {
		return o.State != render.Whole && o.Object != object && o.ID().Group != render.HelmGroup
	}); i >= 0 {
		f.Severity = finding.Warning
		f.Message = "depends on " + wanted.String() + ", which nothing creates unless " + c.Owners[i].ID().String() + " or another owner that is not rendered does"
	}
	return f
}

// cycles reports each wait that closes a circle, with the circle.
func cycles(objects []*render.Object, waits map[*render.Object][]wait) []finding.Finding {
	var findings []finding.Finding
	var trail []wait
	done, onTrail := map[*render.Object]bool{}, map[*render.Object]int{}
	var visit func(*render.Object)
	visit = func(object *render.Object) {
		onTrail[object] = len(trail)
		for _, w := range waits[object] {
			trail = append(trail, w)
			if start, ok := onTrail[w.on]; ok {
				findings = append(findings, cycle(trail[start:]))
			} else if !done[w.on] {
				visit(w.on)
			}
			trail = trail[:len(trail)-1]
		}
		delete(onTrail, object)
		done[object] = true
	}
	for _, object := range objects {
		if !done[object] {
			visit(object)
		}
	}
	return findings
}

func cycle(circle []wait) finding.Finding {
	// It is reported at its last dependsOn: parents alone cannot form a circle.
	last := len(circle) - 1
	for last > 0 && !circle[last].field.HasPrefix(dependsOn) {
		last--
	}
	circle = slices.Concat(circle[last:], circle[:last])
	names := []string{circle[0].from.Ref.Name}
	for _, w := range circle {
		if !w.field.HasPrefix(dependsOn) {
			names[len(names)-1] += " (wait: true)"
		}
		names = append(names, w.on.Ref.Name)
	}
	return circle[0].from.Finding(finding.Error, DependencyCycle, circle[0].field, "these wait for each other forever: "+strings.Join(names, " -> "))
}
