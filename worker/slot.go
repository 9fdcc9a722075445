package worker

import (
	"context"
	"errors"
	"time"

	"github.com/atomicgen/atomicgen"
)

// A slot is one of a lease's worker IDs, and the generator that uses it.
//
// This file keeps the generator within its tenure. It starts above the record's
// floor, its ceiling rises only to one that the store has acknowledged, and it
// is sealed before the stored ceiling is lowered.
type slot struct {
	tenure
	gen     *atomicgen.Generator // nil before the first claim
	floor   time.Time            // gen's, which may be above the record's
	renewed time.Duration        // monotonic

	// While a slot is waiting its record is renewed, but gen's ceiling stays
	// put. A renewal sent at waitUntil or later ends the wait. It waits for
	// forgotten holders to stop, after a rollback and under WithLossyStore, or
	// for a strict clock to pass the predecessor's IDs.
	waiting   bool
	waitUntil time.Duration // monotonic

	announced bool  // by EventAcquired
	lost      error // why another worker ID is needed
	sealed    bool  // gen is closed
}

func (s *slot) needsWorker() bool { return s.gen == nil || s.lost != nil }

// lead is how far the slot's ID time is ahead of the wall clock.
func (s *slot) lead() time.Duration {
	if s.gen == nil {
		return 0
	}
	return s.gen.Stats().Lead
}

// idTime is the time that the slot's next ID would have.
func (s *slot) idTime(clock atomicgen.Clock) time.Time {
	lead := s.lead()
	return clock.Wall().Add(lead)
}

// seal closes the generator, and returns a time in the highest tick that it
// issued, or else its floor.
func (s *slot) seal() time.Time {
	_ = s.gen.Close() // cannot fail
	s.sealed = true
	if id, ok := s.gen.Last(); ok {
		return s.gen.Layout().Decompose(id).Time
	}
	return s.floor
}

// newSlot builds the generator for a tenure that has just begun, above floor.
func (h *holder) newSlot(t tenure, floor time.Time, wait bool) (slot, error) {
	r := t.record
	// With its ceiling at its floor, it can issue nothing yet.
	bounds := []atomicgen.Option{atomicgen.WithFloor(floor), atomicgen.WithCeiling(floor)}
	gen, err := atomicgen.New(h.layout, r.Worker, append(bounds, h.generator...)...)
	if err != nil {
		return slot{}, err
	}
	s := slot{tenure: t, gen: gen, floor: floor, renewed: h.clock.Monotonic()}
	if wait {
		h.delay(&s, h.claimDelay())
	}
	// A strict generator would take a predecessor's borrowed ticks for a step of the clock.
	if ahead := r.Floor.Sub(h.clock.Wall()); ahead > 0 {
		if _, err := gen.TryNext(); errors.Is(err, atomicgen.ErrClockBackwards) {
			h.delay(&s, ahead)
		}
	}
	if !s.waiting {
		gen.RaiseCeiling(r.Ceiling)
	}
	return s, nil
}

// delay keeps a slot waiting for at least d from now.
func (h *holder) delay(s *slot, d time.Duration) {
	until := h.clock.Monotonic() + d
	if !s.waiting || until > s.waitUntil {
		s.waiting, s.waitUntil = true, until
	}
}

// due reports whether a slot has waited long enough, or has used up the first
// part of its TTL by either clock. A forward step or a resume makes it due at once.
func (h *holder) due(s *slot) bool {
	now := h.clock.Monotonic()
	return s.waiting && now >= s.waitUntil || now-s.renewed >= h.renewEvery() ||
		s.record.Ceiling.Sub(s.idTime(h.clock)) <= h.ttl-h.renewEvery()
}

// renew raises the ceiling in the store, and only then in the generator.
func (h *holder) renew(ctx context.Context, s *slot) error {
	sent, oldCeiling := h.clock.Monotonic(), s.record.Ceiling
	err := h.update(ctx, &s.tenure, Held, later(oldCeiling, s.idTime(h.clock).Add(h.ttl)))
	switch {
	case errors.Is(err, errForgotten), isUnreadable(err):
		s.seal() // no record keeps another process off its ticks
		s.lost = err
		return nil
	case errors.Is(err, errTaken):
		s.lost = err // the generator may go on to its ceiling: a successor starts above that
		return nil
	case s.waiting && s.rollback != nil:
		h.delay(s, h.claimDelay()) // other holders may not have seen the claim yet
	case h.lossy && h.clock.Wall().Sub(oldCeiling) > lossyDelay/2:
		h.delay(s, h.claimDelay()) // a successor may have begun, and been forgotten
	}
	if err == nil {
		s.renewed = sent
		s.waiting = s.waiting && sent < s.waitUntil
	}
	// Even a failed update may have found an earlier renewal of ours.
	if !s.waiting {
		s.gen.RaiseCeiling(s.record.Ceiling)
	}
	return err
}

// release lowers the ceiling to the last ID, which sealing has made final.
func (h *holder) release(ctx context.Context, s *slot) error {
	ceiling := s.seal()
	if s.lost != nil {
		return s.lost
	}
	return h.update(ctx, &s.tenure, Released, ceiling)
}
