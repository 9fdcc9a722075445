package atomicgen

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// A queue serves the callers of a full tick in the order that they came. Only
// its head watches the clock. The rest are parked, and cost nothing.
type queue struct {
	waiting atomic.Int64
	// head has room for one. The runtime wakes blocked senders oldest first.
	// It is nil if made in a synctest bubble, whose channels may not leave it.
	head chan struct{}
}

func (q *queue) init() {
	if !sysclock.InBubble() {
		q.head = make(chan struct{}, 1)
	}
}

// keptFor returns how many IDs of each tick only the queue may take. Without
// any, a running caller would empty each tick before a waiter woke. With one
// for every waiter, busy callers would pay a goroutine switch for each ID.
func (g *Generator) keptFor(waiting int64) int64 { return min(waiting, g.seqMax>>4+1) }

// keepForQueue stops the fast path short of those IDs.
func (g *Generator) keepForQueue(waiting int64) {
	if limit := (g.seqMax - g.keptFor(waiting)) * g.step; g.seqLimit.Load() != limit {
		g.seqLimit.Store(limit)
	}
}

// serve waits for the caller's turn, and then repeats try until that no longer
// asks for a wait. The waiting is on g's clock, and counts in g's Stats.
func (q *queue) serve(ctx context.Context, g *Generator, try func(waiting int64) (run, error)) (run, error) {
	q.waiting.Add(1)
	defer q.waiting.Add(-1)

	// A bubble's time stops while one of its goroutines is blocked on a channel
	// from outside, so callers in a bubble all watch the clock.
	inTurn := q.head != nil && !sysclock.InBubble()
	if inTurn {
		select {
		case q.head <- struct{}{}:
			defer func() { <-q.head }()
		case <-ctx.Done():
			return run{}, ctx.Err()
		}
	}

	since := g.clock.source.Monotonic()
	for ctx.Err() == nil {
		r, err := try(q.waiting.Load())

		// The head counts for those behind it, so that Stats shows a stall as it happens.
		now, waiters := g.clock.source.Monotonic(), int64(1)
		if inTurn {
			waiters = q.waiting.Load()
		}
		g.counts.waited.Add(waiters * int64(max(now-since, 0)))
		since = now

		if r.wait == 0 {
			return r, err
		}
		// Short naps notice Close, the context and steps of the clock with no
		// timer or channel to allocate.
		g.nap(ctx, min(r.wait, time.Millisecond))
	}
	return run{}, ctx.Err()
}

func (g *Generator) nap(ctx context.Context, d time.Duration) {
	switch {
	case g.clock != &system.real:
		time.Sleep(d)
	case !sysclock.InBubble():
		preciseSleep(d)
	default:
		// Sleeping passes only a bubble's time, and hangs if the caller holds a
		// mutex that another wants. So it is done only to let a context end.
		for end := g.clock.source.Monotonic() + d; g.clock.source.Monotonic() < end; {
			runtime.Gosched()
		}
		if ctx.Done() != nil {
			time.Sleep(d)
		}
	}
}

// refusal is the error for a caller that will not wait. A strict generator's is
// built only here, so that waiting does not allocate.
func refusal(r run, err error) error {
	if err == ErrClockBackwards { //nolint:errorlint // reserve returns the bare sentinel
		return &ClockError{r.wait}
	}
	return err
}
