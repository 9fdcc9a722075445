package atomicgen

// The portable reference for atomicgen_amd64.s and atomicgen_arm64.s. It is
// always compiled, so that tests can compare the two.

// claimGeneric takes the next ID of the word's tick if the counter is inside
// the window. It returns the ID, missed or contended, and the counter's value.
func claimGeneric(g *Generator) (ID, uint64) {
	if g.time.counter == nil {
		return missed, 0
	}
	count := g.time.counter()
	// One unsigned comparison rejects both sides of the window.
	if g.until.Load()-count-1 >= g.reach.Load() {
		return missed, count
	}
	return g.increment(), count
}

func (g *Generator) hasRoom(word int64) bool { return g.checkMask&^word != 0 }

// increment takes the next ID of the word's tick. It cannot change the tick,
// so it cannot pass the ceiling.
func (g *Generator) increment() ID {
	word := g.word.Load()
	if !g.hasRoom(word) {
		return missed
	}
	if next := word + g.step; g.word.CompareAndSwap(word, next) {
		return ID(next)
	}
	return contended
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
