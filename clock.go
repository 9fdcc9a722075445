package atomicgen

import (
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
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

// A realClock is a Clock that is watched for steps.
type realClock struct {
	source Clock
	steps  sysclock.Steps
}

// A processClock tells the time for less than it costs to ask the system. Its
// writer (clock_writer.go) publishes an anchor now and then, and callers
// estimate the time from that and a counter. Without a recent anchor they read
// the real clock.
//
// It only decides which time an ID shows. Order and uniqueness come from the
// generator's word, so nothing here can cause a duplicate.
type processClock struct {
	_      [cacheLine]byte
	anchor anchor
	exact  demand // for anchors at all
	coarse demand // for one every millisecond

	monotonic func() uint64 // real's, in nanoseconds, by the shortest way
	counter   func() uint64 // the CPU's; nil if there is none to use
	native    bool          // counter is readCounter, so assembly can read it
	_         [cacheLine]byte

	real   realClock
	writer writer
}

// system is a variable and not a pointer, because from cold caches each pointer
// that a call follows costs about 100 ns.
var system processClock

func init() {
	system.real.source, system.monotonic = sysclock.Real{}, sysclock.Nanotime
	if noCounter == "" {
		system.counter, system.native = readCounter, true
	}
	system.initWriter()
}

// An anchor is the time at one count.
//
// The writer sets span to 0, changes the other fields, raises version, and then
// sets span. So a reader that loads version, the other fields, span, and the
// same version again has either one whole anchor or a span of 0.
type anchor struct {
	version atomic.Uint64
	span    atomic.Uint64 // for how many counts the anchor holds

	count atomic.Uint64
	// The time at count, in nanoseconds since 1970, is from wall to wall+doubt.
	wall, doubt atomic.Int64
	skew        atomic.Int64 // the wall clock's, in microseconds: see clock_steps.go
	// Both are fixed-point numbers with 32 bits of fraction.
	nanosPerCount, countsPerNano atomic.Uint64
	// onCounter says whose counts these are: the CPU counter's, or else the
	// monotonic clock's, which is slower to read but always sound.
	onCounter atomic.Bool
	// coarseVersion is the last version that was due to be replaced within a
	// millisecond. That is all of the coarse clock: a generator that finds its
	// tick current copies this to its freshAt, and uses the tick unchecked until
	// the version moves on.
	coarseVersion atomic.Uint64
}

// at returns the time at a count, or 0 if the anchor does not hold there.
func (a *anchor) at(count uint64) int64 {
	version := a.version.Load()
	counted := count - a.count.Load() // unsigned, so huge if the counter went back
	wall := a.wall.Load() + int64(counted*a.nanosPerCount.Load()>>32)
	if counted >= a.span.Load() {
		wall = 0
	}
	if version != a.version.Load() {
		wall = 0
	}
	return wall
}

// windowEnd returns the count some nanoseconds after another, but no more than
// the writer's period, so that a long tick cannot hide a step.
func (a *anchor) windowEnd(count uint64, nanos int64) uint64 {
	return count + uint64(min(nanos, int64(anchorEvery)))*a.countsPerNano.Load()>>32
}

// counterInUse returns the function that reads the anchor's kind of count.
func (c *processClock) counterInUse() func() uint64 {
	if c.anchor.onCounter.Load() {
		return c.counter
	}
	return c.monotonic
}

// A reading is the time in microseconds. Ticks and epochs are whole
// microseconds, and nanoseconds would overflow within the life of some layouts.
type reading struct {
	// The time since 1970 is from wall to wall+doubt.
	wall, doubt int64
	// The wall clock's skew (see clock_steps.go) is between these. They differ by
	// the time that the reading took.
	skew, highestSkew int64

	// An estimate also has its count, and its anchor's coarseVersion. Others have 0.
	count, coarseVersion uint64
}

// estimate sets now from the anchor, and reports whether there is a recent one.
// Either way it tells the writer that anchors are wanted.
func (c *processClock) estimate(now *reading) bool {
	c.want(&c.exact)
	a := &c.anchor
	now.coarseVersion = a.coarseVersion.Load()
	now.count = c.counterInUse()()
	now.skew = a.skew.Load()
	now.highestSkew = now.skew
	wall := a.at(now.count)
	now.wall = wall / 1e3
	now.doubt = (wall+a.doubt.Load())/1e3 - now.wall
	return wall != 0
}

// sureMilli takes the anchor's time at a value of readCounter, and returns its
// millisecond, or 0 if that is in doubt. The two steps are apart so that both
// are inlined, which takes a fifth off the time of an ID that needs no more.
func (c *processClock) sureMilli(wall int64) int64 {
	if !c.native || !c.anchor.onCounter.Load() || wall%1e6+c.anchor.doubt.Load() >= 1e6 {
		return 0
	}
	c.exact.keep()
	return wall / 1e6
}

// read asks the source for the time.
func (c *realClock) read() reading {
	r := c.readSource()
	wall := sysclock.Micros(r.Wall)
	return reading{wall: wall, skew: wall - r.After.Microseconds(), highestSkew: wall - r.Before.Microseconds()}
}

func (c *realClock) readSource() sysclock.Reading {
	r, step := c.steps.Read(c.source)
	if step != 0 && c == &system.real {
		// Withdraw the anchor, or estimates would contradict this reading until
		// the writer's next run. It is the one write that is not the writer's,
		// and it can only send callers to the real clock.
		system.anchor.span.Store(0)
	}
	return r
}
