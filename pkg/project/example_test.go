package project_test

import (
	"fmt"
	"log"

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
	order, _ := p.Resolve(p.Clusters[0]).Order()
	for _, u := range order {
		fmt.Println(u.ID(), "keeps its claims:", u.Preservation.Preserves("PersistentVolumeClaim"))
	}
	// Output:
	// platform/base keeps its claims: true
	// postgres/server keeps its claims: true
	// web/app keeps its claims: false
}
