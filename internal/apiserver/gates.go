package apiserver

import (
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/keelson/keelson/pkg/manifest"
)

// gates guards Kubernetes' feature gates, which are process-wide.
var gates struct {
	sync.RWMutex
	minor int
}

// Emulate runs work with the feature gates of Kubernetes 1.minor. Everything
// else in this package that applies rules must run within it. Calls for one
// minor run side by side; a call for another waits for them. work must not call Emulate.
func Emulate(minor int, work func()) error {
	if runIfCurrent(minor, work) {
		return nil
	}
	gates.Lock()
	defer gates.Unlock()
	if gates.minor != minor {
		capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
		// The plain method logs each gate that changes.
		quiet := feature.DefaultMutableFeatureGate.(featuregate.MutableVersionedFeatureGateWithLogger)
		if err := quiet.SetEmulationVersionWithLogger(logr.Discard(), version.MajorMinor(1, uint(minor))); err != nil {
			return err
		}
		// This decides the CEL libraries that a new rule may use: those of the release before, so that a server can be rolled back.
		effective := compatibility.DefaultComponentGlobalsRegistry.EffectiveVersionFor(basecompatibility.DefaultKubeComponent)
		effective.(basecompatibility.MutableEffectiveVersion).SetMinCompatibilityVersion(version.MajorMinor(1, uint(minor-1)))
		gates.minor = minor
	}
	work()
	return nil
}

func runIfCurrent(minor int, work func()) bool {
	gates.RLock()
	defer gates.RUnlock()
	if gates.minor != minor {
		return false
	}
	work()
	return true
}

// PrepareAdmission must be called, outside [Emulate], before the rules of an
// admissionregistration kind run. Their shared CEL compiler keeps the libraries of
// the minor that first uses it, so that has to be the same in every run: the newest.
func PrepareAdmission() { prepareAdmission() }

var prepareAdmission = sync.OnceFunc(func() {
	newest := compatibility.DefaultBuildEffectiveVersion().BinaryVersion().Minor()
	_ = Emulate(int(newest), func() { // a failure shows in the caller's own Emulate
		_, _ = Builtin("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy").Create(manifest.Object{
			"metadata": map[string]any{"name": "any"},
			"spec":     map[string]any{"matchConditions": []any{map[string]any{"name": "any", "expression": "true"}}},
		})
	})
})
