package guard

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// earlierFields lists the fields that hold what kubectl or this writer set before. A write that
// changes nothing asks for what is there already, and that lasts only if those writes do.
func (t *trial) earlierFields() []field {
	var nodes []manifest.Object
	var own []entry
	for _, e := range entriesOf(t.After) {
		switch {
		case e.isOf(t.owner.Kind):
			own = append(own, e)
		case e.subresource != "status" && (strings.HasPrefix(e.manager, "kubectl") || e.manager == t.Manager):
			nodes = append(nodes, e.fields)
		}
	}
	held, _ := project(t.top, nodes, map[string]any(t.After)).(map[string]any)
	var d differ
	d.values(t.top, nil, withoutBookkeeping(held), 0)
	fields := slices.DeleteFunc(d.fields, func(f field) bool {
		return !isScalar(f.value) || !slices.ContainsFunc(nodes, f.path.heldIn) || slices.ContainsFunc(own, func(e entry) bool { return e.owns(f.path) })
	})
	for i := range fields {
		fields[i].earlier, fields[i].shown = true, len(fields[i].path)
	}
	return fields
}

// unchanged gives the writes of a change that changes no field: those of the earlier fields that do not last.
func (t *trial) unchanged(results []Result) []Assessment {
	const reason = "The write changes no field."
	writes := slices.DeleteFunc(group(t.fields, results), func(w Assessment) bool { return w.Outcome == Stays })
	if len(writes) == 0 {
		return []Assessment{{Write{Scope: ScopeSpec}, harmless(reason)}}
	}
	for i := range writes {
		writes[i].Reason = reason + " An earlier write set this one, and repeating it does not make it last. " + writes[i].Reason
	}
	return writes
}

// soleHolder names a manager that holds a field, if the owner takes it over from all that do.
func (t *trial) soleHolder(p path, taken func(manager string) bool) string {
	holders := slices.DeleteFunc(entriesOf(t.After), func(e entry) bool { return !e.owns(p) })
	if len(holders) == 0 || slices.ContainsFunc(holders, func(e entry) bool { return e.subresource != "" || !taken(e.manager) }) {
		return ""
	}
	return holders[0].manager
}
