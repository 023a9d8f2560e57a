package mask

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// flows finds the values that go into a Secret, from owner to owner, and the other fields that those shape.
// Objects are known by their identity, so what is secret in one revision is so in all.
type flows struct {
	owners []*render.Owner
	// readers has the owners that read each object, which include the object itself if it is one.
	readers map[manifest.ID][]*render.Owner
	read    map[manifest.ID]*readings
	forms   map[*render.Content]*Marks
	inward  map[*render.Flow]bool
	shaped  map[*render.Owner]map[manifest.ID]*shaped
}

// readings holds the flows that start in one object, by their field and by each field above that.
type readings struct{ at, within map[string][]*render.Flow }

// shaped is what secret values have shaped in one object.
type shaped struct {
	marks  *Marks
	values []string
}

func newFlows(owners []*render.Owner) *flows {
	return &flows{
		owners: owners, read: map[manifest.ID]*readings{}, forms: map[*render.Content]*Marks{},
		inward: map[*render.Flow]bool{}, shaped: map[*render.Owner]map[manifest.ID]*shaped{},
	}
}

func flowsOf(owner *render.Owner) []render.Flow {
	if owner == nil || owner.Flows == nil {
		return nil
	}
	return owner.Flows()
}

func (f *flows) readersOf(id manifest.ID) []*render.Owner {
	if f.readers == nil {
		f.readers = map[manifest.ID][]*render.Owner{}
		for _, owner := range f.owners {
			ids := []manifest.ID{owner.ID()}
			for _, input := range owner.Inputs {
				if input.Ref.Kind == "ConfigMap" || input.Ref.ID().Group == render.OperatorGroup {
					ids = append(ids, input.Ref.ID())
				}
			}
			slices.SortFunc(ids, manifest.ID.Compare)
			for _, id := range slices.Compact(ids) {
				f.readers[id] = append(f.readers[id], owner)
			}
		}
	}
	return f.readers[id]
}

func (f *flows) readingsOf(id manifest.ID) *readings {
	if f.read[id] != nil {
		return f.read[id]
	}
	r := &readings{map[string][]*render.Flow{}, map[string][]*render.Flow{}}
	for _, reader := range f.readersOf(id) {
		all := flowsOf(reader)
		for i := range all {
			if from := all[i].From; from.Object != nil && from.Object.Ref.ID() == id {
				r.at[from.Path.String()] = append(r.at[from.Path.String()], &all[i])
				for n := range from.Path {
					r.within[from.Path[:n].String()] = append(r.within[from.Path[:n].String()], &all[i])
				}
			}
		}
	}
	f.read[id] = r
	return r
}

// isSecretByForm reports whether a field is hidden by its form, or holds one that is.
func (f *flows) isSecretByForm(field render.Field) bool {
	marks, known := f.forms[field.Object.Content]
	if !known {
		marks = byForm(field.Object.Data, true)
		f.forms[field.Object.Content] = marks
	}
	return marks.At(field.Path) != nil
}

// goesIn reports whether a flow's value is a credential, or ends up in a Secret.
func (f *flows) goesIn(flow *render.Flow) bool {
	answer, known := f.inward[flow]
	if known {
		return answer
	}
	f.inward[flow] = false // an owner may read what it applies
	answer = flow.Credential || slices.ContainsFunc(flow.Sinks(), func(sink render.Field) bool {
		if f.isSecretByForm(sink) {
			return true
		}
		onward, field := f.readingsOf(sink.Object.Ref.ID()), sink.Path.String()
		carries := func(next *render.Flow) bool {
			return (!next.Part || strings.Contains(next.Value, flow.Value)) && f.goesIn(next)
		}
		return slices.ContainsFunc(onward.at[field], carries) || slices.ContainsFunc(onward.within[field], carries)
	})
	f.inward[flow] = answer
	return answer
}

// isSecret reports whether a flow's value goes into a Secret, by this way or by another, or was made of one that does.
func (f *flows) isSecret(flow *render.Flow) bool {
	from := flow.From
	if f.goesIn(flow) || from.Object == nil {
		return f.goesIn(flow)
	}
	id := from.Object.Ref.ID()
	if above := f.shapedBy(from.Object.Owner)[id]; above != nil && above.marks.At(from.Path) != nil &&
		(!flow.Part || slices.ContainsFunc(above.values, func(value string) bool { return strings.Contains(flow.Value, value) })) {
		return true
	}
	if len(f.readersOf(id)) == 1 && flow.Part {
		return false
	}
	return slices.ContainsFunc(f.readingsOf(id).at[from.Path.String()], func(other *render.Flow) bool {
		return (!flow.Part || other.Value == flow.Value) && f.goesIn(other)
	})
}

// shapedBy gives what an owner's secret values shape in each of its objects. A value in clear never hides a name.
func (f *flows) shapedBy(owner *render.Owner) map[manifest.ID]*shaped {
	found, known := f.shaped[owner]
	if known {
		return found
	}
	found = map[manifest.ID]*shaped{}
	f.shaped[owner] = found
	all, identity, done := flowsOf(owner), taint.Identity(), map[*render.Field]bool{}
	for i := range all {
		if !f.isSecret(&all[i]) {
			continue
		}
		// Values that were followed together share their list.
		fields := all[i].Shapes()
		if len(fields) == 0 || done[&fields[0]] {
			continue
		}
		done[&fields[0]] = true
		for _, field := range fields {
			if slices.ContainsFunc(identity[:], func(part manifest.Path) bool { return part.HasPrefix(field.Path) }) {
				continue
			}
			id := field.Object.Ref.ID()
			if found[id] == nil {
				found[id] = &shaped{}
			}
			found[id].marks, found[id].values = found[id].marks.hide(field.Path, field.IsKey), append(found[id].values, all[i].Value)
		}
	}
	return found
}

// marks marks the values of an object that go into a Secret, and the fields that such values have shaped.
func (f *flows) marks(object *render.Object) (marks *Marks) {
	id := object.Ref.ID()
	for _, readings := range f.readingsOf(id).at {
		if slices.ContainsFunc(readings, f.goesIn) {
			marks = marks.hide(readings[0].From.Path, false)
		}
	}
	if above := f.shapedBy(object.Owner)[id]; above != nil {
		return Union(marks, above.marks)
	}
	return marks
}

// isTemplate reports whether a field of an owner lies in the templates of a ResourceSet.
func isTemplate(field manifest.Path) bool {
	return len(field) > 1 && slices.Contains([]string{"resources", "resourcesTemplate", "steps"}, field[1].Key)
}

// isValue reports whether a field of an owner is one of the values that it hands to its templates.
func isValue(field manifest.Path) bool {
	return len(field) > 1 && field[0].Key == "spec" && (field[1].Key == "values" || field[1].Key == "inputs" ||
		len(field) > 2 && field[1].Key == "postBuild" && field[2].Key == "substitute")
}
