package output

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Reaches reports whether Flux's build of a folder takes in a file below it, or
// fails for lack of it. A folder with a kustomization file gives only what that lists.
func Reaches(tree *source.Tree, dir, file string) bool {
	if dir == file {
		return tree.Kind(file) == source.File
	}
	index := kustomizationIn(tree, dir)
	if index == "" {
		next, _, _ := strings.Cut(source.Rel(dir, file), "/")
		return Reaches(tree, path.Join(dir, next), file)
	}
	docs, err := tree.Documents(index)
	return err != nil || len(docs) != 1 || slices.ContainsFunc(docs[0].Field("resources").Items(), func(item manifest.Document) bool {
		listed := path.Join(dir, item.Text())
		return listed != dir && source.Within(dir, listed) && source.Within(listed, file) && (tree.Kind(listed) != source.Folder || Reaches(tree, listed, file))
	})
}

// kustomizationIn names a folder's kustomization file, if it has one.
func kustomizationIn(tree *source.Tree, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if name = path.Join(dir, name); tree.Kind(name) == source.File {
			return name
		}
	}
	return ""
}
