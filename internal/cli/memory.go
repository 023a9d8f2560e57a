package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Most of the heap is short-lived YAML, so letting it grow fivefold between
// collections saves a fifth of the CPU. On a large fleet that would take
// gigabytes, so there it grows by the headroom, or by as much as Go's default.
const (
	lazyGCPercent    = 400
	defaultGCPercent = 100
	headroomBytes    = 256 << 20
)

// paceCollector sets how far the heap may grow, now and after every collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * headroomBytes / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, defaultGCPercent), lazyGCPercent)))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
