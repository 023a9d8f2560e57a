package expand_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/keelson/keelson/pkg/expand"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/source"
)

func ExampleOptions() {
	repository := source.New(fstest.MapFS{"cluster/shop.yaml": {Data: []byte(`
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: default}
spec: {chartRef: {kind: OCIRepository, name: shop}}
`)}})
	local := expand.Folder{Source: "OCIRepository/shop", Tree: source.New(os.DirFS("../helm/testdata/shop"))}
	clusters, err := fleet.Open(repository, fleet.Options{Paths: []string{"cluster"}, Expand: expand.Options{Folders: []expand.Folder{local}}})
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := clusters.Render(context.Background(), clusters.Clusters[0])
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range cluster.List("", "apps", "Deployment") {
		fmt.Println(object.Ref, "of", object.Owner.Ref, "from", object.Template)
	}
	// Output: Deployment/default/shop of HelmRelease/default/shop from shop/templates/deployment.yaml
}
