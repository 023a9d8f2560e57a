package helm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

func ExampleRenderer() {
	files := source.NewArtifact()
	files.AddData("web/Chart.yaml", "", []byte("{apiVersion: v2, name: web, version: 1.0.0}"))
	files.AddData("web/templates/account.yaml", "", []byte("{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Release.Name }}-{{ .Values.role }} }}"))

	var renderer helm.Renderer
	chart, err := renderer.Open(helm.Package{Files: files, Path: "web"})
	if err != nil {
		log.Fatal(err)
	}
	out := renderer.Render(context.Background(), helm.Release{
		Object: manifest.Object{}.With("shop", "metadata", "name"),
		Chart:  chart, Values: manifest.Object{"role": "reader"},
	})
	for _, object := range out.Objects {
		fmt.Println(object.Data.Ref(), "from", object.Template)
	}
	// Output: ServiceAccount/shop-reader from web/templates/account.yaml
}

func ExampleMergeValues() {
	values, err := helm.MergeValues([]helm.Reference{
		{Text: "{replicas: 1, image: {name: web, tag: old}}"},
		{Text: "'2'", TargetPath: "image.tag"},
	}, manifest.Object{"replicas": int64(3)})
	fmt.Println(values, err)
	// Output: map[image:map[name:web tag:2] replicas:3] <nil>
}
