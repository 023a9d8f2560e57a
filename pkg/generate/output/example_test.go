package output_test

import (
	"context"
	"fmt"
	"log"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/generate/output"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

func ExampleWrite() {
	const dir = "../../../examples/fleet"
	tree, err := source.Dir(dir)
	if err != nil {
		log.Fatal(err)
	}
	p, err := new(project.Loader).Load(tree)
	if err != nil {
		log.Fatal(err)
	}
	g := generate.New(p, fleet.Inspector(tree, p), generate.Options{})
	outcome, err := output.Write(context.Background(), g, output.Options{ProjectDir: dir, Check: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Report.Summary.Errors, "files are out of date in", outcome.Dir)
	// Output: 0 files are out of date in generated
}
