package fleet

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/render"
)

// followInstance gives the head of a cluster whose root Flux Operator makes. That root is not among the objects
// that it applies, so the instance decides: a new sync.path moves the cluster, and without a sync all is pruned.
func (r *Revisions) followInstance(base Cluster, head *Cluster) *Cluster {
	if base.Definition != nil || head == nil {
		return head
	}
	followed := *head
	followed.Start = func() Start {
		s, earlier := head.Start(), base.Start()
		instance := r.Head.sameInstance(earlier.Root)
		if instance == nil {
			return s
		}
		spec, _ := render.InstanceSpec(instance.Data)
		switch root := instanceRoot(instance, earlier.Base); {
		case spec["sync"] == nil && s.Implied:
			s.Given = []*render.Object{}
		case spec["sync"] != nil && root.Sync.Data.Text("spec", "path") != earlier.Sync.Data.Text("spec", "path") && !strings.Contains(spec.Text("sync", "path"), "${"):
			s.Base, s.Source, s.Sync, s.Present, s.Implied = root.Base, root.Source, root.Sync, root.Present, root.Implied
		}
		return s
	}
	return &followed
}

// sameInstance finds in the fleet's tree the instance that made a root of another revision, or gives nil.
func (f *Fleet) sameInstance(root render.Root) *render.Object {
	i := slices.IndexFunc(root.Present, func(o *render.Object) bool {
		spec, _ := render.InstanceSpec(o.Data)
		return spec["sync"] != nil
	})
	if !root.Implied || i < 0 {
		return nil
	}
	docs, _ := f.Tree.Documents(root.Present[i].Locate(nil).File) // the render reports a file that cannot be read
	for _, doc := range docs {
		object, err := render.FromDocument(doc)
		if err != nil || object.Ref.ID() != root.Present[i].Ref.ID() {
			continue
		}
		if spec, _ := render.InstanceSpec(object.Data); spec != nil {
			return object
		}
	}
	return nil
}
