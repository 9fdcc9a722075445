package atomicgen

import (
	"sync/atomic"
	"time"
)

// Stats are a generator's totals since it was built. All but Lead only rise.
type Stats struct {
	// Issued counts IDs. It may trail calls that are in flight.
	Issued uint64
	// FullTicks counts the ticks that a caller found full.
	FullTicks uint64
	// Waited is the time that callers have slept, summed over callers.
	Waited time.Duration
	// StepsBack and StepsForward count the wall-clock steps seen. A resume
	// from suspend is a forward step.
	StepsBack, StepsForward uint64
	// Lead is how far the generator's time is ahead of the wall clock, after a
	// backward step or while borrowing.
	Lead time.Duration
}

// counts are written only off the fast path. The IDs of the current tick are
// not counted at all: the word's sequence number is their count.
type counts struct {
	reported  atomic.Int64 // the highest Issued returned
	lastFull  atomic.Int64 // the last tick counted in fullTicks
	fullTicks atomic.Uint64
	waited    atomic.Int64
}

// Stats returns the generator's totals. It reads the clock, and works after
// [Generator.Close].
func (g *Generator) Stats() Stats {
	lastTick, _ := g.split(max(g.lastWord(), g.floor))
	now := g.time.resync(lastTick)
	lead := now.lead
	if lastTick >= 0 {
		lead = max(lead, g.time.sub(instant{lastTick, 0}, now.wall))
	}
	return Stats{
		Issued:       g.issued(),
		FullTicks:    g.counts.fullTicks.Load(),
		Waited:       time.Duration(g.counts.waited.Load()),
		StepsBack:    g.time.stepsBack.Load(),
		StepsForward: g.time.stepsForward.Load(),
		Lead:         time.Duration(lead),
	}
}

func (g *Generator) issued() uint64 {
	for {
		before, _ := g.split(g.lastWord())
		banked := g.banked.Load()
		word := g.lastWord()
		if word == unused {
			return 0
		}
		if tick, seq := g.split(word); tick == before {
			raise(&g.counts.reported, banked+seq+1)
			return uint64(g.counts.reported.Load())
		}
	}
}
