package wire

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"
)

// mostTracked bounds a limiter's memory.
const mostTracked = 50_000

// Limiter gives each name a rate of its own. Each replica counts for itself.
type Limiter struct {
	rate    rate.Limit
	burst   int
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// NewLimiter returns a limiter for so many events a second. It allows any number if that is 0.
func NewLimiter(perSecond float64, burst int) *Limiter {
	return &Limiter{rate: rate.Limit(perSecond), burst: max(burst, 1), buckets: map[string]*rate.Limiter{}}
}

// Allow reports whether a name may have one more event now.
func (l *Limiter) Allow(name string) bool {
	if l.rate == 0 {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[name] == nil {
		// Those nearest to their limit are forgotten last.
		for spared := l.burst; len(l.buckets) >= mostTracked; spared = spared/2 - 1 {
			maps.DeleteFunc(l.buckets, func(_ string, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(spared)-1 })
		}
		l.buckets[name] = rate.NewLimiter(l.rate, l.burst)
	}
	return l.buckets[name].Allow()
}
