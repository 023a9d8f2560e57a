package apiserver

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson/keelson/pkg/manifest"
)

// Convert gives a stored object of a built-in kind as the server would serve it in another version, or nil if it cannot.
func Convert(object manifest.Object, apiVersion string) manifest.Object {
	from, to := schema.FromAPIVersionAndKind(object.APIVersion(), object.Kind()), schema.FromAPIVersionAndKind(apiVersion, object.Kind())
	internal, bad, err := typedCodec{from, schemeFor(from)}.decode(object.Without("metadata", "managedFields"))
	if err != nil || len(bad) > 0 {
		return nil
	}
	converted, err := typedCodec{to, schemeFor(to)}.encode(internal)
	if err != nil {
		return nil
	}
	return converted.With(apiVersion, "apiVersion").With(object.Kind(), "kind").With(object.Get("metadata", "managedFields"), "metadata", "managedFields")
}
