package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// unreadFilesDiffer reports whether the change reaches files of the repository that an owner reads, and its render did not:
// a chart that is not rendered, or the folders that a path with an unknown variable can mean.
func (c *comparison) unreadFilesDiffer(owner *render.Owner, referents []*render.Object) bool {
	d := treeDiff{c.base.Start.Tree, c.head.Start.Tree, map[string]bool{}}
	return slices.ContainsFunc(unreadPaths(owner, referents), func(name string) bool {
		if known, _, cut := strings.Cut(name, "${"); cut {
			name = path.Dir(known + "x")
		}
		return d.differs(path.Join(c.head.Start.Base, source.Rel(c.head.Start.Mount, source.Resolve(name))))
	})
}

func unreadPaths(owner *render.Owner, referents []*render.Object) []string {
	spec := owner.Spec()
	if owner.IsKustomization() {
		if !slices.ContainsFunc([]string{"path", "sourceRef", "components"}, func(key string) bool { return owner.IsUnknown(specField.Key(key)) }) {
			return nil
		}
		paths := []string{spec.Text("path")}
		for _, component := range spec.Texts("components") {
			paths = append(paths, path.Join(spec.Text("path"), component))
		}
		return paths
	}
	chart := spec.Map("chart", "spec")
	if len(referents) > 0 && referents[0].Ref.Kind == "HelmChart" {
		chart = referents[0].Data.Map("spec")
	}
	if chart == nil || chart.Text("sourceRef", "kind") == "HelmRepository" {
		return nil
	}
	return append(chart.Texts("valuesFiles"), chart.Text("chart"))
}

// treeDiff compares parts of two trees.
type treeDiff struct {
	base, head *source.Tree
	seen       map[string]bool
}

// differs compares a file or a folder, and all that its kustomization files name.
func (d treeDiff) differs(name string) bool {
	if d.seen[name] || strings.HasPrefix(path.Base(name), ".git") || path.Ext(name) == ".md" {
		return false
	}
	d.seen[name] = true
	switch kind := d.head.Kind(name); {
	case kind != d.base.Kind(name):
		return true
	case kind == source.File:
		before, _ := d.base.Read(name) // what cannot be read at either revision counts as equal
		after, _ := d.head.Read(name)
		return before.Digest != after.Digest
	case kind != source.Folder:
		return false
	}
	before, _ := d.base.List(name)
	after, _ := d.head.List(name)
	var parts []string
	for _, entry := range slices.Concat(before, after) {
		parts = append(parts, path.Join(name, entry.Name))
	}
	return slices.ContainsFunc(append(parts, d.namedBy(name)...), d.differs)
}

// namedBy lists what a folder's kustomization file names outside that folder.
func (d treeDiff) namedBy(folder string) (names []string) {
	for _, file := range source.KustomizationFiles(d.head, folder) {
		docs, _ := d.head.Documents(file) // Flux builds nothing from a file that does not parse
		for _, doc := range docs {
			fields, _ := doc.Object(manifest.Kustomize)
			for _, leaf := range fields.Leaves() {
				if text, _ := leaf.(string); strings.Contains(text, "../") && !strings.Contains(text, "\n") {
					names = append(names, path.Join(folder, text[strings.LastIndex(text, "=")+1:]))
				}
			}
		}
	}
	return names
}
