package generate_test

import (
	"fmt"
	"log"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

func Example() {
	tree, err := source.Dir("../../examples/fleet")
	if err != nil {
		log.Fatal(err)
	}
	p, err := new(project.Loader).Load(tree)
	if err != nil {
		log.Fatal(err)
	}
	g := generate.New(p, fleet.Inspector(tree, p), generate.Options{})
	objects := g.Cluster(p.Clusters[0]).Objects
	for _, o := range objects {
		fmt.Println(o.Name(), generate.PreservedKinds(o.Object))
	}
	fmt.Println(objects[2].Locate(manifest.Keys("spec", "postBuild", "substitute", "domain")))
	// Output:
	// platform-base [PersistentVolumeClaim Secret ConfigMap Namespace]
	// postgres-server [PersistentVolumeClaim Secret ConfigMap Namespace]
	// web-app []
	// clusters/dev/cluster.yaml:10:13
}
