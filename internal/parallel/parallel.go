// Package parallel spreads independent work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work once for every index below n, and returns when all calls have.
func Each(n int, work func(i int)) { among(runtime.GOMAXPROCS(0), n, work) }

func among(workers, n int, work func(i int)) {
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, workers) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}

// Try is Each for work that can fail. It starts no more work after a failure, and returns that failure.
func Try(n int, work func(i int) error) error { return TryAmong(runtime.GOMAXPROCS(0), n, work) }

// TryAmong is Try with a given number of workers, for work that mostly waits.
func TryAmong(workers, n int, work func(i int) error) error {
	var failure atomic.Pointer[error]
	among(workers, n, func(i int) {
		if failure.Load() != nil {
			return
		}
		if err := work(i); err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
