package evidence

import (
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// readRelated reads the objects besides the owners that a change bears on.
func (r *run) readRelated(change guard.Change, e *guard.Evidence) {
	unread := func(what string, err error) {
		if err != nil {
			e.Unread = append(e.Unread, gap(guard.NeedRelated, what, err))
		}
	}
	var err error
	if controller, ok := guard.Controller(change.Before); ok && change.After != nil && !guard.IsCustom(controller.ID()) {
		e.Controller, _ = r.get(controller) // without it, no write is taken to free the object
	}
	// An operator can give its claims any owner, but hardly one of Kubernetes' own kinds.
	if e.Claims, err = r.claims(change); guard.IsCustom(change.Object().ID()) {
		unread("The object may own claims, but the PersistentVolumeClaims", err)
	}
	e.Autoscalers, err = r.autoscalers(change)
	unread("An autoscaler may set the replicas, but the HorizontalPodAutoscalers", err)
	e.Consumers, err = r.consumers(change)
	unread("An owner may read this object and prune by it, but the owners", err)
}

func deletes(change guard.Change) bool {
	return change.After == nil || slices.ContainsFunc(change.Described, func(w guard.Write) bool { return w.Scope == guard.ScopeDelete })
}

// claims lists the claims that the garbage collector deletes with an object.
func (r *run) claims(change guard.Change) (owned []manifest.Object, err error) {
	object := change.Before
	uid := object.Text("metadata", "uid")
	if !deletes(change) || uid == "" || object.ID().Is("", "Pod") || object.ID().Is("", "PersistentVolumeClaim") {
		return nil, nil
	}
	claims, err := r.Reader.List(r.ctx, Query{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: object.Namespace()})
	for _, claim := range claims {
		if r.descends(claim, uid, 0) {
			owned = append(owned, claim)
		}
	}
	return owned, err
}

// descends follows owner references up to an object. What a Pod owns is scratch space.
func (r *run) descends(object manifest.Object, uid string, depth int) bool {
	return depth < maxDepth && slices.ContainsFunc(object.Maps("metadata", "ownerReferences"), func(ref manifest.Object) bool {
		if ref.Text("uid") == uid || ref.Kind() == "Pod" {
			return ref.Kind() != "Pod"
		}
		owner, _ := r.get(manifest.Ref{APIVersion: ref.APIVersion(), Kind: ref.Kind(), Namespace: object.Namespace(), Name: ref.Text("name")})
		return r.descends(owner, uid, depth+1)
	})
}

// autoscalers lists those that scale an object whose replicas a change sets.
func (r *run) autoscalers(change guard.Change) ([]manifest.Object, error) {
	id, replicas := change.Before.ID(), change.After.Get("spec", "replicas")
	described := slices.ContainsFunc(change.Described, func(w guard.Write) bool { return slices.Contains(w.Paths, "spec.replicas") })
	if change.Before == nil || replicas == nil || !described && reflect.DeepEqual(replicas, change.Before.Get("spec", "replicas")) {
		return nil, nil
	}
	all, err := r.Reader.List(r.ctx, Query{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Namespace: id.Namespace})
	return slices.DeleteFunc(slices.Clone(all), func(autoscaler manifest.Object) bool {
		target := autoscaler.Map("spec", "scaleTargetRef")
		return target.Kind() != id.Kind || target.Text("name") != id.Name
	}), err
}

// consumers lists the Flux owners whose output a change can alter, because they read the object.
func (r *run) consumers(change guard.Change) ([]manifest.Object, error) {
	id, edits := change.Object().ID(), change.Before != nil && !deletes(change)
	changes := func(key string) bool {
		return len(change.Described) > 0 || !reflect.DeepEqual(change.Before.Get(key), change.After.Get(key))
	}
	var namespace string
	switch {
	case id.Is("", "ConfigMap") && changes("data"), id.Is("", "Secret") && changes("data"):
		namespace = id.Namespace
	case id.Group != "source.toolkit.fluxcd.io" || !edits || !changes("spec"):
		return nil, nil
	}
	var found []manifest.Object
	for _, kind := range []guard.Kind{guard.Kustomization, guard.HelmRelease} {
		owners, err := r.Reader.List(r.ctx, Query{APIVersion: kind.APIVersion(), Kind: string(kind), Namespace: namespace, Reads: id})
		if err != nil {
			return found, err
		}
		for _, owner := range owners {
			// An owner that misses what it needs stops, and prunes nothing.
			if slices.ContainsFunc(guard.Inputs(owner), func(input guard.Input) bool { return input.ID == id && (edits || input.Optional) }) {
				_, _ = r.get(owner.Ref()) // so that a [Recorder] keeps it
				found = append(found, owner)
			}
		}
	}
	return found, nil
}
