package atomicgen

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"
)

// hintBits sizes the table of hints, so that two goroutines seldom share one.
const hintBits = 10

// A Pool puts several workers behind one Next, for more IDs than one worker's
// ticks hold, or more cores than one word serves well. It is safe for
// concurrent use, takes no lock and allocates nothing.
//
// Its IDs are unique, and ordered by tick as closely as IDs from separate
// processes are. They do not rise strictly, even for one goroutine, which may
// move to a lower worker within a tick or, after the clock has stepped back, to
// one whose time is up to that step earlier. Each worker's own IDs do rise.
type Pool struct {
	members []*Generator
	// hints maps a hash of a goroutine to the member that it uses. A hint is
	// written only when its goroutine moves, so in a steady state callers on
	// different members write no cache line in common.
	hints [1 << hintBits]atomic.Uint32
}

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
	for i := range p.hints {
		p.hints[i].Store(uint32(i % len(members)))
	}
	return p, nil
}

// hint identifies the calling goroutine by its stack, which is at least 2 KiB.
// A stack that moves only changes the hint.
func (p *Pool) hint() *atomic.Uint32 {
	var local byte
	return &p.hints[uint64(uintptr(unsafe.Pointer(&local))>>11)*0x9e3779b97f4a7c15>>(64-hintBits)]
}

// Next returns a new ID. It sleeps only if every worker's tick is full, and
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
	hint := p.hint()
	id, _ := p.members[hint.Load()].claimAny()
	if id >= 0 {
		return id, nil
	}
	// Moving on only now and then keeps the hints quiet when there are more
	// callers than members, and so no move would help.
	if id == contended && rand.Uint32()%4 == 0 {
		hint.Store(rand.Uint32N(uint32(len(p.members))))
	}
	id, _, _, err := p.take(ctx, hint, 1)
	return id, err
}

// Fill fills dst with new IDs and returns how many, which is less than
// len(dst) only with an error. They rise within each worker's run.
func (p *Pool) Fill(dst []ID) (int, error) {
	hint, filled := p.hint(), 0
	for filled < len(dst) {
		first, n, g, err := p.take(context.Background(), hint, int64(len(dst)-filled))
		if err != nil {
			return filled, err
		}
		fill(dst[filled:filled+int(n)], first, ID(g.step))
		filled += int(n)
	}
	return filled, nil
}

// take is Generator.take over the first member that can issue, from the hint on.
func (p *Pool) take(ctx context.Context, hint *atomic.Uint32, want int64) (ID, int64, *Generator, error) {
	for {
		var soonest *Generator
		var shortest time.Duration
		var reason error
		for i, start := 0, int(hint.Load()); i < len(p.members); i++ {
			index := (start + i) % len(p.members)
			g := p.members[index]
			first, n, wait, err := g.reserve(want, g.count(), 0)
			switch {
			case err == nil:
				if i > 0 {
					hint.Store(uint32(index))
				}
				return first, n, g, nil
			case wait > 0 && (soonest == nil || wait < shortest):
				soonest, shortest, reason = g, wait, err
			case soonest == nil && (reason == nil || errors.Is(reason, ErrClosed)):
				reason = err // the pool is closed only if every member is
			}
		}
		// Only when all are full may one borrow: the one least far ahead.
		if soonest != nil && soonest.time.borrow > 0 {
			first, n, wait, err := soonest.reserve(want, soonest.count(), soonest.time.borrow)
			if err == nil {
				hint.Store(uint32(slices.Index(p.members, soonest)))
				return first, n, soonest, nil
			}
			if wait > 0 {
				shortest, reason = wait, err
			}
		}
		if soonest == nil || ctx == noWait {
			return 0, 0, nil, refusal(shortest, reason)
		}
		if err := soonest.wait(ctx, shortest); err != nil {
			return 0, 0, nil, err
		}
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
