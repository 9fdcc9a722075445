package atomicgen

import (
	"math/bits"

	"github.com/atomicgen/atomicgen/internal/clock"
)

// This is the fast path in portable Go. It is the reference for atomicgen_amd64.s
// and atomicgen_arm64.s, and is always compiled so that tests can compare them.

// The fast path returns one of these in place of an ID. They are untyped, because swag and
// other generators of API schemas publish a type's constants as its only values.
const (
	missed    = -1 // the call is one for the slow path
	contended = -2 // another caller won the CAS
)

// claimGeneric takes the next ID of the word's tick, or else the first of the
// clock's tick, whose sequence number is start. It also returns the count that it
// read. The count of IDs issued ignores start, which is 0 except for a Source, and a
// Source has no Stats.
func claimGeneric(g *Generator, start int64) (ID, uint64) {
	line := system.Line()
	word, count := g.word.Load(), system.Count()
	if line.Before(count, g.windowEnd.Load()) {
		return g.increment(word), count
	}

	var now clock.Reading
	if ok := system.At(count, &now); !ok || now.StepGen() != g.stepGen.Load() {
		return missed, count
	}

	// The reciprocal is rounded down, so the tick is never too high, even with the 1
	// that keeps a tick's first microsecond from coming out in the one before. If it is
	// too low all the same, left is negative and the call misses, as it does when the
	// error bound crosses the tick's end.
	since := now.Wall - g.epoch
	product, _ := bits.Mul64(uint64(since+1), g.tickReciprocal)
	tick := int64(product)
	left := (tick+1)*int64(g.tickLength) - since - now.ErrorBound - 1

	// A negative word, or a time before the epoch, reads here as a tick past the
	// layout's last. The ceiling is checked against the tick being claimed, not
	// against the clock, so a goroutine paused here for an hour still cannot pass it.
	ticksOn := tick - int64(uint64(word)>>g.timeShift)
	if left < 0 || ticksOn < 0 || tick > g.ceiling.Load() {
		return missed, count
	}
	windowEnd := now.CountAfter(left)
	if ticksOn == 0 {
		// The tick is current but has no window, as after a call to the slow path.
		g.windowEnd.Store(windowEnd)
		return g.increment(word), count
	}

	seqField := word & int64(g.seqMask)
	first := word - seqField + ticksOn<<g.timeShift + start
	if !g.word.CompareAndSwap(word, first) {
		return contended, count
	}
	g.windowEnd.Store(windowEnd)
	g.issued.Add(seqField>>g.seqShift + 1)
	line.Use()
	return ID(first), count
}

// increment takes the next ID of the word's tick. It cannot change the tick, so
// it cannot pass the ceiling.
func (g *Generator) increment(word int64) ID {
	mask := int64(g.seqMask)
	next := word + mask&-mask // the mask's lowest bit is one sequence number
	if next&mask == 0 {
		return missed // the tick is full
	}
	if !g.word.CompareAndSwap(word, next) {
		return contended
	}
	return ID(next)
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
