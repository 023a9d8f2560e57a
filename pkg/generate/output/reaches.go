package output

import (
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Reaches reports whether Flux's build of a folder takes in a file below it, or
// fails for lack of it. A folder with a kustomization file gives only what that lists.
func Reaches(tree *source.Tree, dir, file string) bool {
	if dir == file {
		return tree.Kind(file) == source.File
	}
	indexes := source.KustomizationFiles(tree, dir)
	if len(indexes) == 0 {
		next, _, _ := strings.Cut(source.Rel(dir, file), "/")
		return Reaches(tree, path.Join(dir, next), file)
	}
	docs, err := tree.Documents(indexes[0])
	return err != nil || len(docs) != 1 || slices.ContainsFunc(docs[0].Field("resources").Items(), func(item manifest.Document) bool {
		listed := path.Join(dir, item.Text())
		return listed != dir && source.Within(dir, listed) && source.Within(listed, file) && (tree.Kind(listed) != source.Folder || Reaches(tree, listed, file))
	})
}
