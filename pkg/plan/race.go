package plan

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// followRaces finds what is lost on the way to the head. A new revision starts all
// Kustomizations at once, so one can build the new files with its old spec and
// its old variables, and prune what only the new ones give.
func (c *comparison) followRaces(ctx context.Context, head fleet.Cluster) error {
	var racers []*render.Object
	for _, owner := range c.base.all {
		if c.races(owner) && slices.ContainsFunc(owner.Objects, c.isExposed) {
			racers = append(racers, owner.Object)
		}
	}
	if len(racers) == 0 {
		return nil
	}
	head.Start = func() fleet.Start {
		root := c.head.Start.Root
		root.Given, root.Lingering, root.Flux = []*render.Object{}, racers, c.base.Flux
		root.Present = append(slices.DeleteFunc(c.base.Objects(), func(o *render.Object) bool { return o.Owner.Target != "" }), c.base.Start.Present...)
		return fleet.Start{Root: root}
	}
	between, err := c.revisions.Head.Render(ctx, head)
	if err != nil {
		return err
	}
	for _, early := range between.Owners {
		if slices.Contains(racers, early.Object) {
			c.followRace(ctx, between, early)
		}
	}
	return nil
}

func (c *comparison) followRace(ctx context.Context, between *fleet.Rendered, early *render.Owner) {
	owner, applied := c.base.owners[ownerKey(early)], map[key]bool{}
	for _, object := range early.Objects {
		applied[c.key(object)] = true
	}
	pruned := slices.DeleteFunc(slices.Clone(owner.Objects), func(o *render.Object) bool { return applied[c.key(o)] || !c.isExposed(o) })
	if len(pruned) == 0 || !showsAbsence(early, owner) || c.isRefused(ctx, between, early) {
		return
	}
	for _, object := range pruned {
		c.release(object, because("%s can build the new revision with its old spec and variables, and then no longer applies it", owner.ID()), c.ownShield(object))
	}
}

// races reports whether a Kustomization that prunes can meet the new revision before all else that changes for it.
func (c *comparison) races(owner *render.Owner) bool {
	if owner.Parent() == nil || !owner.IsKustomization() || !mayPrune(owner) || isSuspended(owner) {
		return false
	}
	// bringers apply what changes.
	var bringers []*render.Owner
	now := c.head.owners[ownerKey(owner)]
	if now == nil && c.isDeleted(owner.Object) || now != nil && now.Digest != owner.Digest {
		bringers = append(bringers, owner.Parent())
	}
	for _, input := range owner.Inputs {
		if now != nil && !reads(now, input) && (input.Ref.ID().Group == "" || c.packsOtherFiles(owner, input)) {
			if read := c.base.Get(owner.Home, input.Ref.ID()); read != nil {
				bringers = append(bringers, read.Owner)
			}
		}
	}
	return len(bringers) > 0 && !c.waitsFor(owner, bringers, map[*render.Owner]bool{})
}

// packsOtherFiles reports whether the head has a source choose other files of the same revision.
func (c *comparison) packsOtherFiles(owner *render.Owner, source *render.Content) bool {
	now := c.head.Get(owner.Home, source.Ref.ID())
	return now != nil && slices.ContainsFunc([]string{"ignore", "sparseCheckout", "recurseSubmodules", "include"}, func(key string) bool {
		return !reflect.DeepEqual(source.Data.Get("spec", key), now.Data.Get("spec", key))
	})
}

// waitsFor reports whether an owner depends, by any way, on one of the others.
// Flux then holds it back until that one has applied the same revision.
func (c *comparison) waitsFor(owner *render.Owner, others []*render.Owner, seen map[*render.Owner]bool) bool {
	seen[owner] = true
	return slices.ContainsFunc(owner.Spec().Maps("dependsOn"), func(ref manifest.Object) bool {
		id := owner.ID()
		id.Namespace, id.Name = cmp.Or(ref.Text("namespace"), id.Namespace), ref.Text("name")
		target := c.base.owners[key{owner.Home, id}]
		return target != nil && !seen[target] && (slices.Contains(others, target) || c.waitsFor(target, others, seen))
	})
}

// isExposed reports whether an object that is not deleted so far could be pruned, and data with it.
func (c *comparison) isExposed(object *render.Object) bool {
	if s := c.ownShield(object); c.isDeleted(object) || s.reason != "" && s.doubt == "" {
		return false
	}
	return c.mayLoseData(object)
}

// isRefused reports whether the server would refuse one of an owner's objects. Flux then prunes nothing.
func (c *comparison) isRefused(ctx context.Context, r *fleet.Rendered, owner *render.Owner) bool {
	namespaced := map[string]bool{}
	for _, object := range c.base.owners[ownerKey(owner)].Objects {
		namespaced[object.Ref.Kind] = c.key(object).id.Namespace != ""
	}
	if slices.ContainsFunc(owner.Objects, func(o *render.Object) bool { return o.Ref.Namespace == "" && namespaced[o.Ref.Kind] }) {
		return true
	}
	found := c.revisions.Head.CheckSome(ctx, r, func(o *render.Object) bool { return o.Owner == owner })
	return slices.ContainsFunc(found, func(f finding.Finding) bool {
		// The rest of the cluster is not rendered with it, so what is said across objects does not count.
		across := slices.Contains([]finding.Code{fleet.MissingDependency, fleet.DependencyCycle, fleet.DuplicateObject, render.LabelsDropped}, f.Code)
		return f.Severity == finding.Error && !across &&
			slices.ContainsFunc(owner.Objects, func(o *render.Object) bool { return o.Ref == f.Object && c.base.owners[c.key(o)] == nil })
	})
}
