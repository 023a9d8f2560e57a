package guard

import (
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Reapplied returns what the object would become, step by step, when the owner
// next applies its source over a change. If the API server would refuse to
// update c.After to one of them, set [Owner.Refusal]. They are in [Owner.AppliedVersion].
// There are none if the
// owner would change nothing, or if too little is known.
func Reapplied(c Change, owner Owner) []manifest.Object {
	t := newTrial(c, Evidence{}, &owner)
	if t.rules == nil || c.After == nil || t.declared.loose || t.otherVersion() != "" {
		return nil
	}
	if _, exempt := t.rules.exempt(); exempt {
		return nil
	}
	return slices.DeleteFunc(t.rules.reapplied(), func(next manifest.Object) bool { return equal(map[string]any(next), map[string]any(t.After)) })
}

// applied returns After with the declared fields laid over it.
func (t *trial) applied(declared manifest.Object, clientSide bool) manifest.Object {
	return overlay(t.top, t.After, withoutBookkeeping(declared), clientSide)
}

// overlay merges declared into base as an apply does, and changes neither.
func overlay(s shape, base, declared manifest.Object, clientSide bool) manifest.Object {
	out, _ := overlayValue(s, map[string]any(base), map[string]any(declared), clientSide).(map[string]any)
	return out
}

func overlayValue(s shape, base, declared any, clientSide bool) any {
	if equal(base, declared) {
		return base
	}
	switch declared := declared.(type) {
	case nil:
		return base
	case map[string]any:
		fields, _ := base.(map[string]any)
		if len(declared) == 0 {
			if fields != nil || s.path.isLabelOrAnnotation() {
				return base
			}
			return declared
		}
		if clientSide && !s.custom && s.path.retainsKeys() || !clientSide && s.atomic() {
			return declared
		}
		out := maps.Clone(fields)
		if out == nil {
			out = map[string]any{}
		}
		for key, value := range declared {
			if !isScalar(value) {
				value = overlayValue(s.key(key), fields[key], value, clientSide)
			}
			if value != nil {
				out[key] = value
			}
		}
		return out
	case []any:
		list, _ := base.([]any)
		return overlayList(s, list, declared, clientSide)
	default:
		return declared
	}
}

func overlayList(s shape, list, declared []any, clientSide bool) []any {
	out := slices.Clone(list)
	for i, to := range s.entries(declared, list)[0] {
		if to.id == "" || clientSide && s.custom {
			return declared
		}
		if j := to.find(list); j >= 0 {
			out[j] = overlayValue(s.child(to), list[j], declared[i], clientSide)
		} else {
			out = append(out, declared[i])
		}
	}
	if out == nil {
		return declared
	}
	return out
}

// refusal gives the reason for a write that the source cannot be applied over.
func (t *trial) refusal(consequence string) string {
	return "The API server will refuse the source over this write (" + t.owner.Refusal + "). " + consequence
}
