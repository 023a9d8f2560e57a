package guard

import "slices"

// KindOfManager returns the kind of owner that applies objects under a field manager, or "".
func KindOfManager(manager string) Kind {
	for _, kind := range []Kind{Kustomization, HelmRelease, Application, ApplicationSet, Release} {
		if slices.Contains(kind.managers(), manager) {
			return kind
		}
	}
	return ""
}
