package advice

import "github.com/keelson/keelson/pkg/manifest"

// IngressClassParameters resolves an IngressClass's spec.parameters. The scope
// defaults to the cluster and the group to the core group. It reports false if
// there is no reference, or if one of scope Namespace names no namespace: the
// class has none to lend.
func IngressClassParameters(class manifest.Object) (manifest.ID, bool) {
	ref := class.Map("spec", "parameters")
	id := manifest.ID{Group: ref.Text("apiGroup"), Kind: ref.Text("kind"), Name: ref.Text("name")}
	namespaced := ref.Text("scope") == "Namespace"
	if namespaced {
		id.Namespace = ref.Text("namespace")
	}
	if ref == nil || namespaced && id.Namespace == "" {
		return manifest.ID{}, false
	}
	return id, true
}
