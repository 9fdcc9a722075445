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
// asks for a wait. The time is charged to g, whose clock it passes on.
func (q *queue) serve(ctx context.Context, g *Generator, try func() (run, error)) (run, error) {
	start := g.clock.source.Monotonic()
	q.waiting.Add(1)
	defer func() {
		q.waiting.Add(-1)
		g.counts.waited.Add(int64(max(g.clock.source.Monotonic()-start, 0)))
	}()

	// A bubble's time stops while one of its goroutines is blocked on a channel
	// from outside, so callers in a bubble all watch the clock.
	inBubble := sysclock.InBubble()
	if q.head != nil && !inBubble {
		select {
		case q.head <- struct{}{}:
			defer func() { <-q.head }()
		case <-ctx.Done():
			return run{}, ctx.Err()
		}
	}

	for ctx.Err() == nil {
		r, err := try()
		if r.wait == 0 {
			return r, err
		}
		// Short naps notice Close, the context and steps of the clock with no
		// timer or channel to allocate.
		nap := min(r.wait, time.Millisecond)
		switch {
		case g.clock != &system.real:
			time.Sleep(nap)
		case inBubble:
			runtime.Gosched() // sleeping would pass only the bubble's time
		default:
			preciseSleep(nap)
		}
	}
	return run{}, ctx.Err()
}

// refusal is the error for a caller that will not wait. A strict generator's is
// built only here, so that waiting does not allocate.
func refusal(r run, err error) error {
	if err == ErrClockBackwards { //nolint:errorlint // reserve returns the bare sentinel
		return &ClockError{r.wait}
	}
	return err
}
