package guard

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// Kind is a kind of owner.
type Kind string

// The kinds of owner.
const (
	Kustomization  Kind = "Kustomization"
	HelmRelease    Kind = "HelmRelease"
	Application    Kind = "Application"
	ApplicationSet Kind = "ApplicationSet"
	// Release is a release of the helm command, which no controller watches.
	Release Kind = "Release"
)

// Tool names the product that a kind belongs to.
func (k Kind) Tool() string {
	switch k {
	case Kustomization, HelmRelease:
		return "Flux"
	case Application, ApplicationSet:
		return "Argo CD"
	default:
		return "Helm"
	}
}

// APIVersion gives the API that serves a kind. A [Release] has none.
func (k Kind) APIVersion() string {
	switch k {
	case Kustomization:
		return kustomizeGroup + "/v1"
	case HelmRelease:
		return helmGroup + "/v2"
	case Application, ApplicationSet:
		return argoGroup + "/v1alpha1"
	default:
		return ""
	}
}

// managers lists the field managers under which the kind's controller applies objects.
func (k Kind) managers() []string {
	switch k {
	case Kustomization:
		return []string{"kustomize-controller"}
	case HelmRelease:
		return []string{"helm-controller"}
	case Application:
		return []string{"argocd-controller", "argocd-application-controller"}
	case ApplicationSet:
		return []string{"argocd-applicationset-controller"}
	default:
		return []string{"helm"}
	}
}

// KindOfManager returns the kind of owner that applies objects under a field manager, or "".
func KindOfManager(manager string) Kind {
	for _, kind := range []Kind{Kustomization, HelmRelease, Application, ApplicationSet, Release} {
		if slices.Contains(kind.managers(), manager) {
			return kind
		}
	}
	return ""
}

// Applied reports whether an object's managedFields show that the kind's controller wrote it.
func (k Kind) Applied(object manifest.Object) bool {
	return slices.ContainsFunc(entriesOf(object), func(e entry) bool {
		// A controller also keeps the finalizers and status of its own kind.
		return e.isOf(k) && (e.apply || object.Kind() != string(k) || e.manager == "argocd-controller")
	})
}

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	operatorGroup  = "fluxcd.controlplane.io"
	argoGroup      = "argoproj.io"
)

// OwnerRef names an owner.
type OwnerRef struct {
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String gives the form "Flux Kustomization flux-system/apps".
func (r OwnerRef) String() string {
	kind := string(r.Kind)
	if r.Kind == Release {
		kind = "release"
	}
	return r.Kind.Tool() + " " + kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// ApplicationNamed reads Argo CD's name for an Application, which has a namespace only outside its own.
func ApplicationNamed(instance string) OwnerRef {
	if namespace, name, ok := strings.Cut(instance, "_"); ok {
		return OwnerRef{Kind: Application, Namespace: namespace, Name: name}
	}
	return OwnerRef{Kind: Application, Name: instance}
}
