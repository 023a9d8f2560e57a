package evidence

import (
	"cmp"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// scope says how far to search for an object that the owners which it names do not hold.
type scope int

const (
	// writers are the inventories of the kinds of owner whose field manager the object has.
	writers scope = iota
	inventories
	// everywhere adds Helm's release records, and the owners that have yet to apply something.
	everywhere
)

func (r *run) scope(object manifest.Object, created bool, depth int) scope {
	_, controlled := guard.Controller(object)
	switch {
	case controlled, created && object.Text("metadata", "generateName") != "":
		return writers
	case depth == 0:
		return everywhere
	case r.Search, replaced(object):
		return inventories
	}
	return writers
}

// replaced reports whether kubectl has replaced the object whole, which drops every sign of an owner.
func replaced(object manifest.Object) bool {
	return slices.ContainsFunc(object.Maps("metadata", "managedFields"), func(entry manifest.Object) bool { return entry.Text("manager") == "kubectl-replace" })
}

// unsearched is the gap of a new or replaced object, which would show no sign of its owner, if there are no objects at all to look in.
func (r *run) unsearched(object manifest.Object, created bool) *guard.Gap {
	if saved, ok := r.Reader.(Saved); !ok || len(saved) > 0 || !created && !replaced(object) {
		return nil
	}
	return &guard.Gap{Need: guard.NeedInventory, Reason: "A new or replaced object shows no sign of its owner, and the saved objects have no owner whose status could tell."}
}

// search looks for the owners of an object that does not name them. Those that it names are passed over.
func (r *run) search(object manifest.Object, named []candidate, within scope) (found []candidate, missing *guard.Gap) {
	kinds := []guard.Kind{guard.HelmRelease, guard.Kustomization, guard.Application}
	holders, gaps := make([][]candidate, len(kinds)), make([]*guard.Gap, len(kinds))
	var wg sync.WaitGroup
	for i, kind := range kinds {
		applied := kind.Applied(object) && !slices.ContainsFunc(named, func(c candidate) bool { return c.Kind == kind })
		if applied || within > writers {
			wg.Go(func() { holders[i], gaps[i] = r.searchKind(kind, object, applied, within) })
		}
	}
	wg.Wait()
	found, missing = slices.Concat(holders...), cmp.Or(gaps...)
	if len(found) > 0 || within < everywhere || slices.ContainsFunc(named, func(c candidate) bool { return c.Kind == guard.Release }) {
		return found, missing
	}
	found, unread := r.searchRecords(object)
	return found, cmp.Or(missing, unread)
}

// searchKind looks through the owners of one kind. applied says that their controller has written the object.
func (r *run) searchKind(kind guard.Kind, object manifest.Object, applied bool, within scope) (found []candidate, missing *guard.Gap) {
	id := object.ID()
	owners, err := r.Reader.List(r.ctx, Query{APIVersion: kind.APIVersion(), Kind: string(kind), Holds: id})
	for _, owner := range owners {
		ref := guard.OwnerRef{Kind: kind, Namespace: owner.Namespace(), Name: owner.Name()}
		switch local := isLocal(owner); {
		case (&guard.Owner{OwnerRef: ref, Object: owner}).Holds(id) && (local || applied && kind == guard.Application):
			c := r.owner(ref, object)
			c.ByName = !local
			found = append(found, c)
		case within == everywhere && local && guard.Idle(owner) && r.reaches(owner, id.Namespace):
			if c := r.owner(ref, object); c.holds {
				found = append(found, c)
			} else if missing == nil && c.MayComeToHold() {
				missing = &guard.Gap{Need: guard.NeedSource, Reason: ref.String() + " has yet to apply its newest revision, which may declare this object."}
			}
		}
	}
	switch {
	case err != nil && applied:
		missing = new(gap(guard.NeedOwner, kind.Tool()+" has written this object, but the "+string(kind)+"s", err))
	case err != nil:
		missing = new(gap(guard.NeedInventory, "An owner may hold this object without a sign on it, but the "+string(kind)+"s", err))
	case applied && id.Kind != "Namespace": // both tools can create one that they do not manage
		missing = &guard.Gap{Need: guard.NeedOwner, Reason: kind.Tool() + " has written this object, but no " + string(kind) + " in this cluster lists it."}
	}
	return found, missing
}

// reaches reports whether an owner applies objects in a namespace. One that has applied nothing yet is taken to go where its parent does.
func (r *run) reaches(owner manifest.Object, namespace string) bool {
	if reach := guard.Reach(owner); reach != nil {
		return slices.Contains(reach, namespace)
	}
	ref := labelledOwner(guard.Kustomization, owner)
	parent, _ := r.get(manifest.Ref{APIVersion: owner.APIVersion(), Kind: owner.Kind(), Namespace: ref.Namespace, Name: ref.Name})
	return owner.Namespace() == namespace || slices.Contains(guard.Reach(parent), namespace)
}

// searchRecords looks through the records of the releases in the object's namespace. All
// of a cluster's take long to read, so the others are read only if the object points to Helm.
func (r *run) searchRecords(object manifest.Object) (found []candidate, missing *guard.Gap) {
	if object.Annotation("helm.sh/hook") != "" {
		return nil, nil // no record's manifest has a hook
	}
	var err error
	if object.Namespace() != "" {
		found, err = r.recordedIn(object.Namespace(), object)
	}
	// Helm creates these two kinds outside of any release too.
	suspect := replaced(object) || guard.Release.Applied(object) && !slices.Contains([]string{"Namespace", "CustomResourceDefinition"}, object.Kind())
	if found == nil && err == nil && suspect {
		found, err = r.recordedIn("", object)
	}
	// Any other error may be that of a reader which is set up to read no Secrets.
	if apierrors.IsForbidden(err) || err != nil && suspect {
		missing = new(gap(guard.NeedInventory, "A release may hold this object without a sign on it, but Helm's records", err))
	}
	return found, missing
}

// recordedIn finds the releases of a namespace, or of all, that hold an object.
func (r *run) recordedIn(namespace string, object manifest.Object) (found []candidate, err error) {
	id := object.ID()
	secrets, err := r.Reader.List(r.ctx, Query{
		APIVersion: "v1", Kind: "Secret", Namespace: namespace, Labels: map[string]string{"owner": "helm", "status": "deployed"}, Holds: id,
	})
	for _, secret := range secrets {
		source, _ := r.recorded(secret, id) // a damaged record is one that Helm cannot upgrade either
		if source == nil || source.Object == nil {
			continue
		}
		// An older helm-controller keeps no inventory, but the manifest has its labels.
		owners := r.fluxOwner(guard.HelmRelease, source.Object, object)
		if owners == nil {
			owners = []candidate{r.owner(guard.OwnerRef{Kind: guard.Release, Namespace: secret.Namespace(), Name: secret.Label("name")}, object)}
		}
		found = append(found, owners...)
	}
	return found, err
}
