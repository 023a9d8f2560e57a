// Package live saves the schemas of a running cluster, for use offline.
package live

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/pkg/manifest"
)

const pageSize = 100

// CRDs returns a cluster's CustomResourceDefinitions as a YAML stream, ordered
// by name. Each has only its name and spec, so the text changes only with those.
func CRDs(ctx context.Context, config *rest.Config) ([]byte, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	resource := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	var stream []byte
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := resource.List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("listing CRDs: %w", err)
		}
		for _, item := range page.Items {
			text, err := manifest.Object{
				"apiVersion": item.GetAPIVersion(), "kind": item.GetKind(),
				"metadata": map[string]any{"name": item.GetName()}, "spec": item.Object["spec"],
			}.YAML()
			if err != nil {
				return nil, err
			}
			stream = append(append(stream, "---\n"...), text...)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			break
		}
	}
	if stream == nil {
		return nil, errors.New("the cluster has no CRDs")
	}
	return stream, nil
}
