package atomicgen

import (
	"math"
	"sync/atomic"
	"time"
)

// A Clock replaces the system's, for tests and simulations. A generator reads
// it on every call and while waiting, from any goroutine.
type Clock interface {
	// Wall returns the time of day, which may step either way.
	Wall() time.Time
	// Monotonic returns the time since any fixed start. It never goes back,
	// but may stand still during suspend.
	Monotonic() time.Duration
}

const (
	// resyncEvery is how long one reading of the wall clock is extrapolated.
	// It keeps the promise to follow a step within 100 ms.
	resyncEvery = int64(64 * time.Millisecond)
	// minBaseline is the least time between anchors when nothing is wrong. A
	// shorter one would calibrate the counter poorly.
	minBaseline = int64(250 * time.Microsecond)
	// maxBlur is the longest that a reading may take and still be extrapolated.
	maxBlur = int64(20 * time.Microsecond)
	// sharpBlur is a reading good enough not to try again.
	sharpBlur = int64(150 * time.Nanosecond)
	// minStep is the least change of the wall clock that counts as a step.
	minStep = int64(500 * time.Microsecond)
	// slewDivisor: while ID time leads the wall clock, it gives back one part
	// in slewDivisor of all elapsed time.
	slewDivisor = 10
	// strictWait is the largest backward step that a strict generator waits out.
	strictWait = 5 * time.Millisecond
)

var processStart = time.Now()

// monotonic reads CLOCK_MONOTONIC through the vDSO.
func monotonic() int64 { return int64(time.Since(processStart)) }

// An instant is a time on a layout's scale: a tick and nanoseconds into it.
// Plain nanoseconds would overflow within the life of some layouts.
type instant struct{ tick, into int64 }

func (a instant) before(b instant) bool {
	return a.tick < b.tick || a.tick == b.tick && a.into < b.into
}

// A reading is one look at every clock. They cannot be read at once, so the
// wall clock and the counter were read somewhere in [mono-blur, mono].
type reading struct {
	wall       instant
	mono, blur int64
	count      uint64
}

// A timeline turns clocks into ID time, which equals wall time except after a
// backward step, when it runs slow until the wall clock catches up. It only
// proposes ticks. Order and uniqueness come from the word alone, so nothing
// here can cause a duplicate.
//
// There are three ways to learn the time, each the fallback of the one before:
// estimate uses the counter, extrapolate the monotonic clock, and resync reads
// the wall clock and publishes a new anchor for the other two.
type timeline struct {
	tickNanos int64
	anchors   anchors

	layout Layout
	borrow int64 // ticks by which the word may lead ID time
	strict bool

	clock Clock // nil for the system's
	// counter is nil if every call must read clock.
	counter func() uint64

	stepsBack, stepsForward atomic.Uint64
}

func (t *timeline) add(a instant, nanos int64) instant {
	a.into += nanos
	if a.into >= t.tickNanos {
		a = instant{a.tick + a.into/t.tickNanos, a.into % t.tickNanos}
	}
	return a
}

// sub returns a-b in nanoseconds, saturating at about 146 years so that the
// result is safe to add to.
func (t *timeline) sub(a, b instant) int64 {
	limit := math.MaxInt64 / 2 / t.tickNanos
	return min(max(a.tick-b.tick, -limit), limit)*t.tickNanos + a.into - b.into
}

// slewed returns how far ID time moves in elapsed time, given its lead.
func slewed(elapsed, lead int64) int64 { return elapsed - min(lead, elapsed/slewDivisor) }

func (t *timeline) monotonic() int64 {
	if t.clock != nil {
		return int64(t.clock.Monotonic())
	}
	return monotonic()
}

func (t *timeline) read() reading {
	for attempt := 1; ; attempt++ {
		var r reading
		var wall time.Time
		start := t.monotonic()
		if t.counter != nil {
			r.count = t.counter()
		}
		if t.clock != nil {
			wall, r.mono = t.clock.Wall(), t.monotonic()
		} else {
			wall = time.Now()
			r.mono = int64(wall.Sub(processStart))
		}
		r.wall, r.blur = t.layout.instantOf(wall), max(r.mono-start, 0)
		// A first reading is often slow for cold caches, and then a second is sharp.
		if r.blur <= sharpBlur || t.counter == nil || attempt > 1 && r.blur <= maxBlur || attempt == 3 {
			return r
		}
	}
}

