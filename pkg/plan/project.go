package plan

import (
	"maps"
	"path"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// standIn gives the other revision's side of a cluster, if that revision has the
// cluster's files and cannot be read. Such a cluster is unknown, and neither new nor gone.
func standIn(cluster *fleet.Cluster, other *fleet.Fleet) *fleet.Cluster {
	if cluster.Definition == nil {
		return withUnreadableRoot(cluster, other.Tree)
	}
	if other.Generator == nil || !project.Failed(other.Findings) ||
		other.Tree.Kind(path.Dir(cluster.Definition.File)) == source.Missing {
		return nil
	}
	unread := *cluster
	unread.Start = func() fleet.Start {
		root := cluster.Start().Root
		root.Tree, root.Given, root.Partial = other.Tree, []*render.Object{}, true
		// Flux goes on applying the committed output.
		docs, _ := other.Tree.Documents(path.Join(outputFolder(other, cluster), output.FileName)) // without it, all is unknown
		for _, doc := range docs {
			if object, err := render.FromDocument(doc); err == nil {
				root.Given = append(root.Given, object)
			}
		}
		return fleet.Start{Root: root}
	}
	return &unread
}

// withUnreadableRoot gives a cluster in a tree where the file that declares its root does not parse, or else nil.
func withUnreadableRoot(cluster *fleet.Cluster, tree *source.Tree) *fleet.Cluster {
	file := cluster.Start().Sync.Locate(nameField).File
	if _, err := tree.Documents(file); err == nil || tree.Kind(file) != source.File {
		return nil
	}
	return adjusted(cluster, func(root *render.Root) { root.Tree = tree })
}

// outputFolder gives the folder that a project's cluster is bootstrapped at.
func outputFolder(f *fleet.Fleet, cluster *fleet.Cluster) string {
	return path.Join(f.Generator.Project().OutputDir(), cluster.Name)
}

// bootstrap is the part of a project's output folder that decides what Flux takes
// from there: flux-system/ and the kustomization file. Rendering a project passes over both.
type bootstrap struct {
	base, head *source.Tree
	dir        string
	// moved says that the head generates into another folder.
	moved bool
}

func bootstrapOf(revisions *fleet.Revisions, pair fleet.Pair) *bootstrap {
	if pair.Base == nil || pair.Head == nil || pair.Base.Definition == nil || pair.Head.Definition == nil {
		return nil
	}
	dir := outputFolder(revisions.Base, pair.Base)
	return &bootstrap{revisions.Base.Tree, revisions.Head.Tree, dir, dir != outputFolder(revisions.Head, pair.Head)}
}

// abandoned says why Flux would prune all that is generated for the cluster, or is empty.
func (b *bootstrap) abandoned() string {
	// Without its folder, Flux fails and prunes nothing.
	if b == nil || !b.moved || b.head.Kind(b.dir) != source.Folder {
		return ""
	}
	generated := path.Join(b.dir, output.FileName)
	if output.Reaches(b.base, b.dir, generated) && !output.Reaches(b.head, b.dir, generated) {
		return "Flux no longer applies " + generated
	}
	return ""
}

// changed reports whether any of its files differs.
func (b *bootstrap) changed() bool {
	digests := func(tree *source.Tree) map[string]manifest.Digest {
		files, _ := output.Files(tree, b.dir, "flux-system") // rendering reports a folder that cannot be read
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			files = append(files, path.Join(b.dir, name))
		}
		found := map[string]manifest.Digest{}
		for _, file := range files {
			if content, err := tree.Read(file); err == nil {
				found[file] = content.Digest
			}
		}
		return found
	}
	return b != nil && !maps.Equal(digests(b.base), digests(b.head))
}

// asCommitted has a cluster built from its output folder, as Flux builds it, if a tree has that output.
func (b *bootstrap) asCommitted(cluster *fleet.Cluster, tree *source.Tree) *fleet.Cluster {
	if b.moved || tree.Kind(path.Join(b.dir, output.FileName)) != source.File {
		return cluster
	}
	return adjusted(cluster, func(root *render.Root) { root.Given = nil })
}
