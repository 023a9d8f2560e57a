package guard

// This file mirrors the three-way patch of a client-side apply, where it resets more than a server-side one.

// clientUnit cuts the path at the first value that a client-side patch replaces whole.
func (t *trial) clientUnit(p path) path {
	p = p.clientList(t.top.custom)
	if t.top.custom {
		return p
	}
	if t.id.Kind == "PodDisruptionBudget" && p.under("spec", "selector") {
		return p[:2]
	}
	for i := range p {
		if !p[:i].retainsKeys() {
			continue
		}
		declared, _ := p[:i].in(t.declared.object)
		if fields, _ := declared.(map[string]any); len(fields) > 0 && fields[p[i].Key] == nil {
			return p[:i]
		}
	}
	return p
}

// clientList cuts the path at the first list that a client-side patch replaces whole. In a custom resource that is every list.
func (p path) clientList(custom bool) path {
	return p.cut(func(s step) bool { return s.id == "" || s.InList && custom })
}

// retainsKeys reports whether a patch keeps only the declared keys of a built-in kind's mapping here.
func (p path) retainsKeys() bool {
	return len(p) == 2 && p.under("spec", "strategy") || p.key(1) == "volumes" && p.key(2) == "spec"
}

// nulled reports whether the manifest has null for the field or a mapping around
// it, as templates often do. A client-side patch takes that as an order to delete.
func (t *trial) nulled(f field) bool {
	for i, s := range f.path {
		parent, _ := f.path[:i].in(t.declared.manifest)
		fields, _ := parent.(map[string]any)
		if value, set := fields[s.Key]; set && value == nil && !s.InList {
			_, filled := f.path[:i+1].in(t.declared.object) // as labels are, by the owner
			return f.has && !filled
		}
	}
	return false
}

func (t *trial) saysNulled() string {
	return capital(t.declared.proof) + " has null for this field or a mapping around it, which a client-side apply deletes."
}