// extrapolate returns the tick from the monotonic clock and the anchor. It
// declines when it is time for a new anchor.
func (t *timeline) extrapolate() (tick int64, ok bool) {
	if t.counter == nil {
		return 0, false
	}
	a, _ := t.anchors.load()
	elapsed := t.monotonic() - a.mono
	if elapsed < 0 || elapsed >= a.life {
		return 0, false
	}
	if elapsed >= minBaseline && t.counter()-a.count >= a.span {
		return 0, false // the counter needs calibrating, and now there is a baseline
	}
	return t.add(a.id, slewed(elapsed, a.lead)).tick, true
}

// resync reads the clocks and returns the anchor that follows from them.
// lastTick must have been loaded from the word before this call: only then
// does a clock behind it mean a step, and not a lost race.
func (t *timeline) resync(lastTick int64) anchor {
	prev, version := t.anchors.load()
	next := anchor{reading: t.read()}
	next.id = next.wall
	elapsed := next.mono - prev.mono
	first := version == 0

	if lastTick >= 0 {
		if carried := t.carry(&prev, max(elapsed-next.blur, 0), lastTick, first); next.wall.before(carried) {
			next.id, next.lead = carried, t.sub(carried, next.wall)
		}
	}

	var step int64
	if !first {
		step = t.sub(next.wall, prev.wall) - elapsed
		if max(step, -step) < t.stepTolerance(elapsed)+prev.blur+next.blur {
			step = 0
		}
	}

	sound := true
	if t.counter != nil {
		if next.blur <= maxBlur && t.behind(&next) == 0 {
			next.life = resyncEvery
		}
		next.calibration, sound = calibrate(&prev, &next)
	}

	// A young anchor that still holds is left alone, which also spares
	// concurrent callers a write to share.
	settled := !first && step == 0 && sound && elapsed >= 0 && elapsed < minBaseline &&
		next.life == prev.life && t.sub(next.id, prev.id) <= elapsed+minStep
	if !settled && t.anchors.publish(&next, version) {
		if step < 0 {
			t.stepsBack.Add(1)
		} else if step > 0 {
			t.stepsForward.Add(1)
		}
	}
	return next
}

// carry returns where ID time has got to since prev, whatever the wall clock
// says. It goes no further than the word needs: time at which no ID was issued
// is free to be used again.
func (t *timeline) carry(prev *anchor, elapsed, lastTick int64, first bool) instant {
	reached := instant{max(lastTick-t.borrow, 0), 0}
	if first {
		return reached
	}
	// Callers have extrapolated prev through its life. After that time runs
	// slow, or under the strict rule stands still.
	lived := min(elapsed, prev.life)
	moved, limit := slewed(lived, prev.lead), instant{lastTick, t.tickNanos - 1}
	if !t.strict {
		moved += slewed(elapsed-lived, math.MaxInt64)
		limit.tick++
	}
	switch carried := t.add(prev.id, moved); {
	case limit.before(carried):
		return limit
	case carried.before(reached):
		return reached
	default:
		return carried
	}
}

func (t *timeline) stepTolerance(elapsed int64) int64 {
	if t.clock != nil {
		return minStep
	}
	return systemStepTolerance(elapsed)
}

// behind returns the backward step that a strict generator has yet to see
// made good, or zero.
func (t *timeline) behind(a *anchor) time.Duration {
	if !t.strict || a.lead < t.stepTolerance(0)+a.blur {
		return 0
	}
	return time.Duration(a.lead)
}

// until returns the real time that ID time needs to get from a to a tick.
func (t *timeline) until(a *anchor, tick int64) time.Duration {
	gap := max(t.sub(instant{tick, 0}, a.id), 0)
	return time.Duration(gap + min(a.lead, gap/(slewDivisor-1)+1))
}

// maxNap is the longest sleep between looks at the word, the clock and the
// context. Polling them needs no channel or timer, so no allocation.
const maxNap = 4 * time.Millisecond

// nap sleeps for about d, or less. The caller reads the clock again.
func (t *timeline) nap(d time.Duration) {
	if t.clock != nil {
		time.Sleep(min(d, time.Millisecond)) // its time is not ours
		return
	}
	d, start := min(d, maxNap), monotonic()
	if preciseSleep(d); monotonic() == start {
		time.Sleep(d) // under testing/synctest, only this passes time
	}
}
