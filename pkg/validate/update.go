package validate

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// Update says what the server would answer if object were applied over old.
//
// An old with a metadata.uid or resourceVersion is taken as the live object,
// and the apply removes none of its fields. Any other old is the manifest that
// was applied before: the live object is then that manifest with the server's
// defaults and allocations, a claim being bound, and the apply removes the
// fields that old has and object lacks.
//
// A change that the server refuses although the result could be created has
// the code [ImmutableField]. A clash with a field that stays in the live object
// has [InvalidUpdate]. What [Validator.Object] also reports keeps its code,
// unless the server lets it pass because old already had it.
func (v *Validator) Update(old, object manifest.Object, crds *schema.CRDs) Problems {
	return v.update(old, object, crds, v.applied)
}

// Overwrite is like [Validator.Update] for an object that is sent whole in place
// of the live one, as by Helm's force. It then lacks all that the cluster filled in.
func (v *Validator) Overwrite(old, object manifest.Object, crds *schema.CRDs) Problems {
	if old.ID().Is("", "PersistentVolumeClaim") && old.Get("spec", "volumeName") == nil {
		old = old.With("bound", "spec", "volumeName")
	}
	return v.update(old, object, crds, func(_ *rules, _, _, next manifest.Object) (manifest.Object, error) { return next, nil })
}

// writer gives the object that the server is asked to store.
type writer func(r *rules, live, applied, next manifest.Object) (manifest.Object, error)

func (v *Validator) update(old, object manifest.Object, crds *schema.CRDs, write writer) Problems {
	return v.run(object, crds, func(r *rules, object manifest.Object) (Problems, error) {
		problems := append(v.checkShape(r, object, v.applier == HelmClientSide), checkApplied(object)...)
		onUpdate, onCreate, err := v.askUpdate(r, old, object, write)
		// The library's own message would quote the objects.
		if _, failed := errors.AsType[patchError](err); failed {
			return append(problems, refusal(InvalidUpdate, nil, "Helm cannot patch the live object into this one", "look for list items with equal names")), nil
		}
		if err != nil {
			return problems, err
		}
		alone, err := r.server.Create(object)
		if err != nil {
			return problems, err
		}
		own, merged := errorSet(alone.Errors), errorSet(onCreate.Errors)
		refusals := v.formerlyImmutable(r, old, object)
		ownErrors := apiserver.Answer{BadValues: alone.BadValues}
		for _, err := range onUpdate.Errors {
			if own[keyOfError(err)] {
				ownErrors.Errors = append(ownErrors.Errors, err)
			} else if !isSkipNotice(err) && len(refusals) < apiserver.MaxErrors {
				refusals = append(refusals, explainRefusal(err, merged[keyOfError(err)], old, object, r))
			}
		}
		problems = v.asFormerly(r, object, explain(problems, ownErrors, object, r))
		causes := newCauses(problems)
		return append(problems, slices.DeleteFunc(refusals, func(p Problem) bool { return causes.holds(p.Path) })...), nil
	})
}

func isLive(object manifest.Object) bool {
	return object.Text("metadata", "uid") != "" || object.Text("metadata", "resourceVersion") != ""
}

// askUpdate returns the answers to the update, and to a create of the object that it would give.
func (v *Validator) askUpdate(r *rules, old, object manifest.Object, write writer) (onUpdate, onCreate apiserver.Answer, err error) {
	live, applied := old.With(object.APIVersion(), "apiVersion"), manifest.Object(nil)
	if !isLive(old) {
		applied = v.asSent(live)
		if live, err = r.server.Live(applied); err != nil {
			return onUpdate, onCreate, err
		}
	}
	merged, err := write(r, live, applied.Without("status"), v.asSent(object))
	if err != nil {
		return onUpdate, onCreate, err
	}
	if onUpdate, err = r.server.Update(live, merged); err != nil || len(onUpdate.Errors) == 0 {
		return onUpdate, onCreate, err
	}
	onCreate, err = r.server.Create(merged)
	return onUpdate, onCreate, err
}

// applied is the [writer] of the validator's applier.
func (v *Validator) applied(r *rules, live, applied, next manifest.Object) (manifest.Object, error) {
	if v.applier == HelmClientSide {
		return patched(live, applied, next)
	}
	merged, _ := merge(r.shape, map[string]any(live), map[string]any(applied), map[string]any(next)).(map[string]any)
	return merged, nil
}

