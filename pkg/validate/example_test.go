package validate_test

import (
	"fmt"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

func ExampleValidator_Object() {
	docs, _ := manifest.Parse("service.yaml", []byte(`
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selecter: {app: web}
  ports: [{port: 80800}]
`))
	object, _ := docs[0].Object(manifest.Kubectl)

	validator := validate.New(schema.Newest(), validate.Kubectl)
	for _, problem := range validator.Object(object, schema.FluxCRDs()) {
		fmt.Println(problem.Locate(docs[0]), problem.Message)
	}
	// Output:
	// service.yaml:7:18 port 80800 is invalid: must be between 1 and 65535, inclusive
	// service.yaml:6:3 unknown field "selecter"
}

func ExampleValidator_Update() {
	docs, _ := manifest.Parse("claim.yaml", []byte(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: fast
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
`))
	old, _ := docs[0].Object(manifest.Kubectl)
	smaller := old.With("5Gi", "spec", "resources", "requests", "storage")

	for _, problem := range validate.New(schema.Newest(), validate.Flux).Update(old, smaller, nil) {
		fmt.Println(problem.Code, problem.Path)
	}
	// Output: immutable-field spec.resources.requests.storage
}
