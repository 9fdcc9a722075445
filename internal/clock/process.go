package clock

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/cacheline"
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
	// room holds the Line, wherever in it a cache line starts. It must come first, for
	// the root package's assembly.
	room [2 * cacheline.Size]byte

	// The rest of the anchor.
	key           [2]atomic.Uint64
	onCounter     atomic.Bool // the counts are Hardware.Counter's
	stepped       atomic.Int64
	coarseVersion atomic.Uint32

	coarse   keepAlive // for an anchor every millisecond
	hardware Hardware
	watcher  Watcher
	writer   writer
}

// A Line is the part of a [Process] that the fast path reads, which is one cache line.
// The root package's assembly reads its fields directly, as Before and At do.
type Line struct {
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
}

// Line returns the clock's cache line. The linker aligns a global to only half a line, so
// this rounds the address up, which costs one instruction and no load.
func (c *Process) Line() *Line {
	return (*Line)(unsafe.Pointer((uintptr(unsafe.Pointer(&c.room)) + cacheline.Size - 1) &^ (cacheline.Size - 1)))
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
	c.Line().version.Store(1)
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
func (l *Line) Native() bool { return l.native.Load() }

// Before reports whether count is before until, a result of [Reading.CountAfter].
// One unsigned comparison also rejects a count that has gone far back, and any
// count while there is no anchor.
func (l *Line) Before(count, until uint64) bool { return until-count-1 < l.validity.Load() }

// Version changes whenever the anchor does, and is never 0.
func (l *Line) Version() uint32 { return l.version.Load() }

// Holds reports whether the anchor holds at a count.
func (l *Line) Holds(count uint64) bool {
	return count-l.count.Load() < l.validity.Load() // unsigned, so huge if the counter went back
}

// Use keeps the writer running, for a caller that has used the anchor.
func (l *Line) Use() { l.exact.use() }

// rangeAt returns the earliest and the latest that the time can be at a count.
func (l *Line) rangeAt(count uint64) (earliest, latest int64) {
	wall, since := l.wall.Load(), (count-l.count.Load())*l.microsPerCount.Load()
	return wall + int64(since>>MicrosFraction), wall + int64((since+l.errorBound.Load())>>MicrosFraction)
}

// At sets now to the time at a count, and reports whether the anchor holds there.
func (c *Process) At(count uint64, now *Reading) bool {
	l := c.Line()
	version := l.version.Load()
	earliest, latest := l.rangeAt(count)
	now.Wall, now.ErrorBound = earliest, latest-earliest
	now.Stepped, now.CoarseVersion = c.stepped.Load(), c.coarseVersion.Load()
	now.count, now.countsPerMicro = count, l.countsPerMicro.Load()
	return l.Holds(count) && version == l.version.Load()
}

// Estimate is [Process.At] for the present. It starts the writer if need be. A
// coarse caller also asks for an anchor every millisecond.
func (c *Process) Estimate(now *Reading, coarse bool) bool {
	l := c.Line()
	l.Use()
	if !l.exact.active.Load() {
		c.want(&l.exact)
	}
	if coarse {
		c.want(&c.coarse)
	}
	return c.At(c.Count(), now)
}

// Milli returns the Unix time at a count in milliseconds, and whether the anchor
// is sure of it. It is At for callers whose whole work is not much more, and is
// inlined into them. It gives up outside 1970 to 2248, which every kind of ID can hold.
func (l *Line) Milli(count uint64) (ms int64, ok bool) {
	return inline.InnerCall2(l, count, func(l *Line, count uint64) (int64, bool) {
		version := l.version.Load()
		earliest, latest := l.rangeAt(count)
		ms := uint64(earliest) / 1e3
		if uint64(latest) >= (ms+1)*1e3 || ms >= 1<<43 {
			return 0, false
		}
		if !l.Holds(count) {
			return 0, false
		}
		l.Use()
		return int64(ms), version == l.version.Load()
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
		c.Line().validity.Store(0)
	}
	return o
}

// Monotonic returns the system's monotonic time.
func (c *Process) Monotonic() time.Duration { return c.watcher.Monotonic() }

// Steps returns how many steps have been found so far.
func (c *Process) Steps() (back, forward uint64) { return c.watcher.Steps() }
