package atomicgen

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/inline"
	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// A call gets its ID from the first of these that can give it:
//
//	claim     the next ID of the word's tick    atomicgen_generic.go, and assembly
//	nextTick  the first ID of a later tick      atomicgen_tick.go
//	reserve   anything else, or the reason      atomicgen_reserve.go
//	serve     a turn in the queue               atomicgen_queue.go

// The word holds the last ID issued, or one of these negative values. Both
// have every sequence bit set, so the fast path takes them for a full tick.
const (
	unused = -1 // reads as tick -1
	sealed = ^(1 << 62)
)

// cacheLine is twice the usual line, since CPUs fetch lines in pairs.
const cacheLine = 128

// A Generator issues one worker's 64-bit IDs. It is safe for concurrent use,
// and its IDs rise strictly whichever goroutines and methods take them. A call
// that does not have to wait takes no lock and allocates nothing.
//
// IDs are unique across processes only if no two use a worker ID at once, and
// none restarts behind the clock. Package worker guarantees both.
type Generator struct {
	_ [cacheLine]byte
	// word only rises, until it is sealed, and each ID is claimed by the CAS
	// that takes the word to it or past it.
	word atomic.Int64
	// These share the word's cache line, as only a caller that moves it writes them.
	until        atomic.Uint64 // see mark
	skew         atomic.Int64
	reached      atomic.Int64
	issuedBefore atomic.Int64 // IDs of earlier ticks, less sequence numbers skipped
	_            [cacheLine - 40]byte

	// Most calls read only the fields from here to quickTicks, so they lie together.
	freshAt               atomic.Uint64 // see anchor.coarseVersion
	step, seqMask         int64         // one sequence number, and all of their bits
	seqLimit              atomic.Int64  // the last that the fast path may issue, in place
	workerField           int64
	ceiling               atomic.Int64 // the last tick allowed; at most the layout's last
	epochNanos, tickNanos int64
	timeShift, seqShift   uint8
	quickTicks            bool // nextTick may be used: the clock is exact, and the epoch fits in nanoseconds

	strict, coarse bool
	layout         Layout
	clock          *realClock
	seqMax         int64
	floor          int64 // stands in for the word while that is unused
	borrow         int64 // in ticks
	spread         int64 // mask of a tick's random first sequence number
	queue          queue
	random         func() uint64
	counts         counts

	closing sync.Once
	final   atomic.Int64 // the word as Close found it
	release func()
}

// New returns a generator for one worker of a layout.
//
// A process can have one open generator for each layout and worker: a second
// New fails with [ErrWorkerInUse]. After [Generator.Close] it succeeds, and the
// new generator's IDs are above the old one's.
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
	if _, err := l.tickOf(c.clock.source.Wall()); err != nil {
		return nil, err
	}
	g := new(Generator)
	g.init(worker, &c)
	if c.sandboxed {
		return g, nil
	}
	if err := register(g, worker); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Generator) init(worker int, c *config) {
	l := c.layout
	*g = Generator{
		step:        1 << l.seqShift(),
		seqMask:     int64(l.MaxSequence()) << l.seqShift(),
		workerField: int64(worker) << l.workerShift(),
		epochNanos:  l.epoch * 1e3,
		tickNanos:   int64(l.Tick()),
		timeShift:   l.timeShift(),
		seqShift:    l.seqShift(),
		quickTicks:  c.clock == &system.real && !c.coarse && l.epoch >= 0 && l.epoch < math.MaxInt64/1000,
		strict:      c.strict,
		coarse:      c.coarse,
		layout:      l,
		clock:       c.clock,
		seqMax:      int64(l.MaxSequence()),
		floor:       unused,
		borrow:      int64(c.borrow / l.Tick()),
		spread:      c.spread,
		random:      c.random,
	}
	g.word.Store(unused)
	g.issuedBefore.Store(-g.seqMax - 1) // leaving unused will count as a full tick
	g.ceiling.Store(c.ceiling)
	g.queue.init()
	g.counts.init(g.clock)
	if c.floor >= 0 {
		g.raiseFloor(g.compose(c.floor, g.seqMax))
	}
}

// raiseFloor puts a generator that is not yet in use above an ID, as if it had
// just issued that ID, borrowing all that it may.
func (g *Generator) raiseFloor(id int64) {
	if id <= g.floor {
		return
	}
	g.floor = id
	tick, _ := g.split(id)
	now := g.clock.read()
	g.skew.Store(now.skewOf(g.layout.startOf(max(tick-g.borrow, 0))))
}

// Layout returns the generator's layout.
func (g *Generator) Layout() Layout { return g.layout }

// Worker returns the generator's worker ID.
func (g *Generator) Worker() int { return int(g.workerField >> g.layout.workerShift()) }

