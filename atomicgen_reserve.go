package atomicgen

import (
	"errors"
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// This file is the general claim, for every call that the quick ways decline:
// batches, full ticks, steps of the clock, errors and a generator's first ID.

// A request asks for from 1 to want consecutive IDs of one tick.
type request struct {
	want    int64
	borrow  int64 // how many ticks ahead of the clock they may be
	waiting int64 // how many callers are in the queue
	hasTurn bool  // the caller is at its head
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
	word          int64
	tick, seq     int64 // the word's, or the floor's
	skew, reached int64
}

// These never reach a caller.
var (
	errLostRace = errors.New("another caller moved the word")
	errNearEdge = errors.New("the estimate is too near a tick's edge")
)

func (g *Generator) positionOf(word int64) position {
	tick, seq := g.split(max(word, g.floor))
	return position{word, tick, seq, g.skew.Load(), g.reached.Load()}
}

// reserve answers a request without waiting. An estimate of the time is good
// enough to issue IDs, but only the real clock may refuse them.
//
//nolint:errorlint // errLostRace is never wrapped
func (g *Generator) reserve(req request) (run, error) {
	g.keepForQueue(req.waiting)
	for {
		last := g.positionOf(g.word.Load())
		if last.word == sealed {
			return run{}, ErrClosed
		}
		var now reading
		if g.estimate(&now) {
			r, err := g.advance(&last, &now, req)
			if err == nil {
				return r, nil
			}
			if err == errLostRace {
				continue
			}
		}
		now = g.clock.read()
		if r, err := g.advance(&last, &now, req); err != errLostRace {
			return r, err
		}
	}
}

func (g *Generator) estimate(now *reading) bool {
	if g.clock != &system.real {
		return false
	}
	if g.coarse {
		system.want(&system.coarse)
	}
	return system.estimate(now)
}

// advance makes one attempt to move the word on from last.
func (g *Generator) advance(last *position, now *reading, req request) (run, error) {
	t, behind := g.idTime(last, now)
	if g.strict && behind > strictWait {
		return run{}, &ClockError{behind}
	}
	if g.strict && behind > 0 {
		return run{wait: behind}, ErrClockBackwards
	}
	nowTick := g.layout.tickAt(t)
	if t+now.doubt >= g.layout.startOf(nowTick+1) {
		return run{}, errNearEdge
	}

	topSeq := g.seqMax
	if !req.hasTurn {
		topSeq -= g.keptFor(req.waiting)
	}
	tick, seq := last.tick, last.seq+1
	switch {
	case nowTick > last.tick:
		tick, seq = nowTick, g.firstSeq()
	case last.tick < 0:
		return run{}, (*earlyError)(&g.layout)
	case seq > topSeq:
		tick, seq = last.tick+1, 0
		g.countFull(last)
		if due := g.layout.startOf(g.borrowableFrom(tick, req.borrow)); t < due {
			return run{wait: sysclock.FromMicros(due - t)}, ErrTickFull
		}
	}
	n := min(req.want, max(topSeq-seq+1, 1))

	m := g.markAt(now, t, tick)
	var first ID
	if wordTick, _ := g.split(last.word); tick == wordTick {
		// idTime takes a ninth of a tick off a skew that is ahead of the clock's.
		// Storing the result on every call would take it off again and again.
		if t > now.wall {
			m.skew = last.skew
		}
		first = g.continueTick(last.word, n, m)
	} else {
		first = g.startTick(last.word, tick, seq, n, m)
	}
	switch first {
	case missed:
		return run{}, g.ceilingError(tick)
	case contended:
		return run{}, errLostRace
	}
	if g.coarse {
		// The version is from before the time was read. If the caller was paused
		// since, it is out of date, so an old tick cannot pass for fresh.
		g.freshAt.Store(now.coarseVersion)
	}
	return run{first: first, n: n}, nil
}

// markAt returns the mark for IDs of a tick, claimed at ID time t.
func (g *Generator) markAt(now *reading, t, tick int64) mark {
	m := mark{skew: now.skewOf(t), reached: t}
	// A real reading has no count to start a window from. A coarse generator needs
	// none, and with one it would read the counter instead of renewing freshAt.
	if now.count == 0 || g.coarse && now.coarseVersion == system.anchor.version.Load() {
		return m
	}
	// The estimate was rounded down, so it may be up to 1 more behind.
	left := min(g.layout.startOf(tick+1)-t-now.doubt-1, anchorEvery.Microseconds())
	m.until, m.reached = system.anchor.windowEnd(now.count, left*1e3), t+left
	return m
}

// continueTick claims n more IDs of the word's tick, which has room for them.
func (g *Generator) continueTick(word, n int64, m mark) ID {
	if !g.word.CompareAndSwap(word, word+n*g.step) {
		return contended
	}
	g.leaveMark(m)
	return ID(word + g.step)
}

// borrowableFrom returns the tick from which a later one may be used. A tick
// above the ceiling is waited for, since the ceiling may have risen by then.
func (g *Generator) borrowableFrom(tick, borrow int64) int64 {
	if tick > g.ceiling.Load() {
		return tick
	}
	return tick - borrow
}

func (g *Generator) ceilingError(tick int64) error {
	if tick > g.layout.maxTick() {
		return (*expiredError)(&g.layout)
	}
	return ErrCeiling
}
