package atomicgen

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/inline"
)

// How a generator works.
//
// The word. A generator's state is one word, which holds the last ID that it
// issued: a tick, the worker and a sequence number. A caller loads the word, works
// out a higher ID, and swaps that in with a CAS. If the CAS succeeds, the IDs from
// the old word up to the new are the caller's. If it fails, nothing has changed.
// The word never falls, so no two callers can win the same ID. That is the whole
// argument for uniqueness, and no clock appears in it. The rest only decides which
// higher ID a caller tries for.
//
// The window. Asking the system for the time costs more than all else in a call. So
// a timer, the clock's writer, publishes an anchor: the time at one value of the
// CPU's counter. Callers read that counter, and count on from the anchor. A generator
// keeps the count at which the word's tick will end. Counts before that are the window,
// and inside it a caller just adds one to the sequence number. Outside it, the caller
// works out the clock's tick, moves the word to that if it is later, and stores the
// tick's end. A coarse generator's window is instead one anchor, which the writer then
// replaces every millisecond. A wrong counter or a stale window can give an ID the
// wrong time, but the ID is still above the word.
//
// The fast path. A call of Next first tries fastPath, which serves the same tick and the
// next. Its work is done by claimNative, in assembly, or by claimGeneric, the portable
// version in atomicgen_generic.go. In a service nearly every call starts a tick and
// finds the caches cold, so its cost is the number of cache lines that it touches. It
// therefore reads 64 bytes of the generator and 64 of the clock, and knows no rule for
// steps, borrowing or waiters. When it is not sure, it misses.
//
// The slow path. A call that misses goes to reserve, in reserve.go, which knows all the
// rules and may read the real clock. It claims IDs by the same kind of CAS, and then
// decides what the fast path may do next. As a rule it lets the fast path start ticks
// and open windows until the clock is next stepped. For a generator that is ahead of the
// clock, or whose options mayStartTicks rules out, reserve opens at most one window, and
// the fast path misses again when that ends.
//
// The ceiling. IDs of different processes are kept apart by the worker ID or, when
// one process follows another on a worker ID, by the ticks that each may use: those
// above its floor, up to its ceiling. The word starts from the floor. Every CAS
// that changes the tick first compares the new tick with the ceiling, which only
// rises. It is the tick claimed that is compared, and not the clock, so however long
// a caller is paused, its ID is within the ceiling.
//
// The queue. A caller that finds its tick full waits for the next in a queue. While any
// caller waits, each call of reserve shuts the fast path, and keeps part of the tick for
// the waiters. They get their IDs from reserve like any other caller, so the queue bears
// on fairness and never on uniqueness.

// The word holds one of these when it holds no ID. Both have every sequence bit
// set, so the fast path takes them for a full tick, and both are negative.
const (
	unused = -1 // reads as tick -1
	sealed = ^(1 << 62)
)

// A Generator issues one worker's 64-bit IDs. It is safe for concurrent use,
// and its IDs rise strictly whichever goroutines and methods take them. A call
// that does not have to wait takes no lock and allocates nothing. It must come
// from [New].
//
// IDs are unique across processes only if no two use a worker ID at once, and
// none restarts behind the clock. Package worker guarantees both.
type Generator struct {
	// These 64 bytes are all that the fast path reads or writes.
	word      atomic.Int64
	windowEnd atomic.Uint64 // the count at which the window ends
	issued    atomic.Int64  // the IDs of earlier ticks, less sequence numbers skipped
	ceiling   atomic.Int64  // the last tick allowed; at most the layout's last
	// stepGen is the clock's step generation in which the fast path may start ticks and
	// open windows, or 0. A step changes the clock's, and so makes the next such call miss.
	stepGen atomic.Uint32
	// coarseVersion is the coarse clock's window: the version of the clock for which the
	// word's tick is taken to be current, or 0.
	coarseVersion atomic.Uint32
	// The layout, in the form that the fast path needs. Times are in microseconds.
	epoch               int64
	tickReciprocal      uint64 // 2^64 / tickLength, or 0 if the fast path may never start a tick
	seqMask             uint32 // the sequence bits, as far as they lie in the low 32
	tickLength          uint16
	timeShift, seqShift uint8

	*slowState

	// This makes the whole 128 bytes. Go aligns such an object to its size, so in a
	// generator from New, the fast path's fields are one cache line, and no other object
	// is fetched along with them. A small object also shares its page with more of the
	// program's others, which keeps that page in the TLB.
	_ [64 - unsafe.Sizeof(uintptr(0))]byte
}

