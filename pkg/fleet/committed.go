package fleet

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// committed is a cluster's output folder in one tree.
type committed struct {
	// file is the name of keelson's own file, which may be absent.
	file string
	// others has the objects of the other files that Flux applies from there.
	others []*render.Object
	// faults has a finding for each file that cannot be read.
	faults []finding.Finding
}

func (f *Fleet) committed(cluster string) *committed {
	dir := f.Generator.Project().OutputDir()
	c := &committed{file: path.Join(dir, cluster, output.FileName)}
	files, err := output.Files(f.Tree, dir, cluster)
	c.note(dir, err)
	for _, file := range files {
		if file != c.file && !source.Within(path.Join(dir, cluster, fluxSystem), file) {
			c.others = append(c.others, c.read(f.Tree, file)...)
		}
	}
	return c
}

func (c *committed) note(file string, err error) {
	if err != nil {
		c.faults = append(c.faults, finding.FromError(file, err))
	}
}

// content gives keelson's own file in a tree, or nil.
func (c *committed) content(tree *source.Tree) []byte {
	content, err := tree.Read(c.file)
	if !errors.Is(err, fs.ErrNotExist) {
		c.note(c.file, err)
	}
	return content.Data
}

func (c *committed) read(tree *source.Tree, file string) []*render.Object {
	docs, err := tree.Documents(file)
	c.note(file, err)
	var objects []*render.Object
	for _, doc := range docs {
		object, err := render.FromDocument(doc)
		if c.note(file, err); err == nil && object.Ref.Name != "" {
			objects = append(objects, object)
		}
	}
	return objects
}

// addTo adds to what a cluster is given the other files of its output folder.
func (c *committed) addTo(s Start) Start {
	s.Given, s.Before = append(s.Given, c.others...), append(slices.Clip(s.Before), c.faults...)
	s.Partial = s.Partial || len(c.faults) > 0
	return s
}

// deployed gives a cluster as Git says that it was deployed.
func (f *Fleet) deployed(c Cluster) *Cluster {
	if c.Definition == nil {
		return &c
	}
	c.Start = func() Start {
		s, out := f.startGenerated(f.Tree, c.Definition), f.committed(c.Name)
		switch data := out.content(f.Tree); {
		case data != nil && !output.Holds(data, s.Generated):
			s.Given, s.Partial = append([]*render.Object{}, out.read(f.Tree, out.file)...), false
		case data == nil && slices.ContainsFunc(out.others, func(o *render.Object) bool { return sameIn(s.Given, o) }):
			s.Given, s.Partial = []*render.Object{}, false // another generator's output
		case data == nil:
			s.Unproven = !f.Generator.Project().DeclaresDialect()
		}
		return out.addTo(s)
	}
	return &c
}

func sameIn(objects []*render.Object, object *render.Object) bool {
	return slices.ContainsFunc(objects, func(other *render.Object) bool { return other.Ref.ID() == object.Ref.ID() })
}

// proposed gives a cluster as the head's project describes it. Committed output that is gone is out of date.
func (r *Revisions) proposed(c Cluster) *Cluster {
	if c.Definition == nil {
		return &c
	}
	c.Start = func() Start {
		s, out := r.Head.startGenerated(r.Head.Tree, c.Definition), r.Head.committed(c.Name)
		switch data := out.content(r.Head.Tree); {
		case data == nil && !s.Partial && out.content(r.Base.Tree) != nil:
			s.Before = append(s.Before, outOfDate(out.file))
		case data != nil && s.Source.Kind == "OCIRepository" && !output.Holds(data, s.Generated):
			adoptTag(s.Given, out.read(r.Head.Tree, out.file))
		}
		return out.addTo(s)
	}
	return &c
}

// staleOutput reports committed output that is not what the project gives. Flux applies the output.
func (f *Fleet) staleOutput(r *Rendered) []finding.Finding {
	result := r.Start.Generated
	if result == nil || r.Start.Partial {
		return nil
	}
	out := &committed{file: path.Join(f.Generator.Project().OutputDir(), result.Deployment.Cluster.Name(), output.FileName)}
	data := out.content(f.Tree)
	if data == nil || output.Holds(data, result) || f.Tree.IsGitIgnored(out.file) || adoptTag(objectsOf(result), out.read(f.Tree, out.file)) {
		return nil
	}
	return []finding.Finding{outOfDate(out.file)}
}

func outOfDate(file string) finding.Finding {
	return finding.Finding{
		Severity: finding.Error, Code: output.OutOfDate, Position: manifest.Position{File: file},
		Message: "the committed output is not what the project gives, so Flux would not deploy what was checked", Hint: "run keelson generate",
	}
}

// adoptTag gives the generated source the committed one's tag, which is an input
// of generating. It reports whether the two lists are then equal.
func adoptTag(generated, written []*render.Object) bool {
	equal := len(generated) == len(written)
	tag := manifest.Keys("spec", "ref", "tag")
	for i, object := range generated[:min(len(generated), len(written))] {
		if value, ok := tag.In(written[i].Data); ok && object.Ref.Kind == "OCIRepository" {
			generated[i] = &render.Object{Content: render.NewContent(object.Data.Replace(tag, value)), Locate: object.Locate}
		}
		equal = equal && generated[i].Digest == written[i].Digest
	}
	return equal
}
