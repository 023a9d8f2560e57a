package apiserver

import (
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/capabilities"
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
