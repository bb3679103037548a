package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// softMemoryLimit makes the collector work harder on a huge setup, instead of letting the heap double.
const softMemoryLimit = 112 << 20

var limitMemory = sync.OnceFunc(func() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		// Below the limit, collecting often would only slow a short run down.
		debug.SetGCPercent(800)
		followLiveHeap(struct{}{})
	}
})

// followLiveHeap keeps the limit above what is in use after each collection. At the limit, the collector would never rest.
func followLiveHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(softMemoryLimit, int64(live[0].Value.Uint64())*3/2-20<<20))
	runtime.AddCleanup(new(*byte), followLiveHeap, struct{}{})
}