// Next returns a new ID. If the current tick is full, it waits for a later one.
// Callers that wait are served in turn.
func (g *Generator) Next() (ID, error) {
	return inline.Call(g, func(g *Generator) (ID, error) {
		// This is claimAny written out: a call would cost nearly as much as a coarse ID.
		if g.isFresh() {
			if id, ok := g.tryIncrement(); ok {
				return id, nil
			}
			return g.nextAfter(context.Background(), contended) // or full, as it will find
		}
		id, count := claim(g)
		if id == missed {
			id = g.nextTick(count, g.firstSeq())
		}
		if id >= 0 {
			return id, nil
		}
		return g.nextAfter(context.Background(), id)
	})
}

// isFresh reports whether a coarse generator may use its tick with no look at the time.
func (g *Generator) isFresh() bool { return g.freshAt.Load() == system.anchor.version.Load() }

// claimAny tries each quick way to an ID. It also returns the count that it read, or 0.
func (g *Generator) claimAny() (ID, uint64) {
	if g.isFresh() {
		return g.increment(), 0
	}
	id, count := claim(g)
	if id == missed {
		id = g.nextTick(count, g.firstSeq())
	}
	return id, count
}

// NextContext is like [Generator.Next], but fails once ctx is done.
func (g *Generator) NextContext(ctx context.Context) (ID, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	id, _ := g.claimAny()
	if id >= 0 {
		return id, nil
	}
	return g.nextAfter(ctx, id)
}

// TryNext is like [Generator.Next], but never waits. It returns [ErrTickFull]
// instead, or a [*ClockError] under [WithStrictClock].
func (g *Generator) TryNext() (ID, error) {
	if id, _ := g.claimAny(); id >= 0 {
		return id, nil
	}
	r, err := g.reserve(g.request(1))
	return r.first, refusal(r, err)
}

// nextAfter completes a call whose claim missed or was contended.
func (g *Generator) nextAfter(ctx context.Context, outcome ID) (ID, error) {
	if outcome == contended {
		backOff() // only once, so that no caller keeps yielding
	}
	for outcome == contended {
		outcome, _ = g.claimAny()
	}
	if outcome >= 0 {
		return outcome, nil
	}
	r, err := g.take(ctx, 1)
	return r.first, err
}

func (g *Generator) request(want int64) request {
	return request{want: want, borrow: g.borrow, waiting: g.queue.waiting.Load()}
}

// take is reserve, but waits if it must.
func (g *Generator) take(ctx context.Context, want int64) (run, error) {
	r, err := g.reserve(g.request(want))
	if r.wait == 0 {
		return r, err
	}
	return g.queue.serve(ctx, g, func(waiting int64) (run, error) {
		return g.reserve(request{want: want, borrow: g.borrow, waiting: waiting, hasTurn: true})
	})
}

// Fill fills dst with rising IDs, at one CAS for each tick that they span, and
// waits as [Generator.Next] does. It returns how many it filled, which is less
// than len(dst) only with an error. Those IDs are valid.
func (g *Generator) Fill(dst []ID) (int, error) {
	filled := 0
	for filled < len(dst) {
		r, err := g.take(context.Background(), int64(len(dst)-filled))
		if err != nil {
			return filled, err
		}
		fill(dst[filled:][:r.n], r.first, ID(g.step))
		filled += int(r.n)
	}
	return filled, nil
}

// RaiseCeiling lets the generator issue IDs up to the tick that holds t. It
// never lowers the ceiling. See [WithCeiling].
func (g *Generator) RaiseCeiling(t time.Time) {
	raise(&g.ceiling, min(g.layout.tickAt(sysclock.Micros(t)), g.layout.maxTick()))
}

// raise sets v to x if that is higher, and reports whether it was.
func raise(v *atomic.Int64, x int64) bool {
	for old := v.Load(); old < x; old = v.Load() {
		if v.CompareAndSwap(old, x) {
			return true
		}
	}
	return false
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
	next uint64 // one above the last ID of a closed generator, or 0
}

// register claims g's worker ID and puts g's floor above its predecessors' IDs.
func register(g *Generator, worker int) error {
	key := workerKey{g.Layout(), worker}
	// Layouts that differ only in these fields make the same IDs.
	key.layout.datacenterBits, key.layout.timeBits = 0, 0

	registry.Lock()
	defer registry.Unlock()
	state := registry.workers[key]
	if state.open {
		return errorf(ErrWorkerInUse,
			"this process already has a generator for worker %d of layout %s: share it, or close it first", worker, g.Layout())
	}
	registry.workers[key] = workerState{true, state.next}
	g.raiseFloor(int64(state.next - 1))
	g.release = func() {
		registry.Lock()
		defer registry.Unlock()
		if next := max(state.next, uint64(g.final.Load()+1)); next != 0 {
			registry.workers[key] = workerState{false, next}
		} else {
			delete(registry.workers, key)
		}
	}
	return nil
}
