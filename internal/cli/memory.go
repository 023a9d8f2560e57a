package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
)

// paceCollector tunes the garbage collector for a command line, unless the user has.
//
// Most of the heap is short-lived YAML, so letting it grow fivefold between
// collections saves a fifth of the CPU. On a large fleet that would take
// gigabytes, so a soft limit holds it back. That follows the live heap, or a
// fleet that needs more would spend its time collecting.
func paceCollector(args []string) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent, least := 400, int64(512<<20)
	switch strings.Join(args[1:min(len(args), 2)], "") {
	case "webhook": // runs for months in a small pod
		least = 96 << 20
	case "validate": // streams, and so keeps little
		percent, least = 1000, 200<<20
	}
	debug.SetGCPercent(percent)
	limitMemory(least)
}

// limitMemory sets the limit now and after every collection.
func limitMemory(least int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(least, int64(live[0].Value.Uint64())*5/2))
	runtime.AddCleanup(new(*int), func(struct{}) { limitMemory(least) }, struct{}{})
}
