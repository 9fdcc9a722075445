package atomicgen

import (
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// This file is the whole policy for a wall clock that falls behind the IDs
// already issued. It belongs to a generator and not to the clock, because one
// generator can be behind its floor, or strict, while another is not.
//
// With each new tick a generator notes its skew: the ID time less the monotonic
// time. If the wall clock's skew is later found to be lower, it has stepped back,
// and the generator knows what the time would have been without the step.

// strictWait is the largest backward step that a strict generator waits out.
const strictWait = 5 * time.Millisecond

// skewOf returns the skew of an ID time t, at the moment of a reading.
func (r *reading) skewOf(t int64) int64 { return r.skew + t - r.wall }

// idTime returns the time for an ID, in microseconds. A strict generator always
// gets the wall clock's, and by how much that is behind its IDs.
func (g *Generator) idTime(last *position, now *reading) (t int64, behind time.Duration) {
	lead := last.skew - (now.skew + now.blur)
	if lead <= 0 || last.tick < 0 {
		return now.wall, 0
	}
	unstepped := now.wall + lead

	if g.strict {
		behind = sysclock.FromMicros(min(unstepped, g.layout.startOf(last.tick)) - now.wall)
		if behind < sysclock.MinStep(0) {
			behind = 0
		}
		return now.wall, behind
	}

	// Each tick lasts a ninth longer, so time runs at 90% speed. It also moves
	// only a tick at a time, so idle time counts in full towards catching up.
	slow := min(unstepped-(g.layout.tick/9+1), g.layout.startOf(last.tick+2)-1)
	return max(now.wall, slow), 0
}
