package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Most of the heap is short-lived YAML, so letting it grow fivefold between
// collections saves a fifth of the CPU. On a large fleet that would take
// gigabytes, so a soft limit holds it back. That follows the live heap, or a
// fleet that needs more would spend its time collecting.
const (
	gcPercent        = 400
	leastMemoryLimit = 512 << 20
	// The webhook runs for months in a small pod.
	leastWebhookLimit = 96 << 20
)

// paceCollector tunes the garbage collector, unless the user has.
func paceCollector(leastLimit int64) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(gcPercent)
		limitMemory(leastLimit)
	}
}

// limitMemory sets the limit now and after every collection.
func limitMemory(least int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(least, int64(live[0].Value.Uint64())*5/2))
	runtime.AddCleanup(new(*int), func(struct{}) { limitMemory(least) }, struct{}{})
}