// slowState is the part of a generator that the fast path never touches.
type slowState struct {
	settings
	seqMax      int64
	workerField int64
	floor       int64 // stands in for the word while that is unused
	// These two are for a clock that steps back: see idTime. followed is how much of the
	// clock's steps the generator's time has followed, and issuedBy is a time by which
	// the last ID had been issued.
	followed, issuedBy atomic.Int64

	queue   queue
	counts  counts
	closing sync.Once
	final   atomic.Int64 // the word as Close found it
	release func()
}

// New returns a generator for one worker of a layout.
//
// A process can have one open generator for each layout and worker: a second
// New fails with [ErrWorkerInUse]. After [Generator.Close] it succeeds, and the
// new generator's IDs are above the old one's.
//
// The process that last had this worker ID may have used the tick in which this
// process started. So New waits until that tick is over, or until the process is a
// second old. It does not wait if it is given [WithFloor] or [WithClock].
func New(l Layout, worker int, opts ...Option) (*Generator, error) {
	if err := l.checkWorker(worker); err != nil {
		return nil, err
	}
	c, err := newConfig(l, opts)
	if err != nil {
		return nil, err
	}
	if c.crypto {
		return nil, errorf(ErrArgument, "WithCryptoRand is for NewSource: 64-bit IDs have no random part")
	}
	if _, err := l.tickOf(time.UnixMicro(c.clock.Read().Wall)); err != nil {
		return nil, err
	}
	g := newGenerator(worker, &c)
	if c.sandboxed {
		return g, nil
	}
	if err := register(g, worker); err != nil {
		return nil, err
	}
	if c.clock == &system && !c.hasFloor {
		g.awaitTickAfterStart()
	}
	return g, nil
}

// maxStartWait bounds the wait for a long tick, or for a clock that has stepped back.
// It counts from the start of the process, so that a pool's generators share it.
const maxStartWait = time.Second

// awaitTickAfterStart returns once the tick in which the process started is over.
func (g *Generator) awaitTickAfterStart() {
	nextTick := g.layout.startOf(g.layout.tickAt(clock.Micros(clock.Start)) + 1)
	for {
		wait := min(clock.Duration(nextTick-g.clock.Read().Wall), maxStartWait-clock.SinceStart())
		if wait <= 0 {
			return
		}
		g.nap(context.Background(), wait)
	}
}

func newGenerator(worker int, c *config) *Generator {
	g := new(Generator)
	g.init(worker, c)
	return g
}

func (g *Generator) init(worker int, c *config) {
	l := c.layout
	seqMask := int64(l.MaxSequence()) << l.seqShift()
	*g = Generator{
		epoch:     l.epoch,
		seqMask:   uint32(seqMask),
		timeShift: l.timeShift(),
		seqShift:  l.seqShift(),
		slowState: &slowState{
			settings:    c.settings,
			seqMax:      int64(l.MaxSequence()),
			workerField: int64(worker) << l.workerShift(),
			floor:       unused,
		},
	}
	if c.mayStartTicks() && seqMask <= math.MaxUint32 {
		g.tickReciprocal, g.tickLength = math.MaxUint64/uint64(l.tick), uint16(l.tick)
	}
	g.word.Store(unused)
	g.issued.Store(-g.seqMax - 1) // leaving unused will count as a full tick
	g.ceiling.Store(c.ceiling)
	g.queue.init()
	g.counts.init(g.clock)
	if c.floor >= 0 {
		g.raiseFloor(g.compose(c.floor, g.seqMax))
	}
}

func (c *config) mayStartTicks() bool {
	switch {
	case c.clock != &system:
		return false // an injected clock has no anchor
	case c.coarse:
		return false // its window is another kind
	case c.spread != 0 && !c.givesStart:
		return false // Next passes 0 as a tick's first sequence number, so it cannot spread
	}
	// Such a tick has one window, which must not hide a step for long.
	return c.layout.Tick() <= clock.MaxWindow
}

