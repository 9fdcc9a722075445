package atomicgen

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

// This file is the slow path, for every call that the fast path does not serve: batches,
// full ticks, steps of the clock, errors and a generator's first ID. All end in reserve.
// After it come the modes of the fast path, the policy for steps, and the queue.

// A request asks for at least one and at most want consecutive IDs of one tick.
type request struct {
	want     int64
	waiting  int64 // how many callers are in the queue
	hasTurn  bool  // the caller is at its head
	noBorrow bool  // a Pool has other workers to try first
}

// A run is the answer: n IDs from first, or an error. If wait is not zero, the
// error is one that waiting so long should cure.
type run struct {
	first ID
	n     int64
	wait  time.Duration
}

// A position is where a generator has got to. It is loaded before the clock is
// read, so that a clock behind it means a step and never a lost race.
type position struct {
	word               int64
	tick, seq          int64 // the word's, or the floor's
	followed, issuedBy int64 // see slowState
}

// load fills p in place, since copying a struct just after a batch has been stored stalls the CPU.
func (p *position) load(g *Generator, word int64) {
	p.word = word
	p.tick, p.seq = g.split(max(word, g.floor))
	p.followed, p.issuedBy = g.followed.Load(), g.issuedBy.Load()
}

// These never reach a caller.
var (
	errLostRace = errors.New("another caller moved the word")
	errNearEdge = errors.New("the estimate is too near a tick's edge")
)

// nextSlow finishes a call that the fast path did not serve.
func (g *Generator) nextSlow(ctx context.Context, outcome ID) (ID, error) {
	if outcome == contended {
		backOff() // only once, so that no caller keeps yielding
	}
	if id := g.retryFastPath(); id >= 0 {
		return id, nil
	}
	r, err := g.queue.take(ctx, g, g.reserve, 1)
	return r.first, err
}

// retryFastPath is worth a try before reserve, since a lost CAS, a tick's edge and a
// change of anchor are all soon over.
func (g *Generator) retryFastPath() ID {
	start := g.firstSeq()
	for {
		if id, _ := g.fastPath(start); id != contended {
			return id
		}
	}
}

// reserve answers a request without waiting. An estimate of the time is good
// enough to issue IDs, but only the real clock may refuse them.
//
//nolint:errorlint // errLostRace is never wrapped
func (g *Generator) reserve(req request) (run, error) {
	if req.waiting > 0 {
		g.setMode(mode{}) // the fast path knows nothing of the IDs that are kept for the queue
	}
	for {
		var last position
		last.load(g, g.word.Load())
		if last.word == sealed {
			return run{}, ErrClosed
		}
		var now clock.Reading
		if g.clock == &system && system.Estimate(&now, g.coarse) {
			r, err := g.advance(&last, &now, req)
			if err == nil {
				return r, nil
			}
			if err == errLostRace {
				continue
			}
		}
		now = g.clock.Read()
		if r, err := g.advance(&last, &now, req); err != errLostRace {
			return r, err
		}
	}
}

// advance makes one attempt to move the word on from last.
func (g *Generator) advance(last *position, now *clock.Reading, req request) (run, error) {
	t, behind := g.idTime(last, now)
	if g.strict && behind > strictWait {
		return run{}, &ClockError{behind}
	}
	if g.strict && behind > 0 {
		return run{wait: behind}, ErrClockBackwards
	}
	nowTick := g.layout.tickAt(t)
	if t+now.ErrorBound >= g.layout.startOf(nowTick+1) {
		return run{}, errNearEdge
	}

	topSeq := g.topSeq(req)
	tick, seq := last.tick, last.seq+1
	switch {
	case nowTick > last.tick:
		tick, seq = nowTick, g.firstSeq()
	case last.tick < 0:
		return run{}, (*earlyError)(&g.layout)
	case seq > topSeq:
		tick, seq = last.tick+1, 0
		g.countFull(last)
		if due := g.usableFrom(tick, req); t < due {
			return run{wait: clock.Duration(due - t)}, ErrTickFull
		}
	}
	// As on the fast path, it is the tick being claimed that must be under the ceiling.
	if tick > g.ceiling.Load() {
		return run{}, g.ceilingError(tick)
	}

	n := min(req.want, max(topSeq-seq+1, 1))
	if !g.moveWord(last.word, tick, seq, n) {
		return run{}, errLostRace
	}
	// A generator with a lead gives up part of it once in each tick, and not on every
	// call. One with no lead always notes the clock's steps.
	if wordTick, _ := g.split(last.word); tick != wordTick || t == now.Wall {
		g.follow(last, now, t)
	}
	g.reopen(now, t, tick, req)
	return run{first: ID(g.compose(tick, seq)), n: n}, nil
}

