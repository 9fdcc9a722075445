package atomicgen

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/inline"
)

// hintBits sizes the table of hints, so that two goroutines seldom share one.
const hintBits = 10

// A Pool puts several workers behind one Next, for more IDs than one worker's
// ticks hold, or more cores than one word serves well. It is safe for
// concurrent use. A call that does not have to wait takes no lock and allocates
// nothing.
//
// Its IDs are unique, and ordered by tick as closely as IDs from separate
// processes are. They do not rise strictly, even for one goroutine, which may
// move to a lower worker within a tick or, after the clock has stepped back, to
// one whose time is up to that step earlier. Each worker's own IDs do rise.
type Pool struct {
	members []*Generator
	queue   queue
	// hints maps a hash of a goroutine to the member that it uses. A hint is
	// written only when its goroutine moves, so in a steady state callers on
	// different members write no cache line in common.
	hints [1 << hintBits]hint
}

type hint = atomic.Pointer[Generator]

// NewPool builds a generator for each worker, with the same options.
func NewPool(l Layout, workers []int, opts ...Option) (*Pool, error) {
	var members []*Generator
	for _, worker := range workers {
		g, err := New(l, worker, opts...)
		if err != nil {
			closeAll(members)
			return nil, err
		}
		members = append(members, g)
	}
	return PoolOf(members...)
}

// PoolOf pools existing generators, which must share a layout. Use it when
// each needs its own floor and ceiling.
func PoolOf(members ...*Generator) (*Pool, error) {
	if len(members) == 0 {
		return nil, errorf(ErrArgument, "a pool needs at least one worker")
	}
	for i, g := range members {
		switch {
		case g == nil || slices.Contains(members[:i], g):
			return nil, errorf(ErrArgument, "generator %d of the pool is nil or repeated", i)
		case g.Layout() != members[0].Layout():
			return nil, errorf(ErrArgument, "a pool cannot mix layouts %s and %s", members[0].Layout(), g.Layout())
		}
	}
	p := &Pool{members: slices.Clone(members)}
	p.queue.init()
	for i := range p.hints {
		p.hints[i].Store(members[i%len(members)])
	}
	return p, nil
}

// hint identifies the calling goroutine by its stack, which is at least 2 KiB.
// A stack that moves only changes the hint.
func (p *Pool) hint() *hint {
	const goldenRatio = 0x9e3779b9 // of 2^32: the usual multiplier for hashing
	var local byte
	stack := uint32(uintptr(unsafe.Pointer(&local)) >> 11)
	return &p.hints[stack*goldenRatio>>(32-hintBits)]
}

// Next returns a new ID. It waits only if every worker's tick is full, and
// fails only if no worker can issue.
func (p *Pool) Next() (ID, error) { return p.next(context.Background()) }

// NextContext is like [Pool.Next], but fails once ctx is done.
func (p *Pool) NextContext(ctx context.Context) (ID, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return p.next(ctx)
}

// TryNext is like [Pool.Next], but fails as [Generator.TryNext] does instead of waiting.
func (p *Pool) TryNext() (ID, error) { return p.next(noWait) }

func (p *Pool) next(ctx context.Context) (ID, error) {
	return inline.Call2(p, ctx, func(p *Pool, ctx context.Context) (ID, error) {
		h := p.hint()
		id, _ := h.Load().fastPath(0)
		if id < 0 {
			return p.nextSlow(ctx, h, id)
		}
		return id, nil
	})
}

// nextSlow finishes a call that the fast path did not serve.
func (p *Pool) nextSlow(ctx context.Context, h *hint, outcome ID) (ID, error) {
	// A caller that meets another moves on only now and then. That keeps the hints
	// quiet when there are more callers than members, and so no move would help.
	if outcome == contended && rand.N(4) == 0 {
		h.Store(p.members[rand.N(len(p.members))])
	}
	if id := h.Load().retryFastPath(); id >= 0 {
		return id, nil
	}
	r, err := p.queue.take(ctx, h.Load(), func(req request) (run, error) { return p.reserve(h, req) }, 1)
	return r.first, err
}

// Fill fills dst with new IDs and returns how many, which is less than
// len(dst) only with an error. They rise within each worker's run.
func (p *Pool) Fill(dst []ID) (int, error) {
	h := p.hint()
	return p.queue.fill(h.Load(), func(req request) (run, error) { return p.reserve(h, req) }, dst)
}

// reserve asks each member in turn, from the hinted one on. If all refuse, the
// answer is that of the one with the shortest wait.
func (p *Pool) reserve(h *hint, req request) (run, error) {
	var best struct {
		run
		err    error
		member *Generator
	}
	start := slices.Index(p.members, h.Load())
	req.noBorrow = true
	for i := range p.members {
		g := p.members[(start+i)%len(p.members)]
		r, err := g.reserve(req)
		if err == nil {
			moveHint(h, g)
			return r, nil
		}
		sooner := r.wait > 0 && (best.wait == 0 || r.wait < best.wait)
		// The pool is closed only if every member is.
		if sooner || best.err == nil || errors.Is(best.err, ErrClosed) {
			best.run, best.err, best.member = r, err, g
		}
	}

	// Only when all are full may one borrow: the one least far ahead.
	if best.wait == 0 || best.member.borrow == 0 {
		return best.run, best.err
	}
	req.noBorrow = false
	r, err := best.member.reserve(req)
	if err == nil {
		moveHint(h, best.member)
	} else if r.wait == 0 {
		return best.run, best.err // the others may only be full
	}
	return r, err
}

func moveHint(h *hint, g *Generator) {
	if h.Load() != g {
		h.Store(g)
	}
}

// Stats returns the sum of the workers' totals. For Lead and the steps, which
// every worker sees, it gives the highest.
func (p *Pool) Stats() Stats {
	var sum Stats
	for _, g := range p.members {
		s := g.Stats()
		sum.Issued += s.Issued
		sum.FullTicks += s.FullTicks
		sum.Waited += s.Waited
		sum.StepsBack = max(sum.StepsBack, s.StepsBack)
		sum.StepsForward = max(sum.StepsForward, s.StepsForward)
		sum.Lead = max(sum.Lead, s.Lead)
	}
	return sum
}

// Layout returns the layout of the pool's workers.
func (p *Pool) Layout() Layout { return p.members[0].Layout() }

// Close closes every worker's generator. It always returns nil.
func (p *Pool) Close() error {
	closeAll(p.members)
	return nil
}

func closeAll(members []*Generator) {
	for _, g := range members {
		_ = g.Close() // cannot fail
	}
}
