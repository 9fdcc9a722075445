package atomicgen

import (
	"context"
	"math/rand/v2"
	"time"
)

func (g *Generator) compose(tick, seq int64) int64 {
	return tick<<(g.timeShift&63) | g.workerField | seq<<(g.seqShift&63)
}

func (g *Generator) split(word int64) (tick, seq int64) {
	return word >> (g.timeShift & 63), word >> (g.seqShift & 63) & g.seqMax
}

func (g *Generator) count() uint64 {
	switch {
	case g.native:
		return readCounter()
	case g.time.counter != nil:
		return g.time.counter()
	}
	return 0
}

// take claims from 1 to want consecutive IDs of one tick, sleeping if it must
// and ctx allows. count is a counter value read during the caller's call.
func (g *Generator) take(ctx context.Context, want int64, count uint64) (first ID, n int64, err error) {
	for {
		first, n, wait, err := g.reserve(want, count, g.time.borrow)
		if wait == 0 || ctx == noWait {
			return first, n, refusal(wait, err)
		}
		if err := g.wait(ctx, wait); err != nil {
			return 0, 0, err
		}
		count = g.count()
	}
}

// refusal builds the error of a strict generator's wait only when it is to be
// returned, so that waiting does not allocate.
func refusal(wait time.Duration, err error) error {
	if err == ErrClockBackwards { //nolint:errorlint // reserve returns the bare sentinel
		return &ClockError{wait}
	}
	return err
}

func (g *Generator) wait(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	start := g.time.monotonic()
	g.time.nap(d)
	g.counts.waited.Add(max(g.time.monotonic()-start, 0))
	return nil
}

// turn is reserve's commonest cases, cut to the bone: the first ID of a tick,
// and the second of a quiet one. At low traffic that is every call. It declines
// anything else.
func (g *Generator) turn(count uint64) ID {
	now, left := g.time.estimate(count)
	word := g.word.Load()
	lastTick, lastSeq := g.split(word)
	// A word in use is above the floor already.
	if left == 0 || !g.plain || word < 0 || now < lastTick || g.forbids(now) {
		return missed
	}
	if now == lastTick {
		// A counter that has not moved since count may have stopped.
		if !g.hasRoom(word) || g.count() == count {
			return missed
		}
		g.reopen(count, left)
		return g.increment()
	}
	next := g.compose(now, 0)
	if !g.word.CompareAndSwap(word, next) {
		return contended
	}
	g.banked.Add(lastSeq + 1)
	if lastSeq != 0 { // otherwise a second call in this tick is unlikely
		g.reopen(count, left)
	}
	return ID(next)
}

// forbids is the ceiling check, which every move to another tick must pass.
// It is made against the tick being claimed, not against the clock, so a
// goroutine paused here for an hour still cannot pass the ceiling.
func (g *Generator) forbids(tick int64) bool { return tick > g.ceiling.Load() }

// reserve is the general claim, up to borrow ticks ahead. If wait is not zero,
// the error is one that waiting that long should cure.
func (g *Generator) reserve(want int64, count uint64, borrow int64) (first ID, n int64, wait time.Duration, err error) {
	for exact := false; ; {
		word := g.word.Load()
		if word == sealed {
			return 0, 0, 0, ErrClosed
		}
		lastTick, lastSeq := g.split(max(word, g.floor))

		now, left := g.time.estimate(count)
		estimated := left > 0
		if !estimated && !exact {
			now, estimated = g.time.extrapolate()
		} else if !exact && want == 1 && now <= lastTick {
			// A second call in a quiet tick is also how a stopped counter looks.
			tick, ok := g.time.extrapolate()
			estimated = ok && tick <= now
		}
		if exact = exact || !estimated; exact {
			left = 0
			if now, wait, err = g.check(word, lastTick, lastSeq, borrow); err != nil {
				return 0, 0, wait, err
			}
		}

		tick, seq := lastTick, lastSeq+1
		switch {
		case now > lastTick:
			if tick, seq = now, 0; g.spread != 0 {
				seq = int64(rand.Uint64()) & g.spread
				if g.random != nil {
					seq = int64(g.random()) & g.spread
				}
			}
		case seq > g.seqMax:
			tick, seq = lastTick+1, 0 // borrowed, if check allows it
		}
		n = min(want, g.seqMax-seq+1)

		// Nothing unusual is decided on an estimate.
		over := g.forbids(tick)
		borrowed := tick > max(now, lastTick)
		checkpoint := tick == lastTick && lastSeq>>checkBits != (seq+n-1)>>checkBits
		if !exact && (over || borrowed || checkpoint) {
			exact = true
			continue
		}
		if over {
			return 0, 0, 0, g.ceilingError(tick)
		}

		if g.advance(word, tick, seq, n) {
			if want == 1 && tick != lastTick {
				left = 0 // only a second call, checked above, opens the window
			}
			g.reopen(count, left)
			return ID(g.compose(tick, seq)), n, 0, nil
		}
		count, exact = g.count(), false
	}
}

// check reads the real clock and returns the tick. It fails if the word, as
// loaded just before, can neither go on in its tick nor move to another.
func (g *Generator) check(word, lastTick, lastSeq, borrow int64) (now int64, wait time.Duration, err error) {
	a := g.time.resync(lastTick)
	now = a.id.tick
	switch step := g.time.behind(&a); {
	case step > strictWait:
		return 0, 0, &ClockError{step}
	case step > 0:
		return 0, step, ErrClockBackwards
	case now < 0:
		return 0, 0, g.time.layout.timeError(g.time.layout.timeOf(now))
	case now > lastTick || lastSeq < g.seqMax:
		return now, 0, nil
	}
	if word != unused && raise(&g.counts.lastFull, lastTick) {
		g.counts.fullTicks.Add(1)
	}
	next := lastTick + 1
	if !g.forbids(next) {
		next -= borrow
	}
	if now >= next {
		return now, 0, nil
	}
	return 0, g.time.until(&a, next), ErrTickFull
}

func (g *Generator) ceilingError(tick int64) error {
	if l := g.time.layout; tick > l.maxTick() {
		return l.timeError(l.timeOf(tick))
	}
	return ErrCeiling
}

// advance claims n IDs from (tick, seq) in one CAS, and keeps the count of IDs
// issued when that leaves a tick.
func (g *Generator) advance(word, tick, seq, n int64) bool {
	next := g.compose(tick, seq+n-1)
	lastTick, lastSeq := g.split(word)
	if tick == lastTick {
		return g.word.CompareAndSwap(word, next)
	}
	// Debit before the CAS and credit after, so Stats never reads too high.
	if seq != 0 {
		g.banked.Add(-seq)
	}
	won := g.word.CompareAndSwap(word, next)
	if !won {
		g.banked.Add(seq)
	} else if word != unused {
		g.banked.Add(lastSeq + 1)
	}
	return won
}

// reopen lets the fast path use the word's tick, which the caller has just
// found current. A caller paused before this opens a window that is already
// past, which costs the next caller a slow call and nothing more.
func (g *Generator) reopen(count uint64, left int64) {
	if g.coarse != nil {
		g.coarse.refreshed()
		return
	}
	w := g.time.window(count, left)
	if w.reach == 0 {
		// The counter was not used, and may be why: distrust the old window too.
		if g.reach.Load() != 0 {
			g.reach.Store(0)
		}
		return
	}
	g.until.Store(w.until)
	if g.reach.Load() != w.reach {
		g.reach.Store(w.reach)
	}
}
