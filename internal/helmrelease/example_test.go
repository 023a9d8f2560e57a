package helmrelease_test

import (
	"fmt"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/pkg/manifest"
)

func ExampleIdentityOf() {
	release := manifest.Object{
		"metadata": map[string]any{"name": "web", "namespace": "flux-system"},
		"spec":     map[string]any{"targetNamespace": "shop"},
	}
	fmt.Printf("%+v\n", helmrelease.IdentityOf(release))
	// Output: {Name:shop-web Namespace:shop StorageNamespace:flux-system}
}
