package apiserver

import (
	"errors"
	"reflect"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson/keelson/pkg/manifest"
)

// Custom compiles the rules of a custom kind from one entry of its CRD's
// spec.versions, for Kubernetes 1.minor.
func Custom(apiVersion, kind string, namespaced bool, entry manifest.Object, minor int) (*Kind, error) {
	var external apiextensionsv1.CustomResourceDefinitionVersion
	new(decoder).decode(map[string]any(entry), reflect.ValueOf(&external).Elem())
	var internal apiextensions.CustomResourceDefinitionVersion
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinitionVersion_To_apiextensions_CustomResourceDefinitionVersion(&external, &internal, nil); err != nil {
		return nil, err
	}
	if internal.Schema == nil || internal.Schema.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no openAPIV3Schema")
	}
	root, err := structural.NewStructural(internal.Schema.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	if errs := structural.ValidateStructural(nil, root); len(errs) > 0 {
		return nil, errs[0]
	}
	if err := defaulting.PruneDefaults(root); err != nil {
		return nil, err
	}
	validator, err := newLeanValidator(internal.Schema.OpenAPIV3Schema, minor)
	if err != nil {
		return nil, err
	}
	var subresources apiextensions.CustomResourceSubresources
	if internal.Subresources != nil {
		subresources = *internal.Subresources
	}
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	strategy := customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), namespaced, gvk,
		validator, nil, root, subresources.Status, subresources.Scale, nil)
	return newKind(gvk, strategy, customCodec{root}), nil
}

type customCodec struct{ root *structural.Structural }

// decode keeps nulls, as server-side apply does. An object without a name can only be created, which prunes them.
func (c customCodec) decode(object manifest.Object) (runtime.Object, []BadValue, error) {
	content := map[string]any(object.Clone())
	delete(manifest.Object(content).Map("metadata"), "creationTimestamp") // the server writes its own
	pruning.Prune(content, c.root, true)
	if object.Name() == "" {
		defaulting.PruneNonNullableNullsWithoutDefaults(content, c.root)
	}
	defaulting.Default(content, c.root)
	return &unstructured.Unstructured{Object: content}, nil, nil
}

func (customCodec) encode(object runtime.Object) (manifest.Object, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}
