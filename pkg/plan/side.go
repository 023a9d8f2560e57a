package plan

import (
	"slices"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
)

// key identifies a live object: the cluster that it is in, and its identity there.
type key struct {
	cluster string
	id      manifest.ID
}

func ownerKey(owner *render.Owner) key { return key{owner.Home, owner.ID()} }

// side is one revision of a cluster. Rendered is nil if the cluster is not in that revision.
type side struct {
	*fleet.Rendered
	all []*render.Owner
	// objects has more than one for a key if several owners apply it.
	objects map[key][]*render.Object
	owners  map[key]*render.Owner
}

func newSide(r *fleet.Rendered, keyOf func(*render.Object) key) side {
	s := side{Rendered: r, objects: map[key][]*render.Object{}, owners: map[key]*render.Owner{}}
	if r != nil {
		s.all = r.Owners
	}
	for _, owner := range s.all {
		s.owners[ownerKey(owner)] = owner
		for _, object := range owner.Objects {
			k := keyOf(object)
			s.objects[k] = append(s.objects[k], object)
		}
	}
	return s
}

// find gives the object of a key, from the owner like the given one if that applies it.
func (s side) find(k key, like *render.Owner) *render.Object {
	objects := s.objects[k]
	for _, object := range objects {
		if ownerKey(object.Owner) == ownerKey(like) {
			return object
		}
	}
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

// hides reports whether the side cannot show all that an owner of the other side
// applies: it, or the nearest owner above it that this side has, is not rendered whole.
func (s side) hides(owner *render.Owner) bool {
	for ; owner != nil; owner = owner.Parent() {
		if own := s.owners[ownerKey(owner)]; own != nil {
			return !showsAbsence(own, owner)
		}
	}
	return false
}

// showsAbsence reports whether an object of other that the owner lacks is sure
// not to be among its objects. Equal remote resources cannot hide one.
func showsAbsence(owner, other *render.Owner) bool {
	return owner.State == render.Whole || owner.State == render.Incomplete && owner.LacksOnlyRemote && sameLacks(owner, other)
}

func sameLacks(a, b *render.Owner) bool {
	lacks := func(owner *render.Owner) (messages []string) {
		for _, f := range owner.Findings {
			if f.Unchecked > 0 && f.Code != render.Encrypted {
				messages = append(messages, f.Message)
			}
		}
		return messages
	}
	return slices.Equal(lacks(a), lacks(b))
}

// definitions gives the CRDs of each revision, by the cluster that they are in.
type definitions struct {
	fleet    *fleet.Fleet
	rendered *fleet.Rendered
	sets     map[string]*schema.CRDs
}

func newDefinitions(f *fleet.Fleet, r *fleet.Rendered) definitions {
	return definitions{f, r, map[string]*schema.CRDs{}}
}

func (d definitions) of(cluster string) *schema.CRDs {
	if d.sets[cluster] == nil && d.rendered != nil {
		d.sets[cluster] = d.fleet.CRDs(d.rendered, cluster)
	}
	return d.sets[cluster]
}
