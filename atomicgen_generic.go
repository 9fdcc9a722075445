package atomicgen

// The fast path in portable Go. It is the reference for atomicgen_amd64.s and
// atomicgen_arm64.s, and is always compiled so that tests can compare them.

// What a claim returns in place of an ID.
const (
	missed    ID = -1 // the tick may have ended or filled
	contended ID = -2 // another caller won the CAS
)

// claimGeneric takes the next ID of the word's tick if the count is inside the
// window. It also returns the count.
func claimGeneric(g *Generator) (ID, uint64) {
	count := system.counterInUse()()
	// One unsigned comparison rejects a count at or past until, one that has
	// gone far back, and any count while the anchor is withdrawn.
	if g.until.Load()-count-1 >= system.anchor.span.Load() {
		return missed, count
	}
	return g.increment(), count
}

func (g *Generator) hasRoom(word int64) bool { return word&g.seqMask < g.seqLimit.Load() }

// tryIncrement takes the next ID of the word's tick. It cannot change the tick,
// so it cannot pass the ceiling.
func (g *Generator) tryIncrement() (ID, bool) {
	word := g.word.Load()
	next := word + g.step
	return ID(next), g.hasRoom(word) && g.word.CompareAndSwap(word, next)
}

// increment is tryIncrement, but says why it failed, at a quarter more time.
func (g *Generator) increment() ID {
	if id, ok := g.tryIncrement(); ok {
		return id
	}
	if g.hasRoom(g.word.Load()) {
		return contended
	}
	return missed
}

// fillGeneric sets dst[i] to first + i*step.
func fillGeneric(dst []ID, first, step ID) {
	for ; len(dst) >= 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = first, first+step, first+2*step, first+3*step
		first += 4 * step
	}
	for i := range dst {
		dst[i] = first
		first += step
	}
}
