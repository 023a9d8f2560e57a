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

func loadFile(name string) (crds []*CRD, _ error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for chunk, err := range manifest.Split(name, file) {
		var docs []manifest.Document
		if err == nil {
			docs, err = chunk.Parse()
		}
		for i := 0; err == nil && i < len(docs); i++ {
			crds, err = appendCRDs(crds, docs[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return crds, nil
}

func appendCRDs(crds []*CRD, doc manifest.Document) ([]*CRD, error) {
	for _, item := range doc.Objects() {
		value, err := item.Value(manifest.Kubectl)
		if err != nil {
			return nil, err
		}
		if object, _ := value.(map[string]any); IsCRD(object) {
			crds = append(crds, NewCRD(object, manifest.Digest{}))
		}
	}
	return crds, nil
}