// firstSeq returns the sequence number for the first ID of a tick.
func (g *Generator) firstSeq() int64 {
	if g.spread == 0 {
		return 0
	}
	return int64(g.random()) & g.spread
}

// usableFrom returns the time from which a request may have a tick. One above the
// ceiling is never borrowed but waited for, since the ceiling may have risen by then.
func (g *Generator) usableFrom(tick int64, req request) int64 {
	if req.noBorrow || tick > g.ceiling.Load() {
		return g.layout.startOf(tick)
	}
	return g.layout.startOf(tick - g.borrow)
}

func (g *Generator) ceilingError(tick int64) error {
	if tick > g.layout.maxTick() {
		return (*expiredError)(&g.layout)
	}
	return ErrCeiling
}

// moveWord claims the n IDs from (tick, seq), if the word is still as given. An add
// in place of the CAS could spill into the worker bits, if another caller came between.
func (g *Generator) moveWord(word, tick, seq, n int64) bool {
	last := g.compose(tick, seq+n-1)
	wordTick, wordSeq := g.split(word)
	if tick == wordTick {
		return g.word.CompareAndSwap(word, last)
	}
	// Stats must never read too high, so the skipped sequence numbers come off
	// the count before the CAS, and the old tick's IDs go on after it.
	g.issued.Add(-seq)
	if !g.word.CompareAndSwap(word, last) {
		g.issued.Add(seq)
		return false
	}
	g.issued.Add(wordSeq + 1)
	return true
}

// A mode says what the fast path may do by itself. There are four, and each but the first
// sets one field:
//
//	mode    field          the fast path may
//	shut    none           do nothing: every call misses
//	ticks   stepGen        start ticks and open windows, until the clock is stepped
//	coarse  coarseVersion  stay in the word's tick, until the anchor is replaced
//	window  windowEnd      stay in the word's tick, until that count
//
// A mode affects only the time in IDs and the order of waiters, so one that a paused
// caller stores late does no harm.
type mode struct {
	stepGen, coarseVersion uint32
	windowEnd              uint64
}

// endOfTime is later than any tick. It is the value of issuedBy while the fast path
// starts ticks, because the fast path does not update that field.
const endOfTime = math.MaxInt64

// reopen chooses the mode after a tick has been claimed at ID time t.
func (g *Generator) reopen(now *clock.Reading, t, tick int64, req request) {
	var next mode
	issuedBy := t
	onTime := t == now.Wall && t >= g.layout.startOf(tick) // it has no lead, and has not borrowed
	switch {
	case req.waiting > 0:
		// The fast path stays shut.
	case g.startsTicks() && onTime:
		next.stepGen, issuedBy = now.StepGen(), endOfTime
	case g.coarse && now.CoarseVersion != 0:
		next.coarseVersion = now.CoarseVersion
	case now.IsEstimate():
		// A long tick has several windows, so that it cannot hide a step.
		left := min(g.layout.startOf(tick+1)-t-now.ErrorBound-1, clock.MaxWindow.Microseconds())
		next.windowEnd, issuedBy = now.CountAfter(left), t+left
	}
	if g.issuedBy.Load() != issuedBy {
		g.issuedBy.Store(issuedBy)
	}
	g.setMode(next)
}

