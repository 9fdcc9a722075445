package counter

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/atomicgen/atomicgen/internal/inline"
)

// A block is a range being handed out. Blocks form a list that only the fetcher
// extends, and none is reused, so a caller holding an old one is harmless.
type block struct {
	_ [64]byte // taken has a cache line to itself
	// taken counts claims, and runs past size once the block is used up.
	taken atomic.Int64
	_     [56]byte

	before int64 // the ID before the first
	size   int64
	// trigger is the claim that starts the next fetch, or 0.
	trigger int64
	next    atomic.Pointer[block]
}

// An Allocator hands out a [Source]'s IDs with one atomic add each, no lock and
// no allocation. It fetches the next block when half of the current one is gone.
type Allocator struct {
	current atomic.Pointer[block]
	// outcome is that of the latest fetch.
	outcome atomic.Pointer[outcome]
	// fetchWanted wakes the fetcher.
	fetchWanted chan struct{}
	// front is held by the first of the callers that wait for a block. If they
	// did not queue, the same goroutine could win every block.
	front   chan struct{}
	stop    context.CancelFunc
	fetcher sync.WaitGroup
}

// An outcome is how a fetch ended. Callers that have run out wait for the next.
type outcome struct {
	err        error
	superseded chan struct{} // closed when the next fetch ends
}

// New reserves a first block, and returns an allocator that fetches later ones
// in the background until [Allocator.Close]. ctx bounds only the call itself.
func New(ctx context.Context, source Source, opts ...Option) (*Allocator, error) {
	f, err := newFetcher(source, opts)
	if err != nil {
		return nil, err
	}
	a := &Allocator{fetchWanted: make(chan struct{}, 1), front: make(chan struct{}, 1)}
	a.current.Store(f.tail)
	a.outcome.Store(&outcome{superseded: make(chan struct{})})
	if err := f.fetch(ctx); err != nil {
		return nil, err
	}
	ctx, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	a.fetcher.Go(func() { f.run(ctx, a) })
	return a, nil
}

// Next returns a new ID. If none is in hand it waits for the fetch under way,
// or fails at once with [ErrUnavailable] while fetches are failing.
func (a *Allocator) Next() (int64, error) {
	return inline.Call(a, func(a *Allocator) (int64, error) {
		b := a.current.Load()
		n := b.taken.Add(1)
		if n <= b.size && n != b.trigger {
			return b.before + n, nil
		}
		return a.nextSlow(context.Background(), b, n)
	})
}

// NextContext is like [Allocator.Next], but fails once ctx is done.
func (a *Allocator) NextContext(ctx context.Context) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	b := a.current.Load()
	return a.nextSlow(ctx, b, b.taken.Add(1))
}

// nextSlow returns the ID for claim n of a block, in every case.
func (a *Allocator) nextSlow(ctx context.Context, b *block, n int64) (int64, error) {
	b, last, err := a.completeClaim(ctx, b, n, 1)
	if err != nil {
		return 0, err
	}
	return b.before + last, nil
}

// Fill fills dst, at one atomic add for each block that it spans, and waits or
// fails as [Allocator.NextContext] does. It returns how many it filled, which
// is less than len(dst) only with an error. Those IDs are valid.
func (a *Allocator) Fill(ctx context.Context, dst []int64) (filled int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	for filled < len(dst) {
		b, want := a.current.Load(), int64(len(dst)-filled)
		b, last, err := a.completeClaim(ctx, b, b.taken.Add(want), want)
		if err != nil {
			return filled, err
		}
		for n := last - want; n < min(last, b.size); n++ {
			dst[filled] = b.before + n + 1
			filled++
		}
	}
	return filled, nil
}

// completeClaim follows up a claim of count IDs that ends at last. It returns
// the block and the end of a claim that holds at least one ID.
func (a *Allocator) completeClaim(ctx context.Context, b *block, last, count int64) (_ *block, _ int64, err error) {
	if last-count >= b.size {
		b, last, err = a.claimAfter(ctx, b, count)
		if err != nil {
			return nil, 0, err
		}
	}
	if last-count < b.trigger && b.trigger <= last {
		a.requestFetch()
	}
	return b, last, nil
}

// claimAfter claims from the blocks that follow b, which is used up. If there
// are none, it waits in line for one.
func (a *Allocator) claimAfter(ctx context.Context, b *block, count int64) (*block, int64, error) {
	atFront := false
	defer func() {
		if atFront {
			<-a.front
		}
	}()
	for {
		// In this order, a fetch that ends in between is seen either way.
		latest := a.outcome.Load()
		next := b.next.Load()
		switch {
		case next != nil:
			a.current.CompareAndSwap(b, next)
			b = a.current.Load()
			if last := b.taken.Add(count); last-count < b.size {
				return b, last, nil
			}
		case latest.err != nil:
			return nil, 0, latest.err
		case !atFront:
			select {
			case a.front <- struct{}{}:
				atFront = true
			case <-ctx.Done():
				return nil, 0, ctx.Err()
			}
		default:
			a.requestFetch()
			select {
			case <-latest.superseded:
			case <-ctx.Done():
				return nil, 0, ctx.Err()
			}
		}
	}
}

func (a *Allocator) requestFetch() {
	select {
	case a.fetchWanted <- struct{}{}:
	default:
	}
}

// dropBlocks uses up the IDs in hand, which a counter that has gone back may give
// to others too. Only the fetcher calls it, so no block is added meanwhile.
func (a *Allocator) dropBlocks() {
	for b := a.current.Load(); b != nil; b = b.next.Load() {
		b.taken.Add(b.size)
	}
}

// publish tells the waiting callers how a fetch ended.
func (a *Allocator) publish(err error) {
	previous := a.outcome.Swap(&outcome{err, make(chan struct{})})
	close(previous.superseded)
}

// Close stops fetching and drops the IDs in hand, which become a gap. Later
// calls fail with [ErrClosed]. It always returns nil.
func (a *Allocator) Close() error {
	a.stop()
	a.fetcher.Wait()
	a.current.Store(&block{})
	return nil
}
