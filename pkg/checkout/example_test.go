package checkout_test

import (
	"fmt"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/checkout"
)

func ExampleCheckout_Read() {
	tree := scenario.Tree(map[string]string{".keelson.yaml": "{kubernetes-version: 1.33, var: [zone=eu]}"})
	repository := &checkout.Checkout{Dir: ".", Flags: map[string][]string{"var": {"zone=us"}}}
	reading, err := repository.Read(tree)
	if err != nil {
		panic(err)
	}
	fmt.Println(reading.Options.Kubernetes, reading.Options.Render.Variables)
	// Output: 1.33 map[zone:us]
}
