package atomicgen

// This file moves the word to a new tick. At the rates that services have,
// nearly every call does that, and from cold caches, where each 64 bytes of code
// cost tens of nanoseconds. So the usual case is kept short and straight.

func (g *Generator) compose(tick, seq int64) int64 {
	return tick<<(g.timeShift&63) | g.workerField | seq<<(g.seqShift&63)
}

func (g *Generator) split(word int64) (tick, seq int64) {
	return word >> (g.timeShift & 63), word & g.seqMask >> (g.seqShift & 63)
}

// A mark is what a caller that has moved the word leaves for later ones. It
// affects only the time in IDs. One that is stored late, by a paused caller, is
// out of date and so costs a slow call.
type mark struct {
	// until ends the window: the counts, up to an anchor's span before it, at
	// which claim may go on using the word's tick.
	until uint64
	// skew is the ID time's, and reached is the ID time at the window's end, in
	// microseconds. See clock_steps.go.
	skew, reached int64
}

func (g *Generator) leaveMark(m mark) {
	g.skew.Store(m.skew)
	g.reached.Store(m.reached)
	g.until.Store(m.until)
}

// nextTick takes the ID with sequence number seq in the tick at a count, if the
// anchor is sure of that tick and it is later than the word's. It leaves all
// else to reserve.
func (g *Generator) nextTick(count uint64, seq int64) ID {
	a := &system.anchor
	word, skew := g.word.Load(), a.skew.Load()
	wall := a.at(count)
	since, length := uint64(wall-g.epochNanos), uint64(g.tickNanos)
	tick, left := int64(since/length), int64(length-since%length)-a.doubt.Load()
	lastTick, _ := g.split(word)
	if g.quickTicks && word >= 0 && wall > g.epochNanos && left > 0 && tick > lastTick {
		system.exact.keep()
		return g.startTick(word, tick, seq, 1, mark{a.windowEnd(count, left), skew, (wall + left) / 1e3})
	}
	return missed
}

// startTick claims n IDs from (tick, seq). It is the only way into another tick.
// It returns the first ID, or missed if the ceiling forbids it, or contended.
func (g *Generator) startTick(word, tick, seq, n int64, m mark) ID {
	// The ceiling is checked against the tick being claimed, not against the
	// clock, so a goroutine paused here for an hour still cannot pass it.
	if tick > g.ceiling.Load() {
		return missed
	}
	first := g.compose(tick, seq)
	_, lastSeq := g.split(word)

	// Stats must never read too high, so the skipped sequence numbers come off
	// the count before the CAS, and the old tick's IDs go on after it.
	g.issuedBefore.Add(-seq)
	if !g.word.CompareAndSwap(word, first+(n-1)*g.step) {
		g.issuedBefore.Add(seq)
		return contended
	}
	g.issuedBefore.Add(lastSeq + 1)
	g.leaveMark(m)
	return ID(first)
}

func (g *Generator) firstSeq() int64 {
	if g.spread == 0 {
		return 0
	}
	return int64(g.random()) & g.spread
}