func (g *Generator) startsTicks() bool { return g.tickReciprocal != 0 }

// raiseFloor puts a generator that is not yet in use above an ID, as if it had
// just issued that ID, borrowing all that it may.
func (g *Generator) raiseFloor(id int64) {
	if id <= g.floor {
		return
	}
	g.floor = id
	tick, _ := g.split(id)
	now, t := g.clock.Read(), g.layout.startOf(max(tick-g.borrow, 0))
	g.followed.Store(now.Stepped + t - now.Wall)
	g.issuedBy.Store(t)
}

func (g *Generator) compose(tick, seq int64) int64 {
	return tick<<g.timeShift | g.workerField | seq<<g.seqShift
}

func (g *Generator) split(word int64) (tick, seq int64) {
	return word >> g.timeShift, word >> g.seqShift & g.seqMax
}

// Layout returns the generator's layout.
func (g *Generator) Layout() Layout { return g.layout }

// Worker returns the generator's worker ID.
func (g *Generator) Worker() int { return int(g.workerField >> g.layout.workerShift()) }

// Next returns a new ID. If the current tick is full, it waits for a later one.
// Callers that wait are served in turn.
func (g *Generator) Next() (ID, error) { return g.next(context.Background()) }

// NextContext is like [Generator.Next], but fails once ctx is done.
func (g *Generator) NextContext(ctx context.Context) (ID, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return g.next(ctx)
}

// TryNext is like [Generator.Next], but never waits. It returns [ErrTickFull]
// instead, or a [*ClockError] under [WithStrictClock].
func (g *Generator) TryNext() (ID, error) { return g.next(noWait) }

func (g *Generator) next(ctx context.Context) (ID, error) {
	return inline.Call2(g, ctx, func(g *Generator, ctx context.Context) (ID, error) {
		id, _ := g.fastPath(0)
		if id < 0 {
			return g.nextSlow(ctx, id)
		}
		return id, nil
	})
}

// fastPath returns an ID, or else missed or contended. If it starts a tick, that tick's
// first sequence number is start. It also returns its reading of the CPU's counter, which
// is 0 inside a coarse window.
//
// The coarse window is checked here, because calling the assembly would add half to the
// cost of such an ID. For other generators that comparison is useful too: from cold caches
// it loads the two lines that the assembly reads, while the assembly itself is being
// fetched. That takes a quarter off the call.
func (g *Generator) fastPath(start int64) (id ID, count uint64) {
	return inline.InnerCall2(g, start, func(g *Generator, start int64) (ID, uint64) {
		line := system.Line()
		if g.coarseVersion.Load() != line.Version() {
			if assembly && line.Native() {
				return claimNative(g, start)
			}
			return claimGeneric(g, start)
		}
		return g.increment(g.word.Load()), 0
	})
}

// Fill fills dst with rising IDs, and waits as [Generator.Next] does. Four or more
// cost one CAS for each tick that they cover. It returns how many it filled, which is
// less than len(dst) only with an error. Those IDs are valid.
func (g *Generator) Fill(dst []ID) (int, error) { return g.queue.fill(g, g.reserve, dst) }

// RaiseCeiling lets the generator issue IDs up to the tick that holds t. It
// never lowers the ceiling. See [WithCeiling].
func (g *Generator) RaiseCeiling(t time.Time) {
	raise(&g.ceiling, min(g.layout.tickAt(clock.Micros(t)), g.layout.maxTick()))
}

// Last returns the highest ID issued, if there is one. After
// [Generator.Close] it is final.
func (g *Generator) Last() (ID, bool) {
	w := g.lastWord()
	return ID(max(w, 0)), w != unused
}

func (g *Generator) lastWord() int64 {
	if w := g.word.Load(); w != sealed {
		return w
	}
	return g.final.Load()
}

// Close seals the generator. Once it returns, no call, even one in flight,
// yields an ID above [Generator.Last], and new calls fail with [ErrClosed].
// It may be called again, and always returns nil.
func (g *Generator) Close() error {
	g.closing.Do(func() {
		for {
			w := g.word.Load()
			g.final.Store(w)
			if g.word.CompareAndSwap(w, sealed) {
				break
			}
		}
		if g.release != nil {
			g.release()
		}
	})
	return nil
}

