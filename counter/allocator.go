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
	// turn is held by the first caller in line for a block. Without a line, the
	// same goroutine can win every block.
	turn    chan struct{}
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
	a := &Allocator{wanted: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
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
		return a.finish(context.Background(), b, n)
	})
}

// NextContext is like [Allocator.Next], but fails once ctx is done.
func (a *Allocator) NextContext(ctx context.Context) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	b := a.current.Load()
	return a.finish(ctx, b, b.taken.Add(1))
}

// finish completes claim n of a block.
func (a *Allocator) finish(ctx context.Context, b *block, n int64) (int64, error) {
	b, last, err := a.settle(ctx, b, n, 1)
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
		b, last, err := a.settle(ctx, b, b.taken.Add(want), want)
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

// settle takes a claim of want IDs that ends at last. If it missed the block
// altogether, it claims again in later ones, waiting in line if need be.
func (a *Allocator) settle(ctx context.Context, b *block, last, want int64) (_ *block, _ int64, err error) {
	first := false
	for last-want >= b.size && err == nil {
		// In this order, a fetch that ends in between is seen either way.
		latest := a.outcome.Load()
		switch next := b.next.Load(); {
		case next != nil:
			a.current.CompareAndSwap(b, next)
			b = a.current.Load()
			last = b.taken.Add(want)
		case latest.err != nil:
			err = latest.err
		case !first:
			select {
			case a.turn <- struct{}{}:
				first = true
			case <-ctx.Done():
				err = ctx.Err()
			}
		default:
			a.want()
			select {
			case <-latest.superseded:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	if first {
		<-a.turn
	}
	if err == nil && last-want < b.trigger && b.trigger <= last {
		a.want()
	}
	return b, last, err
}

func (a *Allocator) want() {
	select {
	case a.wanted <- struct{}{}:
	default:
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
