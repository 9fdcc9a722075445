package atomicgen

import (
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// This file is the whole policy for a wall clock that falls behind the IDs
// already issued. It belongs to a generator and not to the clock, because one
// generator can be behind its floor, or strict, while another is not.
//
// The skew of a time is that time less the monotonic clock's. Only a step changes
// the wall clock's skew. A generator notes the skew of its IDs' time, so if that
// was 100 s and the wall clock's is now 97 s, the clock has stepped back 3 s, and
// without the step it would show 3 s more.

// strictWait is the largest backward step that a strict generator waits out.
const strictWait = 5 * time.Millisecond

// skewOf returns the skew of an ID time t, at the moment of a reading.
func (r *reading) skewOf(t int64) int64 { return r.skew + t - r.wall }

// idTime returns the time for an ID, in microseconds, and by how much a step has
// put the wall clock behind the IDs issued.
func (g *Generator) idTime(last *position, now *reading) (t int64, behind time.Duration) {
	if last.tick < 0 {
		return now.wall, 0
	}
	unstepped := now.wall + last.skew - now.highestSkew

	// A faulty counter can put the word ahead by up to an anchor's span. If the
	// real clock is further behind than that, it has stepped, whatever the skew
	// says: a paused caller may have noted an old one.
	earliest := max(last.tick-g.borrow, 0)
	if now.count == 0 && g.layout.startOf(earliest)-unstepped > anchorSpan.Microseconds() {
		unstepped = g.layout.startOf(earliest + 2)
	}
	if unstepped <= now.wall {
		return now.wall, 0
	}

	reached := min(unstepped, max(last.reached, g.layout.startOf(earliest)))
	behind = sysclock.FromMicros(reached - now.wall)
	if behind < sysclock.MinStep(g.clock.source, 0) {
		behind = 0
	}
	if g.strict {
		return now.wall, behind
	}

	// Each tick lasts a ninth longer, so time runs at 90% speed. It also moves
	// only a tick at a time, so idle time counts in full towards catching up.
	slow := min(unstepped-(g.layout.tick/9+1), g.layout.startOf(last.tick+2)-1)
	return max(now.wall, slow), behind
}