// registry keeps two generators in one process from issuing the same ID. Only
// New and Close use it.
var registry = struct {
	sync.Mutex
	workers map[workerKey]workerState
}{workers: map[workerKey]workerState{}}

type workerKey struct {
	layout Layout
	worker int
}

type workerState struct {
	open bool
	last int64 // the last ID of a closed generator, or unused
}

// register takes g's worker ID, and puts g's floor above its predecessors' IDs.
func register(g *Generator, worker int) error {
	key := workerKey{g.Layout(), worker}
	// Layouts that differ only in these fields make the same IDs.
	key.layout.datacenterBits, key.layout.timeBits = 0, 0

	registry.Lock()
	defer registry.Unlock()
	state, known := registry.workers[key]
	if !known {
		state.last = unused
	}
	if state.open {
		return errorf(ErrWorkerInUse,
			"this process already has a generator for worker %d of layout %s: share it, or close it first", worker, g.Layout())
	}
	registry.workers[key] = workerState{open: true, last: state.last}
	g.raiseFloor(state.last)
	g.release = func() {
		registry.Lock()
		defer registry.Unlock()
		if last := max(state.last, g.final.Load()); last != unused {
			registry.workers[key] = workerState{last: last}
		} else {
			delete(registry.workers, key)
		}
	}
	return nil
}

// Stats are a generator's totals since it was built. All but Lead only rise.
type Stats struct {
	// Issued counts IDs. It may trail calls that are in flight.
	Issued uint64
	// FullTicks counts the ticks that a caller found full.
	FullTicks uint64
	// Waited is the time that callers have waited, summed over callers.
	Waited time.Duration
	// StepsBack and StepsForward count the wall-clock steps seen. A resume
	// from suspend is a forward step.
	StepsBack, StepsForward uint64
	// Lead is how far the generator's time is ahead of the wall clock, after a
	// backward step or while borrowing.
	Lead time.Duration
}

// counts are written only off the fast path. The IDs of the current tick are
// not counted at all: the word's sequence number is their count.
type counts struct {
	reported  atomic.Int64 // the highest Issued returned
	lastFull  atomic.Int64 // the last tick counted in fullTicks
	fullTicks atomic.Uint64
	waited    atomic.Int64
	// The clock's totals from before the generator was built.
	stepsBack, stepsForward uint64
}

func (c *counts) init(from clock.Clock) {
	c.lastFull.Store(-1)
	from.Read() // finds any step since the clock was last read
	c.stepsBack, c.stepsForward = from.Steps()
}

func (g *Generator) countFull(last *position) {
	if last.word == unused {
		return
	}
	firstToSee := raise(&g.counts.lastFull, last.tick)
	if firstToSee {
		g.counts.fullTicks.Add(1)
	}
}

// Stats returns the generator's totals. It reads the clock, and works after
// [Generator.Close].
func (g *Generator) Stats() Stats {
	var last position
	last.load(g, g.lastWord())
	now := g.clock.Read()
	back, forward := g.clock.Steps()
	t, behind := g.idTime(&last, &now)
	if last.tick >= 0 {
		t = max(t, g.layout.startOf(last.tick))
	}
	return Stats{
		Issued:       g.countIssued(),
		FullTicks:    g.counts.fullTicks.Load(),
		Waited:       time.Duration(g.counts.waited.Load()),
		StepsBack:    back - g.counts.stepsBack,
		StepsForward: forward - g.counts.stepsForward,
		Lead:         max(clock.Duration(t-now.Wall), behind),
	}
}

// countIssued tries again if the tick changes while it reads the two counts.
func (g *Generator) countIssued() uint64 {
	for {
		tickBefore, _ := g.split(g.lastWord())
		earlier := g.issued.Load()
		word := g.lastWord()
		if word == unused {
			return 0
		}
		if tick, seq := g.split(word); tick == tickBefore {
			raise(&g.counts.reported, earlier+seq+1)
			return uint64(g.counts.reported.Load())
		}
	}
}
