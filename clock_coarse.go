package atomicgen

import (
	"sync/atomic"
	"time"
)

// coarseIdle is how long a refresher outlasts its last caller.
const coarseIdle = 100 * time.Millisecond

// A refresher drives WithCoarseClock. The cached tick is the one in the word,
// and fresh says that it may be used without a look at any clock. The
// refresher only ever clears fresh; the next caller reads the time and sets it.
//
// It is a timer that stops when idle, so there is no goroutine to leak.
type refresher struct {
	fresh   *atomic.Bool
	period  time.Duration
	timer   *time.Timer
	running atomic.Bool
	idle    atomic.Int64
}

func newRefresher(fresh *atomic.Bool, tick time.Duration) *refresher {
	r := &refresher{fresh: fresh, period: min(max(tick, time.Millisecond), 10*time.Millisecond)}
	r.timer = time.AfterFunc(time.Hour, r.fire)
	r.timer.Stop()
	return r
}

// refreshed records that the word's tick has just been checked.
func (r *refresher) refreshed() {
	r.fresh.Store(true)
	if !r.running.Load() && r.running.CompareAndSwap(false, true) {
		r.timer.Reset(r.period)
	}
}

func (r *refresher) fire() {
	if r.fresh.Swap(false) {
		r.idle.Store(0)
	}
	if r.idle.Add(int64(r.period)) <= int64(coarseIdle) {
		r.timer.Reset(r.period)
		return
	}
	// In this order, a racing caller either has fresh cleared here or sees
	// that the timer has stopped.
	r.idle.Store(0)
	r.running.Store(false)
	r.fresh.Store(false)
}