// asSent moves a Secret's stringData into data as Flux does, which lets an apply remove a key.
func (v *Validator) asSent(object manifest.Object) manifest.Object {
	if v.applier != Flux {
		return object
	}
	return object.FoldStringData()
}

// merge is server-side apply with one field manager, which applied before and now applies next.
func merge(shape *schema.Shape, live, before, next any) any {
	if shape == nil || shape.Atomic || typeOf(live) != typeOf(next) {
		return next
	}
	switch next := next.(type) {
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		owned, _ := before.(map[string]any)
		merged := make(map[string]any, len(liveFields))
		for key, value := range liveFields {
			if owned[key] == nil {
				merged[key] = value
			}
		}
		for key, value := range next {
			child := shape.Field(key)
			if shape.Type == schema.Any {
				child = shape
			}
			if value != nil || merged[key] == nil {
				merged[key] = merge(child, liveFields[key], owned[key], value)
			}
		}
		if len(merged) == 0 && len(owned) > 0 {
			return nil // a mapping that loses its last field becomes null
		}
		return merged
	case []any:
		if shape.Set || len(shape.Keys) > 0 {
			return mergeItems(shape, live.([]any), before, next)
		}
	}
	return next
}

func mergeItems(list *schema.Shape, live []any, before any, next []any) []any {
	byKey := func(value any) map[itemKey]any {
		items, _ := value.([]any)
		index := make(map[itemKey]any, len(items))
		for _, item := range items {
			key, _ := keyOf(list, item)
			index[key] = item
		}
		return index
	}
	liveItems, owned, written := byKey(live), byKey(before), byKey(next)
	merged := make([]any, 0, len(next))
	for _, item := range next {
		key, _ := keyOf(list, item)
		merged = append(merged, merge(list.Elem, liveItems[key], owned[key], item))
	}
	for _, item := range live {
		if key, _ := keyOf(list, item); owned[key] == nil && written[key] == nil {
			merged = append(merged, item)
		}
	}
	return merged
}

type errorKey struct {
	kind          field.ErrorType
	field, detail string
}

func keyOfError(err *field.Error) errorKey { return errorKey{err.Type, err.Field, err.Detail} }

func errorSet(errs field.ErrorList) map[errorKey]bool {
	set := make(map[errorKey]bool, len(errs))
	for _, err := range errs {
		set[keyOfError(err)] = true
	}
	return set
}

// explainRefusal words an error that only the update has. clashes says that its result could not be created either.
func explainRefusal(err *field.Error, clashes bool, old, object manifest.Object, r *rules) Problem {
	if clashes {
		problem := explainError(err, object, r)
		problem.Code = InvalidUpdate
		problem.Hint = "the live object keeps a field that this manifest does not set: remove it there first"
		if value, _ := problem.Path.In(object); err.Type == field.ErrorTypeTypeInvalid && typeOf(value) == schema.Map {
			problem.Message = "an apply that empties " + subject(problem.Path) + " leaves null there, which the server refuses"
			problem.Hint = "remove the key too"
		}
		return problem
	}
	path := locate(err.Field, nil, object, r.shape)
	message := subject(path) + " cannot be changed"
	if from, to := showAt(old, path), showAt(object, path); from != "" && to != "" {
		message += " from" + from + " to" + to
	}
	// Some errors go on with a diff of the two objects.
	if detail := firstLine(err.Detail); detail != "" && detail != "field is immutable" {
		message += ": " + detail
	}
	return Problem{finding.Error, ImmutableField, path, message, "keep the old value, or " + howToRecreate(old)}
}

// howToRecreate gives a way to a new object that loses no data.
func howToRecreate(object manifest.Object) string {
	switch id := object.ID(); {
	case id.Is("apps", "StatefulSet"):
		return "delete it with kubectl delete --cascade=orphan, which keeps its pods and claims, and have it created anew"
	case schema.IsCRD(object):
		return "first migrate its stored objects; to delete a CRD deletes every object of its kind"
	case (dataloss.Rules{}).OnDelete(dataloss.Object{Object: object}).Certainty != dataloss.None:
		return "create another under a new name and copy the data over; to delete this one deletes its data"
	}
	return "delete and recreate the object"
}
