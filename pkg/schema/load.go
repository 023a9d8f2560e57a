package schema

import (
	"fmt"
	"os"

	"github.com/keelson/keelson/pkg/manifest"
)

// LoadCRDs reads the definitions in files and folders, and passes over other
// objects. A path that holds no definition is an error, as it was not meant.
func LoadCRDs(paths ...string) ([]*CRD, error) {
	var crds []*CRD
	for _, path := range paths {
		before := len(crds)
		for file, err := range manifest.Files(path) {
			if err != nil {
				return nil, err
			}
			found, err := loadFile(file)
			if err != nil {
				return nil, err
			}
			crds = append(crds, found...)
		}
		if len(crds) == before {
			return nil, fmt.Errorf("%s holds no CustomResourceDefinition of apiextensions.k8s.io/v1", path)
		}
	}
	return crds, nil
}

func loadFile(file string) (crds []*CRD, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Parse(file, data)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		for _, item := range doc.Objects() {
			if !item.IsMap() {
				continue
			}
			object, err := item.Object(manifest.Kubectl)
			if err != nil {
				return nil, err
			}
			if IsCRD(object) {
				crds = append(crds, NewCRD(object, manifest.Digest{}))
			}
		}
	}
	return crds, nil
}
