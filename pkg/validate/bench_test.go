package validate_test

import (
	"slices"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

func valid(kind string) manifest.Object {
	objects := validObjects()
	return objects[slices.IndexFunc(objects, func(o manifest.Object) bool { return o.Kind() == kind })]
}

func BenchmarkObject(b *testing.B) {
	validator, crds := validate.New(schema.Newest(), validate.Flux), testCRDs()
	for _, kind := range []string{"Deployment", "Pod", "Service", "Kustomization", "HelmRelease", "HTTPRoute"} {
		object := valid(kind)
		b.Run(kind, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if problems := validator.Object(object, crds); len(problems) > 0 {
					b.Fatal(describeAll(problems))
				}
			}
		})
	}
}

// BenchmarkFirstObject includes compiling the kind's CRD.
func BenchmarkFirstObject(b *testing.B) {
	object := valid("HelmRelease")
	for b.Loop() {
		validate.New(schema.Newest(), validate.Flux).Object(object, schema.FluxCRDs())
	}
}
