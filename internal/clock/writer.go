package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Period is how often the writer usually runs. An anchor holds for Validity, twice
	// that, since timers run late on a busy machine.
	Period = 40 * time.Millisecond
	// Validity is how long an anchor holds, and so the most that an estimate can be ahead.
	Validity = 2 * Period
	// MaxWindow is the longest that a caller may go by one estimate. With Validity, it keeps
	// the promise to follow a step, or to recover from a faulty counter, within 100 ms.
	MaxWindow = 100*time.Millisecond - Validity
	// coarsePeriod is the writer's period for the coarse clock, and at first.
	coarsePeriod = time.Millisecond

	// The writer gives up each kind of work between one and two of these after
	// the last call that wanted it.
	exactIdle  = 10 * time.Second
	coarseIdle = 50 * time.Millisecond

	// maxErrorBound bounds an anchor's error bound, and so how many calls fall too near a
	// tick's edge to use an estimate.
	maxErrorBound = 40 * time.Microsecond
)

// A writer keeps the anchor fresh, off the callers' path. It runs on a timer that
// stops when nobody calls, so there is no goroutine to leak.
type writer struct {
	mu    sync.Mutex // a wake-up can start a run before the last has ended
	check counterCheck

	started                     time.Duration
	exactChecked, coarseChecked time.Duration // when each keep-alive flag was last checked
}

// Renew is one run of the writer. It publishes an anchor, and schedules the next
// run if anybody still wants one.
func (c *Process) Renew() {
	c.writer.mu.Lock()
	defer c.writer.mu.Unlock()
	key, s := backgroundKey(), c.quickestSample()
	period := c.nextPeriod(s.mono)

	by := scale{count: uint64(s.mono), rate: 1, errorBound: 2 * s.took}
	if c.hardware.Counter != nil {
		if sound := c.writer.check.update(s); sound {
			by = c.writer.check.scale(s)
		}
	}
	a := newAnchor(s, by)
	// The last anchor is never valid: with no writer to watch it, a stopped counter would
	// stay inside its validity for good. Nor is one whose sample was too slow to be exact.
	if period == 0 || 2*s.took > maxErrorBound {
		a.validity = 0
	}
	c.publish(a, key, period == coarsePeriod)
	if period > 0 {
		c.hardware.Schedule(period)
	}
}

// A counterSample is an observation of the clocks, and the CPU's count just before it.
type counterSample struct {
	observation
	count uint64
}

// quickestSample returns the quickest of three, since the first runs from cold caches
// and any may be interrupted.
func (c *Process) quickestSample() (best counterSample) {
	for i := range 3 {
		var s counterSample
		start := c.Monotonic()
		if c.hardware.Counter != nil {
			s.count = c.hardware.Counter()
		}
		s.observation = c.observe()
		s.took = s.mono - start // which must cover the reading of the counter too
		if i == 0 || s.took <= best.took {
			best = s
		}
	}
	return best
}

// A scale says how to count on from a sample.
type scale struct {
	onCounter  bool
	count      uint64
	rate       float64       // nanoseconds per count
	errorBound time.Duration // an estimate may be off by half of this, either way
}

// An anchor is the time at one count, and how to count on from it. Its fields are those
// of [Process], in the fixed point that callers use.
type anchor struct {
	count, validity            uint64
	wall, stepped              int64
	microsPerCount, errorBound uint64
	countsPerMicro, stepGen    uint32
	onCounter                  bool
}

// newAnchor anchors the earliest time that a sample allows. That is moved back to a
// whole microsecond, so that rounding adds only one count to the error bound.
func newAnchor(s counterSample, by scale) anchor {
	earliest := s.wall.Add(-by.errorBound / 2)
	countsPastMicro := uint64(float64(earliest.Nanosecond()%1000) / by.rate)
	errorBound := min(by.errorBound, maxErrorBound) + time.Duration(by.rate)
	now := s.reading()
	return anchor{
		count:          by.count - countsPastMicro,
		validity:       uint64(float64(Validity) / by.rate),
		wall:           Micros(earliest),
		stepped:        now.Stepped,
		microsPerCount: uint64(by.rate / 1000 * (1 << MicrosFraction)),
		errorBound:     uint64(errorBound) << MicrosFraction / 1000,
		countsPerMicro: uint32(1000 / by.rate * (1 << CountsFraction)),
		stepGen:        now.StepGen(),
		onCounter:      by.onCounter,
	}
}

// publish stores an anchor under the seqlock. A coarse one will be replaced within a millisecond.
func (c *Process) publish(a anchor, key Key, coarse bool) {
	l := c.Line()

	// The version wraps after 25 days of the coarse clock. Only a generator that had been
	// idle for just that long, to the millisecond, could take an old version for a new.
	version, coarseVersion := l.version.Load()+2, uint32(0)
	if coarse {
		coarseVersion = version
	}

	l.validity.Store(0)
	l.count.Store(a.count)
	l.wall.Store(a.wall)
	c.stepped.Store(a.stepped)
	l.microsPerCount.Store(a.microsPerCount)
	l.errorBound.Store(a.errorBound)
	l.countsPerMicro.Store(a.countsPerMicro)
	l.stepGen.Store(a.stepGen)
	c.onCounter.Store(a.onCounter)
	l.native.Store(a.onCounter && c.hardware.Native)
	c.key[0].Store(key.mask)
	c.key[1].Store(key.factor)
	c.coarseVersion.Store(coarseVersion)
	l.version.Store(version)
	l.validity.Store(a.validity)
}

// nextPeriod returns when the writer should next run, or 0 for never.
func (c *Process) nextPeriod(now time.Duration) time.Duration {
	w := &c.writer
	if w.started == 0 {
		w.started = now
	}
	if now-w.exactChecked >= exactIdle {
		w.exactChecked = now
		c.Line().exact.lapseIfUnused()
	}
	if now-w.coarseChecked >= coarseIdle {
		w.coarseChecked = now
		c.coarse.lapseIfUnused()
	}
	switch {
	case !c.Line().exact.active.Load():
		return 0
	case c.coarse.active.Load():
		return coarsePeriod
	}
	// Short periods at first get the counter measured within milliseconds.
	return min(max(now-w.started, coarsePeriod), Period)
}

// A keepAlive is the flag by which callers tell the writer that a kind of work is still wanted.
type keepAlive struct {
	used   atomic.Bool // callers set it, and the writer clears it now and then
	active atomic.Bool // the writer is doing the work, or has been woken to
}

// use writes only if it must, so that callers can share the cache line.
func (k *keepAlive) use() {
	if !k.used.Load() {
		k.used.Store(true)
	}
}

// lapseIfUnused may stop the work just as a caller sets the flag. The caller's next
// call then finds no anchor of the kind that it wants, and wakes the writer.
func (k *keepAlive) lapseIfUnused() {
	if used := k.used.Swap(false); !used {
		k.active.Store(false)
	}
}

// want sets a keep-alive flag, and wakes the writer if that has given up the work.
func (c *Process) want(k *keepAlive) {
	k.use()
	// A timer that is set from inside a bubble gets the bubble's time, and never fires.
	if k.active.Load() || InBubble() {
		return
	}
	if wasActive := k.active.Swap(true); !wasActive {
		c.hardware.Schedule(0)
	}
}

// CounterFault returns by how much the CPU's counter last strayed from the
// monotonic clock, or 0 if it has been sound for [Probation].
func (c *Process) CounterFault() time.Duration {
	c.writer.mu.Lock()
	defer c.writer.mu.Unlock()
	return c.writer.check.fault
}
