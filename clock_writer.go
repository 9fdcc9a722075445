package atomicgen

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

const (
	// anchorEvery is the writer's usual period. An anchor holds for twice that,
	// since timers run late on a busy machine. Both keep the promise to follow a
	// step, or to recover from a faulty counter, within 100 ms.
	anchorEvery = 40 * time.Millisecond
	anchorSpan  = 2 * anchorEvery
	// coarseEvery is its period for the coarse clock, and at first.
	coarseEvery = time.Millisecond

	// The writer gives up each kind of work between one and two of these after
	// the last call that wanted it.
	exactIdle  = 10 * time.Second
	coarseIdle = 50 * time.Millisecond

	// maxDoubt bounds an anchor's doubt, and so how many calls fall too near a
	// tick's edge to use an estimate.
	maxDoubt = 40 * time.Microsecond
)

// A writer keeps a clock's anchor fresh, off the callers' path. It is a timer
// that stops when nobody calls, so there is no goroutine to leak. If it runs
// late, the anchor's span runs out, which costs speed and nothing else.
type writer struct {
	timer *time.Timer

	mu      sync.Mutex // a wake-up can start a run before the last has ended
	started time.Duration
	check   counterCheck
}

// initWriter must not run in a synctest bubble, which would own the timer.
func (c *processClock) initWriter() {
	c.anchor.version.Store(1) // so that 0 can mean none
	w := &c.writer
	w.check.resolution = systemResolution()
	w.timer = time.AfterFunc(time.Hour, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if period := c.renew(); period > 0 {
			w.timer.Reset(period)
		}
	})
	w.timer.Stop()
}

// renew publishes an anchor, and returns when the next is due, or 0 for never.
func (c *processClock) renew() time.Duration {
	s := c.sample()
	period := c.nextPeriod(s.mono)

	// Counts of the monotonic clock are nanoseconds.
	by := scale{count: uint64(s.mono), rate: 1, doubt: 2 * s.took}
	if c.counter != nil {
		if sound := c.writer.check.update(s); sound {
			by = c.writer.check.scale(s)
		}
	}
	c.anchor.publish(s, by, period)
	return period
}

// A scale says how to count on from a sample.
type scale struct {
	onCounter bool
	count     uint64
	rate      float64       // nanoseconds per count
	doubt     time.Duration // an estimate may be off by half of this, either way
}

func (a *anchor) publish(s sample, by scale, period time.Duration) {
	a.span.Store(0)
	a.count.Store(by.count)
	a.wall.Store(s.wall.Add(-by.doubt / 2).UnixNano())
	a.doubt.Store(int64(by.doubt))
	a.skew.Store(s.wall.UnixMicro() - s.mono.Microseconds())
	a.nanosPerCount.Store(uint64(1 << 32 * by.rate))
	a.countsPerNano.Store(uint64(1 << 32 / by.rate))
	a.onCounter.Store(by.onCounter)
	version := a.version.Add(1)
	if period == coarseEvery {
		a.coarseVersion.Store(version)
	}

	// The last anchor gets no span: with no writer to watch it, a stopped
	// counter would stay inside one for good. Nanoseconds run out in 2262.
	if year := s.wall.UTC().Year(); period > 0 && 2*s.took <= maxDoubt && year > 1970 && year < 2262 {
		a.span.Store(uint64(float64(anchorSpan) / by.rate))
	}
}

func (c *processClock) nextPeriod(now time.Duration) time.Duration {
	if c.writer.started == 0 {
		c.writer.started = now
	}
	c.exact.fade(now, exactIdle)
	c.coarse.fade(now, coarseIdle)
	switch {
	case c.exact.level.Load() == lapsed:
		return 0
	case c.coarse.level.Load() != lapsed:
		return coarseEvery
	}
	// Short periods at first get the counter measured within milliseconds.
	return min(max(now-c.writer.started, coarseEvery), anchorEvery)
}

// A sample is a look at every clock. They cannot be read at one instant, so it
// also says how long that took.
type sample struct {
	wall       time.Time
	mono, took time.Duration
	count      uint64
}

// sample returns the quickest of three, since the first runs from cold caches
// and any may be interrupted.
func (c *processClock) sample() sample {
	best := sample{took: math.MaxInt64}
	for range 3 {
		var s sample
		start := c.real.source.Monotonic()
		if c.counter != nil {
			s.count = c.counter()
		}
		r := c.real.readSource()
		s.wall, s.mono, s.took = r.Wall, r.After, r.After-start
		if s.took <= best.took {
			best = s
		}
	}
	return best
}

// A demand tells the writer whether a kind of work is still wanted. The writer
// takes it down a level now and then, and any caller puts it back up, so callers
// seldom write to it.
type demand struct {
	level   atomic.Uint32
	lowered time.Duration // when the writer last did so
}

const (
	lapsed uint32 = iota
	fading
	wanted
)

// keep is want for a caller that knows the writer to be running.
func (d *demand) keep() {
	if d.level.Load() == fading {
		d.level.CompareAndSwap(fading, wanted)
	}
}

func (c *processClock) want(d *demand) {
	if d.level.Load() != wanted {
		c.wake(d)
	}
}

func (c *processClock) wake(d *demand) {
	d.keep()
	// A timer that is set from inside a bubble gets the bubble's time, and never fires.
	if d.level.Load() == wanted || sysclock.InBubble() {
		return
	}
	if before := d.level.Swap(wanted); before == lapsed {
		c.writer.timer.Reset(0)
	}
}

// fade lowers the demand by a level, if idle has passed since it last did.
func (d *demand) fade(now, idle time.Duration) {
	if now-d.lowered < idle {
		return
	}
	d.lowered = now
	d.level.CompareAndSwap(fading, lapsed)
	d.level.CompareAndSwap(wanted, fading)
}
