package atomicgen

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/inline"
)

// The word holds the last ID issued, or one of these negative values. Both
// have every sequence bit set, so the fast path takes them for a full tick.
const (
	unused = -1
	sealed = ^(1 << 62)
)

// What a claim returns in place of an ID.
const (
	missed    ID = -1 // the tick may have changed or filled: take the slow path
	contended ID = -2 // another caller won the CAS
)

// checkBits: every 2^checkBits IDs within a tick, a caller reads the real
// clock. That bounds the harm of a stopped counter or a starved refresher.
const checkBits = 15

// cacheLine is twice the usual line, since CPUs fetch lines in pairs.
const cacheLine = 128

// A Generator issues one worker's 64-bit IDs. It is safe for concurrent use,
// and its IDs rise strictly whichever goroutines and methods take them. No
// method that issues IDs takes a lock or allocates. (A waiting caller may fall
// back on time.Sleep, for which the runtime makes one timer per goroutine.)
//
// IDs are unique across processes only if no two use a worker ID at once, and
// none restarts behind the clock. Package worker guarantees both.
type Generator struct {
	_ [cacheLine]byte
	// word only rises, until it is sealed, and each ID is claimed by the CAS
	// that takes the word to it or past it.
	word atomic.Int64
	// banked is the IDs of earlier ticks, less sequence numbers skipped. It
	// shares the word's line since only a caller that is moving the word writes it.
	banked atomic.Int64
	_      [cacheLine - 16]byte

	// The fast path reads these, in assembly too.
	until, reach atomic.Uint64 // the window
	step         int64         // one sequence number
	checkMask    int64         // all set in the last ID before a checkpoint or a tick's end
	fresh        atomic.Bool   // see refresher
	native       bool          // the counter is the CPU's

	// The first call of a tick reads these too, often from a cold cache, so
	// they follow closely.
	plain               bool // turn applies
	timeShift, seqShift uint8
	seqMax              int64
	workerField         int64
	ceiling             atomic.Int64 // the last tick allowed; at most the layout's last
	time                timeline

	spread int64 // mask of a tick's random first sequence number
	floor  int64 // stands in for the word while that is unused
	random func() uint64
	coarse *refresher
	counts counts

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
	if _, err := l.tickOf(c.wall()); err != nil {
		return nil, err
	}
	g := newGenerator(l, worker, &c)
	if c.random != nil {
		return g, nil
	}
	if err := register(g, worker); err != nil {
		return nil, err
	}
	return g, nil
}

func newGenerator(l Layout, worker int, c *config) *Generator {
	g := &Generator{
		step:        1 << l.seqShift(),
		checkMask:   (1<<min(l.seqBits, checkBits) - 1) << l.seqShift(),
		native:      c.native,
		plain:       c.counter != nil && !c.coarse && c.spread == 0,
		timeShift:   l.timeShift(),
		seqShift:    l.seqShift(),
		seqMax:      int64(l.MaxSequence()),
		workerField: int64(worker) << l.workerShift(),
		spread:      c.spread,
		random:      c.random,
		floor:       unused, // reads as tick -1, full
		time: timeline{
			tickNanos: int64(l.Tick()), layout: l, borrow: int64(c.borrow / l.Tick()),
			strict: c.strict, clock: c.clock, counter: c.counter,
		},
	}
	g.word.Store(unused)
	g.ceiling.Store(c.ceiling)
	g.counts.lastFull.Store(-1)
	if c.floor >= 0 {
		g.floor = g.compose(c.floor, g.seqMax)
	}
	if c.coarse && c.counter != nil {
		g.coarse = newRefresher(&g.fresh, l.Tick())
	}
	return g
}

// Layout returns the generator's layout.
func (g *Generator) Layout() Layout { return g.time.layout }

// Worker returns the generator's worker ID.
func (g *Generator) Worker() int { return int(g.workerField >> g.time.layout.workerShift()) }

// Next returns a new ID. If the current tick is full, it sleeps until the next.
// Waiters are not queued, so while demand exceeds the layout's capacity one can
// wait many ticks. [Generator.NextContext] bounds that.
func (g *Generator) Next() (ID, error) {
	return inline.Call(g, func(g *Generator) (ID, error) {
		// This is claimAny written out, to save a call.
		if g.fresh.Load() {
			word := g.word.Load()
			if next := word + g.step; g.hasRoom(word) && g.word.CompareAndSwap(word, next) {
				return ID(next), nil
			}
			return g.finish(context.Background(), contended, 0)
		}
		id, count := claim(g)
		if id >= 0 {
			return id, nil
		}
		return g.finish(context.Background(), id, count)
	})
}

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

// noWait is the context of a call that must not wait.
var noWait context.Context

func (g *Generator) next(ctx context.Context) (ID, error) {
	id, count := g.claimAny()
	if id >= 0 {
		return id, nil
	}
	return g.finish(ctx, id, count)
}

// finish completes a call whose claim had the given outcome. count is the
// counter value that the claim read, or 0.
func (g *Generator) finish(ctx context.Context, outcome ID, count uint64) (ID, error) {
	if outcome == missed && count == 0 {
		outcome, count = g.claimAny() // the assembly leaves other counters to Go
	}
	if outcome == missed {
		outcome = g.turn(count)
	}
	if outcome == contended {
		backOff() // only once, so that no caller keeps yielding
	}
	for outcome == contended {
		outcome, count = g.claimAny()
	}
	if outcome >= 0 {
		return outcome, nil
	}
	id, _, err := g.take(ctx, 1, count)
	return id, err
}

// claimAny tries the fast path of whichever clock the generator has.
func (g *Generator) claimAny() (ID, uint64) {
	if g.fresh.Load() {
		if id := g.increment(); id != missed {
			return id, 0
		}
	}
	if g.native {
		return claim(g)
	}
	return claimGeneric(g)
}

// Fill fills dst with rising IDs, at one CAS for each tick that they span, and
// waits as [Generator.Next] does. It returns how many it filled, which is less
// than len(dst) only with an error. Those IDs are valid.
func (g *Generator) Fill(dst []ID) (int, error) {
	filled := 0
	for filled < len(dst) {
		first, n, err := g.take(context.Background(), int64(len(dst)-filled), g.count())
		if err != nil {
			return filled, err
		}
		fill(dst[filled:filled+int(n)], first, ID(g.step))
		filled += int(n)
	}
	return filled, nil
}

// RaiseCeiling lets the generator issue IDs up to the tick that holds t. It
// never lowers the ceiling. See [WithCeiling].
func (g *Generator) RaiseCeiling(t time.Time) {
	l := g.time.layout
	raise(&g.ceiling, min(l.instantOf(t).tick, l.maxTick()))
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