// setMode stores only what has changed, as each store is a locked instruction. stepGen
// goes first, or the fast path could reopen a window that had just been closed.
func (g *Generator) setMode(m mode) {
	if g.stepGen.Load() != m.stepGen {
		g.stepGen.Store(m.stepGen)
	}
	if g.windowEnd.Load() != m.windowEnd {
		g.windowEnd.Store(m.windowEnd)
	}
	if g.coarseVersion.Load() != m.coarseVersion {
		g.coarseVersion.Store(m.coarseVersion)
	}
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

// What follows is the whole policy for a wall clock that falls behind the IDs already
// issued. It belongs to a generator and not to the clock, because one generator can be
// behind its floor, or strict, while another is not.
//
// The clock says how far it has been stepped in all, and a generator notes how much of
// that its IDs' time has followed. The difference is the generator's lead. It gives up a
// little of its lead with each tick, until none is left. A floor ahead of the clock
// starts a generator with a lead too.
//
// The comments below carry one example. An ID is issued at 12:00:10, and the clock then
// steps back 3 s. One second later, when the clock says 12:00:08, there is another call.

// strictWait is the largest backward step that a strict generator waits out.
const strictWait = 5 * time.Millisecond

// idTime returns the time for an ID, and by how much a step has put the wall clock
// behind the IDs issued. A strict generator never runs ahead of the clock, and its
// caller waits or fails instead.
func (g *Generator) idTime(last *position, now *clock.Reading) (t int64, behind time.Duration) {
	if last.tick < 0 {
		return now.Wall, 0 // there is no ID to stay above
	}
	unstepped := g.unsteppedTime(last, now)
	if unstepped <= now.Wall {
		return now.Wall, 0 // there is no lead
	}
	behind = g.timeBehind(last, now, unstepped)
	if g.strict {
		return now.Wall, behind
	}
	return max(now.Wall, g.slowedTime(last, unstepped)), behind
}

// unsteppedTime returns the wall clock plus the generator's lead. In the example the
// clock has been stepped by -3 s and the generator has followed 0, so this is 12:00:11.
func (g *Generator) unsteppedTime(last *position, now *clock.Reading) int64 {
	unstepped := now.Wall + last.followed - now.Stepped

	// A faulty counter can put the word ahead by up to an anchor's validity. If the
	// real clock is further behind than that, it has stepped, even if this reading
	// does not say so. The next tick is then due at once, even at slowedTime's pace.
	if earliest := g.earliestIssue(last); !now.IsEstimate() && earliest-unstepped > clock.Validity.Microseconds() {
		return earliest + 2*g.layout.tick
	}
	return unstepped
}

// earliestIssue returns the earliest time at which the last ID can have been issued:
// the start of its tick, less any borrowing.
func (g *Generator) earliestIssue(last *position) int64 {
	return g.layout.startOf(max(last.tick-g.borrow, 0))
}

// timeBehind returns how far the wall clock is behind the last ID's issue. In the example
// that was at 12:00:10, so the clock is 2 s behind.
func (g *Generator) timeBehind(last *position, now *clock.Reading, unstepped int64) time.Duration {
	issued := min(last.issuedBy, g.layout.startOf(last.tick+1))
	issued = max(issued, g.earliestIssue(last)) // a paused caller may have stored an old issuedBy
	issued = min(issued, unstepped)             // which is the present, by the generator's time
	if behind := clock.Duration(issued - now.Wall); behind >= clock.MinStep {
		return behind
	}
	return 0
}

// slowedTime returns the time for an ID while the generator has a lead. It is a ninth of
// a tick behind the unstepped time, and follow notes that once in each tick. So under
// steady calls the lead shrinks by that much each tick, and time runs at 90% speed.
//
// The time also moves only a tick at a time, so idle time counts in full towards catching
// up. In the example the ID gets the tick after 12:00:10, and the lead falls from 3 s to 2 s.
func (g *Generator) slowedTime(last *position, unstepped int64) int64 {
	endOfNextTick := g.layout.startOf(last.tick+2) - 1
	return min(unstepped-(g.layout.tick/9+1), endOfNextTick)
}

// follow notes that the generator's time was t at a reading. If the note has
// changed since last was loaded, another caller has made it, and it stands.
func (g *Generator) follow(last *position, now *clock.Reading, t int64) {
	if followed := now.Stepped + t - now.Wall; followed != last.followed {
		g.followed.CompareAndSwap(last.followed, followed)
	}
}

// A queue serves the callers of a full tick in the order that they came. Only
// its head watches the clock. The rest are parked, and cost nothing.
type queue struct {
	waiting atomic.Int64
	// head has room for one. The runtime wakes blocked senders oldest first.
	// It is nil if made in a synctest bubble, whose channels may not leave it.
	head chan struct{}
}

func (q *queue) init() {
	if !clock.InBubble() {
		q.head = make(chan struct{}, 1)
	}
}

// topSeq returns the last sequence number of a tick that a request may have. Some
// are kept for the queue: without any, a running caller would empty each tick
// before a waiter woke. With one for every waiter, busy callers would pay a
// goroutine switch for each ID. So it is one for each, up to a sixteenth of the tick.
func (g *Generator) topSeq(req request) int64 {
	if req.hasTurn {
		return g.seqMax
	}
	return g.seqMax - min(req.waiting, g.seqMax>>4+1)
}

// A reserver is [Generator.reserve], or a Pool's for one caller.
type reserver func(request) (run, error)

// noWait is the context of TryNext, which never joins the queue.
var noWait context.Context = noWaitContext{context.Background()}

type noWaitContext struct{ context.Context }

// take gets up to want IDs from reserve, and waits for them if it must. The
// waiting is on g's clock, and counts in g's Stats.
func (q *queue) take(ctx context.Context, g *Generator, reserve reserver, want int64) (run, error) {
	r, err := reserve(request{want: want, waiting: q.waiting.Load()})
	switch {
	case r.wait == 0:
		return r, err
	case ctx != noWait:
		return q.serve(ctx, g, reserve, want)
	case err == ErrClockBackwards: //nolint:errorlint // reserve returns the bare sentinel, so that waiting does not allocate
		return r, &ClockError{r.wait}
	}
	return r, err
}

// minRun is the fewest IDs for which one call of reserve beats the fast path for each.
const minRun = 4

// fill takes runs until dst is full.
func (q *queue) fill(g *Generator, reserve reserver, dst []ID) (int, error) {
	filled := 0
	for ; filled < len(dst) && len(dst) < minRun; filled++ {
		id, _ := g.fastPath(0)
		if id < 0 {
			break
		}
		dst[filled] = id
	}
	for filled < len(dst) {
		r, err := q.take(context.Background(), g, reserve, int64(len(dst)-filled))
		if err != nil {
			return filled, err
		}
		fill(dst[filled:][:r.n], r.first, 1<<g.seqShift)
		filled += int(r.n)
	}
	return filled, nil
}

// serve waits for the caller's turn, and then repeats its request until the answer
// no longer asks for a wait.
func (q *queue) serve(ctx context.Context, g *Generator, reserve reserver, want int64) (run, error) {
	q.waiting.Add(1)
	defer q.waiting.Add(-1)

	// A bubble's time stops while one of its goroutines is blocked on a channel
	// from outside, so callers in a bubble all watch the clock.
	inTurn := q.head != nil && !clock.InBubble()
	if inTurn {
		select {
		case q.head <- struct{}{}:
			defer func() { <-q.head }()
		case <-ctx.Done():
			return run{}, ctx.Err()
		}
	}

	since := g.clock.Monotonic()
	for ctx.Err() == nil {
		r, err := reserve(request{want: want, waiting: q.waiting.Load(), hasTurn: true})

		// The head counts for those behind it, so that Stats shows a stall as it happens.
		now, waiters := g.clock.Monotonic(), int64(1)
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
	case g.clock != &system:
		time.Sleep(d)
	case !clock.InBubble():
		preciseSleep(d)
	default:
		// Sleeping passes only a bubble's time, and hangs if the caller holds a
		// mutex that another wants. So it is done only to let a context end.
		for end := g.clock.Monotonic() + d; g.clock.Monotonic() < end; {
			runtime.Gosched()
		}
		if ctx.Done() != nil {
			time.Sleep(d)
		}
	}
}
