package expand

import (
	"cmp"
	"path"

	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// StandIn is one use of a [Folder] in place of a revision of a source.
type StandIn struct {
	*Folder
	// Chart is the chart's name, if the source is a Helm repository.
	Chart string
	// Address and Revision say what is asked for, and Exact that the files are known to be of that revision.
	Address, Revision string
	Exact             bool
}

// StandIns lists the folders that a rendered owner's files come from.
func (o Options) StandIns(owner *render.Owner) []StandIn {
	if len(o.Folders) == 0 {
		return nil
	}
	s := &sources{folders: o.Folders}
	var found []StandIn
	chart, namespace := owner.Spec().Map("chart", "spec"), owner.Ref.Namespace
	repositories := map[manifest.ID]string{}
	for _, input := range owner.Inputs {
		id, address := input.Ref.ID(), input.Data.Text("spec", "url")
		switch f := s.folder(id, address); {
		case id.Group != render.SourceGroup:
		case id.Kind == "HelmChart":
			chart, namespace = input.Data.Map("spec"), id.Namespace
		case id.Kind == "HelmRepository":
			repositories[id] = address
		case f != nil:
			object := &render.Object{Content: input}
			_, exact := f.at(input.Data)
			found = append(found, StandIn{Folder: f, Address: render.Address(object), Revision: render.Revision(object), Exact: exact})
		}
	}
	if id := render.SourceID(chart.Map("sourceRef"), namespace); id.Kind == "HelmRepository" {
		if f := s.folder(id, repositories[id]); f != nil {
			name, version := chart.Text("chart"), cmp.Or(chart.Text("version"), "*")
			exact := f.Tree.Kind(path.Base(name)+"-"+version+".tgz") == source.File
			found = append(found, StandIn{Folder: f, Chart: name, Revision: version, Exact: exact})
		}
	}
	for _, address := range owner.Remotes {
		repository, _ := fetch.Base("git::" + address)
		if f := s.folder(manifest.ID{}, repository.URL()); f != nil {
			_, exact := f.atRevision(revisionIn(address))
			found = append(found, StandIn{Folder: f, Revision: revisionIn(address), Exact: exact})
		}
	}
	return found
}
