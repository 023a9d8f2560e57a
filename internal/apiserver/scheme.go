package apiserver

import (
	"sync"

	extensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	aggregatorinstall "k8s.io/kube-aggregator/pkg/apis/apiregistration/install"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// Each of these adds a group's types, defaults and conversions to legacyscheme.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/authentication/install"
	_ "k8s.io/kubernetes/pkg/apis/authorization/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/certificates/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"
	_ "k8s.io/kubernetes/pkg/apis/extensions/install"
	_ "k8s.io/kubernetes/pkg/apis/flowcontrol/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	_ "k8s.io/kubernetes/pkg/apis/storagemigration/install"
)

var extensionScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	extensionsinstall.Install(scheme)
	aggregatorinstall.Install(scheme)
	return scheme
})

func schemeFor(kind schema.GroupVersionKind) *runtime.Scheme {
	if kind.Group == "apiextensions.k8s.io" || kind.Group == "apiregistration.k8s.io" {
		return extensionScheme()
	}
	return legacyscheme.Scheme
}

// Removed returns the minor from which Kubernetes no longer serves an alpha or
// beta version of a kind, or zero if it names none.
func Removed(apiVersion, kind string) (minor int) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	object, _ := schemeFor(gvk).New(gvk) // nil for a kind that it does not know
	if lifecycle, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, minor = lifecycle.APILifecycleRemoved()
		return minor
	}
	// These are so old that their Go types are gone.
	switch apiVersion + " " + kind {
	case "extensions/v1beta1 PodSecurityPolicy":
		return 16
	case "policy/v1beta1 PodSecurityPolicy", "autoscaling/v2beta1 HorizontalPodAutoscaler":
		return 25
	case "autoscaling/v2beta2 HorizontalPodAutoscaler":
		return 26
	}
	return 0
}

// Knows reports whether Kubernetes has a Go type for a kind, served or not.
func Knows(apiVersion, kind string) bool {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	return schemeFor(gvk).Recognizes(gvk)
}
