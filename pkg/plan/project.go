package plan

import (
	"maps"
	"path"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// standIn gives the other revision's side of a project's cluster, if that revision
// has the cluster's folder and cannot be read. Such a cluster is unknown, and neither new nor gone.
func standIn(cluster *fleet.Cluster, other *fleet.Fleet) *fleet.Cluster {
	if cluster.Definition == nil || other.Generator == nil || !project.Failed(other.Findings) ||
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
	if b == nil || b.head.Kind(b.dir) != source.Folder {
		return "" // without its folder, Flux fails and prunes nothing
	}
	dropped := func(file string) bool {
		return output.Reaches(b.base, b.dir, file) && !output.Reaches(b.head, b.dir, file)
	}
	sync, generated := path.Join(b.dir, "flux-system", "gotk-sync.yaml"), path.Join(b.dir, output.FileName)
	switch {
	case dropped(sync):
		return "Flux no longer applies " + sync + ", so it prunes itself"
	case dropped(generated) && (b.moved || b.head.Kind(generated) == source.File): // one that is only missing is out of date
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

// describeBootstrap says that a change to how Flux is bootstrapped is not followed.
func (c *comparison) describeBootstrap(b *bootstrap) {
	const reason = "flux-system/ or the kustomization file in the cluster's output folder changes, and the plan of a project does not read those"
	root := c.base.all[0].Object
	c.add(Change{Action: Unknown, Reason: reason}, root)
	c.findings = append(c.findings, finding.Finding{
		Severity: finding.Warning, Code: UnknownChanges, Unchecked: 1, Position: manifest.Position{File: b.dir},
		Message: reason, Hint: "plan the folder as it is committed, with --path " + shellWord(b.dir),
	})
}
