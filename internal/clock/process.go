package clock

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/inline"
)

// The bits of fraction in an anchor's two rates.
const (
	MicrosFraction = 40
	CountsFraction = 16
)

// A Process is the process's clock. A timer, the writer, reads the system's
// clocks every 40 ms and publishes an anchor: the time at one value of a counter.
// Callers read the counter, and multiply and add. An anchor expires, so if the
// writer is late or has stopped, callers ask the system instead.
//
// The counter is the CPU's while the writer finds that sound. Otherwise it is the
// monotonic clock's nanoseconds, which are slower to read but always right.
//
// The anchor is under a seqlock. The writer sets validity to 0, changes the other
// fields, changes version, and then sets validity. So a reader that loads version,
// the other fields, validity, and the same version again has either one whole anchor
// or a validity of 0.
type Process struct {
	// These 64 bytes are all that the root package's assembly reads of the clock.
	// It reads them directly, as Before and At do.
	version        atomic.Uint32 // odd, so that 0 can mean none
	stepGen        atomic.Uint32 // Reading.StepGen
	validity       atomic.Uint64 // for how many counts the anchor holds
	count          atomic.Uint64
	wall           atomic.Int64 // Reading.Wall at count
	microsPerCount atomic.Uint64
	errorBound     atomic.Uint64 // with as much fraction as microsPerCount
	countsPerMicro atomic.Uint32
	native         atomic.Bool // the counts are those that the assembly reads
	exact          keepAlive   // for anchors at all

	// The rest of the anchor.
	onCounter     atomic.Bool // the counts are Hardware.Counter's
	key           [2]atomic.Uint64
	stepped       atomic.Int64
	coarseVersion atomic.Uint32

	coarse   keepAlive // for an anchor every millisecond
	hardware Hardware
	watcher  Watcher
	writer   writer
}

// Hardware is what a Process runs on. Tests simulate it.
type Hardware struct {
	Source Source
	// Nanotime is Source.Monotonic by the shortest way.
	Nanotime func() uint64
	// Resolution is the longest that the monotonic clock stands still.
	Resolution time.Duration
	// Counter reads the CPU's counter. It is nil if there is none to use.
	Counter func() uint64
	// Native says that Counter is the very instruction that the assembly has.
	Native bool
	// Schedule has Process.Renew called after a delay, in place of any call that
	// is already due.
	Schedule func(delay time.Duration)
}

// Init makes the clock ready for use. It starts nothing.
func (c *Process) Init(h Hardware) {
	*c = Process{hardware: h}
	c.version.Store(1)
	// A caller can load the key just before the first anchor, and use it just after.
	c.key[0].Store(rand.Uint64())
	c.key[1].Store(rand.Uint64() | 1)
	c.watcher.Source = h.Source
	c.writer.check.resolution = h.Resolution
}

// Count reads the counter that the anchor is on.
func (c *Process) Count() uint64 {
	read := c.hardware.Nanotime
	if c.onCounter.Load() {
		read = c.hardware.Counter
	}
	return read()
}

// Native reports whether the anchor is on the counter that the assembly reads.
func (c *Process) Native() bool { return c.native.Load() }

// Before reports whether count is before until, a result of [Reading.CountAfter].
// One unsigned comparison also rejects a count that has gone far back, and any
// count while there is no anchor.
func (c *Process) Before(count, until uint64) bool { return until-count-1 < c.validity.Load() }

// Version changes whenever the anchor does, and is never 0.
func (c *Process) Version() uint32 { return c.version.Load() }

// Holds reports whether the anchor holds at a count.
func (c *Process) Holds(count uint64) bool {
	return count-c.count.Load() < c.validity.Load() // unsigned, so huge if the counter went back
}

// Use keeps the writer running, for a caller that has used the anchor.
func (c *Process) Use() { c.exact.use() }

// rangeAt returns the earliest and the latest that the time can be at a count.
func (c *Process) rangeAt(count uint64) (earliest, latest int64) {
	wall, since := c.wall.Load(), (count-c.count.Load())*c.microsPerCount.Load()
	return wall + int64(since>>MicrosFraction), wall + int64((since+c.errorBound.Load())>>MicrosFraction)
}

// At sets now to the time at a count, and reports whether the anchor holds there.
func (c *Process) At(count uint64, now *Reading) bool {
	version := c.version.Load()
	earliest, latest := c.rangeAt(count)
	now.Wall, now.ErrorBound = earliest, latest-earliest
	now.Stepped, now.CoarseVersion = c.stepped.Load(), c.coarseVersion.Load()
	now.count, now.countsPerMicro = count, c.countsPerMicro.Load()
	return c.Holds(count) && version == c.version.Load()
}

// Estimate is [Process.At] for the present. It starts the writer if need be. A
// coarse caller also asks for an anchor every millisecond.
func (c *Process) Estimate(now *Reading, coarse bool) bool {
	c.Use()
	if !c.exact.active.Load() {
		c.want(&c.exact)
	}
	if coarse {
		c.want(&c.coarse)
	}
	return c.At(c.Count(), now)
}

// Milli returns the Unix time at a count in milliseconds, and whether the anchor
// is sure of it. It is At for callers whose whole work is not much more, and is
// inlined into them. It gives up outside 1970 to 2248, which every kind of ID can hold.
func (c *Process) Milli(count uint64) (ms int64, ok bool) {
	return inline.InnerCall2(c, count, func(c *Process, count uint64) (int64, bool) {
		version := c.version.Load()
		earliest, latest := c.rangeAt(count)
		ms := uint64(earliest) / 1e3
		if uint64(latest) >= (ms+1)*1e3 || ms >= 1<<43 {
			return 0, false
		}
		if !c.Holds(count) {
			return 0, false
		}
		c.Use()
		return int64(ms), version == c.version.Load()
	})
}

// Read asks the system for the time.
func (c *Process) Read() Reading { return c.observe().reading() }

func (c *Process) observe() observation {
	o := c.watcher.observe()
	if o.newStep != 0 {
		// Withdraw the anchor, or estimates would contradict this reading until
		// the writer's next run. It is the one write to the anchor that is not the
		// writer's, and it can only send callers to the real clock.
		c.validity.Store(0)
	}
	return o
}

// Monotonic returns the system's monotonic time.
func (c *Process) Monotonic() time.Duration { return c.watcher.Monotonic() }

// Steps returns how many steps have been found so far.
func (c *Process) Steps() (back, forward uint64) { return c.watcher.Steps() }
