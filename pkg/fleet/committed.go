package fleet

import (
	"bytes"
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
	// file is keelson's own file, and data its content, or nil if it is absent.
	file string
	data []byte
	// others has the objects of the other files that Flux applies from there.
	others []*render.Object
	broken bool
}

func (f *Fleet) committed(cluster string) committed {
	dir := f.Generator.Project().OutputDir()
	c := committed{file: path.Join(dir, cluster, output.FileName)}
	files, err := output.Files(f.Tree, dir, cluster)
	c.broken = err != nil
	for _, file := range files {
		switch {
		case file == c.file:
			content, err := f.Tree.Read(file)
			c.data, c.broken = content.Data, c.broken || err != nil
		case !source.Within(path.Join(dir, cluster, fluxSystem), file):
			c.others = append(c.others, c.read(f.Tree, file)...)
		}
	}
	return c
}

func (c *committed) read(tree *source.Tree, file string) []*render.Object {
	docs, err := tree.Documents(file)
	c.broken = c.broken || err != nil
	var objects []*render.Object
	for _, doc := range docs {
		object, err := render.FromDocument(doc)
		if c.broken = c.broken || err != nil; err == nil && object.Ref.Name != "" {
			objects = append(objects, object)
		}
	}
	return objects
}

// deployed gives a cluster as Git says that it was deployed.
func (f *Fleet) deployed(c Cluster) *Cluster {
	if c.Definition == nil {
		return &c
	}
	start := c.Start
	c.Start = func() Start {
		s, out := start(), f.committed(c.Name)
		switch {
		case out.data != nil && !output.Holds(out.data, s.Generated):
			s.Given, s.Partial = append([]*render.Object{}, out.read(f.Tree, out.file)...), false
		case out.data == nil && slices.ContainsFunc(out.others, func(o *render.Object) bool { return sameIn(s.Given, o) }):
			s.Given, s.Partial = []*render.Object{}, false // another generator's output
		case out.data == nil:
			s.Unproven = !f.Generator.Project().DeclaresDialect()
		}
		s.Given, s.Partial = append(s.Given, out.others...), s.Partial || out.broken
		return s
	}
	return &c
}

func sameIn(objects []*render.Object, object *render.Object) bool {
	return slices.ContainsFunc(objects, func(other *render.Object) bool { return other.Ref.ID() == object.Ref.ID() })
}

// proposed gives a cluster as the head's project describes it, and reports
// committed output that says something else.
func (r *Revisions) proposed(c Cluster) *Cluster {
	if c.Definition == nil {
		return &c
	}
	start := c.Start
	c.Start = func() Start {
		s, out := start(), r.Head.committed(c.Name)
		earlier, _ := r.Base.Tree.Read(out.file) // it may be absent
		stale := out.data == nil && earlier.Data != nil
		if out.data != nil && !output.Holds(out.data, s.Generated) {
			stale = !adoptTag(s.Given, out.read(r.Head.Tree, out.file))
		}
		if stale && !s.Partial {
			f := finding.Finding{
				Severity: finding.Warning, Code: output.OutOfDate, Position: manifest.Position{File: out.file},
				Message: "the committed output is not what the project gives, and this plan follows the project", Hint: "run keelson generate",
			}
			// Flux applies the file. If it was edited, the plan would pass over that edit.
			if !bytes.Equal(earlier.Data, out.data) {
				f.Severity = finding.Error
			}
			s.Before = append(s.Before, f)
		}
		s.Given, s.Partial = append(s.Given, out.others...), s.Partial || out.broken
		return s
	}
	return &c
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
