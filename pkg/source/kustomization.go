package source

import (
	"path"

	"sigs.k8s.io/kustomize/api/konfig"
)

// KustomizationFiles lists the kustomization files in a folder of a [Tree] or an [Artifact], in order of precedence.
func KustomizationFiles(files interface{ Kind(name string) Kind }, dir string) []string {
	var found []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(dir, name); files.Kind(file) == File {
			found = append(found, file)
		}
	}
	return found
}
