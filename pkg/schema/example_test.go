package schema_test

import (
	"fmt"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

func ExampleParseMinor() {
	for _, version := range []string{"1.34", "v1.30.3+k3s1", "1.20", "latest"} {
		minor, err := schema.ParseMinor(version)
		fmt.Println(int(minor), err == nil)
	}
	// Output:
	// 34 true
	// 30 true
	// 29 false
	// 0 false
}

func ExampleCRDs() {
	issuer := schema.NewCRD(manifest.Object{"spec": map[string]any{
		"group": "example.com", "scope": "Cluster", "names": map[string]any{"kind": "Issuer"},
	}}, manifest.Digest{})
	crds := schema.FluxCRDs().With(issuer)

	fmt.Println(crds.Namespaced("example.com", "Issuer"))
	fmt.Println(crds.Namespaced("helm.toolkit.fluxcd.io", "HelmRelease"))
	fmt.Println(crds.Namespaced("apps", "Deployment"))
	fmt.Println(crds.Namespaced("example.com", "Gadget"))
	fmt.Println(crds.Key("example.com", "Issuer") == issuer.Digest)
	// Output:
	// false true
	// true true
	// true true
	// false false
	// true
}
