package counter

import (
	"context"
	"sync"
	"sync/atomic"
)

// A block is a range being handed out. Blocks form a list that only the fetcher
// extends, and none is reused, so a caller holding an old one is harmless.
type block struct {
	_ [64]byte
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
	wanted  chan struct{}
	stop    context.CancelFunc
	fetcher sync.WaitGroup
}

// An outcome is what callers that have run out wait on.
type outcome struct {
	err        error
	superseded chan struct{}
}

// New reserves a first block, and returns an allocator that fetches later ones
// in the background until [Allocator.Close]. ctx bounds only the call itself.
func New(ctx context.Context, source Source, opts ...Option) (*Allocator, error) {
	f, err := newFetcher(source, opts)
	if err != nil {
		return nil, err
	}
	a := &Allocator{wanted: make(chan struct{}, 1)}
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
	b := a.current.Load()
	n := b.taken.Add(1)
	if n <= b.size && n != b.trigger {
		return b.before + n, nil
	}
	return a.finish(context.Background(), b, n)
}

// NextContext is like [Allocator.Next], but fails once ctx is done.
func (a *Allocator) NextContext(ctx context.Context) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	b := a.current.Load()
	return a.finish(ctx, b, b.taken.Add(1))
}

// finish completes claim n of a block, moving to later blocks if it missed.
func (a *Allocator) finish(ctx context.Context, b *block, n int64) (int64, error) {
	for n > b.size {
		if err := a.advance(ctx, b); err != nil {
			return 0, err
		}
		b = a.current.Load()
		n = b.taken.Add(1)
	}
	if n == b.trigger {
		a.want()
	}
	return b.before + n, nil
}

// Fill fills dst, at one atomic add for each block that it spans, and waits or
// fails as [Allocator.NextContext] does. It returns how many it filled, which
// is less than len(dst) only with an error. Those IDs are valid.
func (a *Allocator) Fill(ctx context.Context, dst []int64) (filled int, err error) {
	for err = ctx.Err(); err == nil && filled < len(dst); {
		b, want := a.current.Load(), int64(len(dst)-filled)
		last := b.taken.Add(want)
		if last-want < b.trigger && b.trigger <= last {
			a.want()
		}
		for n := last - want; n < min(last, b.size); n++ {
			dst[filled] = b.before + n + 1
			filled++
		}
		if filled < len(dst) {
			err = a.advance(ctx, b)
		}
	}
	return filled, err
}

func (a *Allocator) want() {
	select {
	case a.wanted <- struct{}{}:
	default:
	}
}

// advance moves current past a block that is used up, waiting for one if need be.
func (a *Allocator) advance(ctx context.Context, b *block) error {
	for {
		// In this order, a fetch that ends in between is seen either way.
		latest := a.outcome.Load()
		if next := b.next.Load(); next != nil {
			a.current.CompareAndSwap(b, next)
			return nil
		}
		if latest.err != nil {
			return latest.err
		}
		a.want()
		select {
		case <-latest.superseded:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *Allocator) publish(err error) {
	close(a.outcome.Swap(&outcome{err, make(chan struct{})}).superseded)
}

// Close stops fetching and drops the IDs in hand, which become a gap. Later
// calls fail with [ErrClosed]. It always returns nil.
func (a *Allocator) Close() error {
	a.stop()
	a.fetcher.Wait()
	a.current.Store(&block{})
	return nil
}
