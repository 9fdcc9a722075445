package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen"
)

// A slot keeps one worker ID for a lease, by the rules in protocol.go. One goroutine
// at a time uses it, and others see only what it has published.
type slot struct {
	*holder
	lease *Lease

	tenure    *tenure    // nil while it has no claim
	probation *probation // nil unless its claim is on probation

	gen   *atomicgen.Generator // of the latest claim; nil before the first
	floor time.Time            // gen's, which may be above the record's

	// intactAt is when the last call was sent that found the record as the slot had
	// left it. renewedAt is when the last renewal was sent, on the lease's own Clock.
	intactAt  time.Time
	renewedAt time.Duration

	failingSince time.Time // when the steps began to fail, if the last one did

	status    slotStatus // the next to be published
	published atomic.Pointer[slotStatus]
	nudge     chan struct{} // tells it that a caller has reached the ceiling
}

// run is the loop. It returns when ctx ends.
func (s *slot) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := s.step(ctx)
		if ctx.Err() != nil {
			return
		}
		s.publishOutcome(err)
		if err != nil {
			_ = s.backOff(ctx)
		} else {
			s.rest(ctx)
		}
	}
}

// step does whatever the slot needs now.
func (s *slot) step(ctx context.Context) error {
	if s.tenure != nil {
		if err := s.check(ctx); err != nil {
			return err
		}
	}
	if s.tenure == nil {
		if err := s.claim(ctx); err != nil {
			return err
		}
	}

	// A sign of loss may have appeared during a probation, so the quarantine is read
	// again before one ends.
	if s.hasSignOfLoss() || s.hasServedProbation() {
		if err := s.updateQuarantine(ctx); err != nil {
			return err
		}
	}
	if s.probation != nil {
		s.probation.extendTo(s.quarantine)
		s.logWait(s.probation.wait)
	}
	if s.hasServedProbation() {
		s.use()
	}
	return nil
}

// hasServedProbation is rule 5.
func (s *slot) hasServedProbation() bool {
	return s.probation != nil && !s.intactAt.Before(s.probation.until)
}

// check is rule 4. It only reads the record, unless that has changed or a renewal is due.
func (s *slot) check(ctx context.Context) error {
	if s.untilRenewal() <= 0 || s.tenure.rollback != nil {
		return s.renew(ctx)
	}
	sent := time.Now()
	stored, err := s.read(ctx, s.tenure.record.Worker)
	if err != nil {
		return err
	}
	if s.tenure.record.is(stored) {
		s.intactAt = sent
		return nil
	}
	found, err := decodeRecord(s.namespace, s.layout, s.tenure.record.Worker, stored)
	if err != nil || s.tenure.supersedes(found) {
		return s.renew(ctx)
	}

	// A renewal would find the newcomer too, but a write can take much longer than a read.
	if !s.tenure.isSucceededBy(found, s.tenure.record.Ceiling) {
		s.setRollback(s.tenure, found)
	}
	s.lose(errLost)
	return nil
}

// renew raises the ceiling in the store, and only then in the generator, which is rule 2.
func (s *slot) renew(ctx context.Context) error {
	t := s.tenure
	sent, sentOnClock, oldCeiling := time.Now(), s.clock.Monotonic(), t.record.Ceiling
	err := s.update(ctx, t, Held, later(oldCeiling, s.idTime().Add(s.ttl)))
	if errors.Is(err, errLost) || isUnreadable(err) {
		s.lose(err)
		return nil
	}
	s.noteRollback(false)

	// Even a failed update may have raised the ceiling, by finding an earlier renewal
	// whose reply never came.
	renewedAfterLapse := t.record.Ceiling.After(oldCeiling) && s.mayHaveLapsed(oldCeiling)
	claimForgotten := t.rollback != nil && t.rollback.erasedClaim
	switch {
	case claimForgotten && (s.probation != nil || renewedAfterLapse):
		// It has claimed the worker ID again, and nothing says that it has no rival.
		s.probation = s.probationOfClaim(s.probation)
	case renewedAfterLapse:
		// The store may have forgotten a successor.
		s.probation = s.probationAfterLapse(s.probation, oldCeiling)
	case s.probation == nil:
		// It has been in use throughout, so it is any rival that has to wait.
		s.raiseCeiling()
	}
	if err != nil {
		return err
	}
	s.intactAt, s.renewedAt, t.rollback = sent, sentOnClock, nil
	s.status.renewals++
	return nil
}

// claim wins a worker ID, and puts it on probation.
func (s *slot) claim(ctx context.Context) error {
	search, err := s.newSearch(ctx, Held, s.lead())
	if err != nil {
		return err
	}
	for {
		t, err := search.win(ctx)
		if err != nil {
			return err
		}
		err = s.begin(t)
		if err == nil {
			return nil
		}
		_ = s.giveBack(ctx, t.record.Worker, s.seal()) // it is free after the TTL anyway
		s.claimed.remove(t.record.Worker)
		// This process may be using the worker ID in another namespace. Any other will do.
		if !errors.Is(err, atomicgen.ErrWorkerInUse) {
			return err
		}
		search.skip(t.record.Worker, err)
	}
}

// begin makes the generator for a new claim. It starts above the record's floor, which
// is rule 1, and above the slot's last ID, so that the lease's IDs keep rising. With its
// ceiling at its floor, it can issue nothing yet.
func (s *slot) begin(t *tenure) error {
	floor := later(t.record.Floor, s.seal())
	bounds := []atomicgen.Option{atomicgen.WithFloor(floor), atomicgen.WithCeiling(floor)}
	gen, err := atomicgen.New(s.layout, t.record.Worker, append(bounds, s.generator...)...)
	if err != nil {
		return err
	}
	s.tenure, s.gen, s.floor = t, gen, floor
	s.intactAt, s.renewedAt = t.claimSent, s.clock.Monotonic()
	s.probation = s.probationOfClaim(nil)

	// A strict generator would take a predecessor's borrowed ticks for a step of the clock.
	// Only the generator knows that it is strict, and asking it issues nothing.
	if ahead := t.record.Floor.Sub(s.clock.Wall()); ahead > 0 {
		if _, err := gen.TryNext(); errors.Is(err, atomicgen.ErrClockBackwards) {
			s.probation.extend(waitFor(ahead, strictClock))
		}
	}
	return nil
}

// use ends a probation.
func (s *slot) use() {
	s.probation = nil
	s.raiseCeiling()
	if !s.status.inUse {
		s.status.adopt(s.gen)
		s.publish(Event{Kind: EventAcquired, Worker: s.gen.Worker()})
	}
}

func (s *slot) raiseCeiling() {
	s.status.ceiling = s.tenure.record.Ceiling
	s.gen.RaiseCeiling(s.status.ceiling)
}

// lose ends a tenure whose record is no longer the slot's.
func (s *slot) lose(why error) {
	s.seal() // before anything that could take time
	s.noteRollback(true)
	e := Event{Kind: EventLost, Worker: s.tenure.record.Worker}
	if isUnreadable(why) {
		e.Err = why
	}
	s.claimed.remove(e.Worker)
	s.tenure, s.probation = nil, nil
	if s.status.inUse {
		s.status.inUse, s.status.ceiling = false, time.Time{}
		s.publish(e)
	}
}

// noteRollback acts on a rollback that the last write found, if that is news. It keeps
// it as a sign of loss for the quarantine, and reports it.
func (s *slot) noteRollback(lost bool) {
	r := s.tenure.rollback
	if r == nil || r.reported {
		return
	}
	r.reported = true
	// A claim that was never used may be overwritten by the forgotten holder that it
	// waits for. That is no new loss, and that holder sees to the quarantine.
	if overwrittenOnProbation := lost && !s.status.inUse; !overwrittenOnProbation {
		s.intactBeforeRollback = s.intactAt
	}
	s.status.rollbacks++
	s.report(Event{Kind: EventRollback, Worker: s.tenure.record.Worker, From: r.from, To: later(r.from, s.idTime()).UTC()})
}

// release seals the generator and only then lowers the stored ceiling, which is rule 3.
// It also gives back any claim that may have landed though its reply did not.
func (s *slot) release(ctx context.Context) error {
	last := s.seal()
	if s.tenure == nil {
		for _, worker := range s.unconfirmed {
			_ = s.giveBack(ctx, worker, last) // it is free after the TTL anyway
		}
		return nil
	}

	// A call that fails may have met a dead connection, and the store will use a fresh
	// one for the next. So the first call must leave time for more.
	worker := s.tenure.record.Worker
	first, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	err := s.update(first, s.tenure, Released, last)
	for tries := 1; tries < maxTries && errors.Is(err, ErrStore); tries++ {
		err = s.update(ctx, s.tenure, Released, last)
	}
	lost := errors.Is(err, errLost)
	s.noteRollback(lost)
	if s.hasSignOfLoss() {
		_ = s.updateQuarantine(ctx) // any other holder that was forgotten will do so too
	}

	s.claimed.remove(worker)
	switch {
	case lost:
		return nil
	case err != nil:
		s.unconfirmed = []int{worker} // for another try of Acquire
	case s.status.inUse && s.lease.view.Load() != nil: // Acquire reports nothing until it succeeds
		s.report(Event{Kind: EventReleased, Worker: worker})
	}
	return err
}

// seal closes the generator, and returns a time in the highest tick that it
// issued, or else its floor.
func (s *slot) seal() time.Time {
	if s.gen == nil {
		return s.floor
	}
	_ = s.gen.Close() // cannot fail
	if id, ok := s.gen.Last(); ok {
		return s.layout.Decompose(id).Time
	}
	return s.floor
}

// rest returns when the next step is due. It polls, because no timer fires when the
// wall clock steps forward.
func (s *slot) rest(ctx context.Context) {
	for left := s.untilStep(); left > 0; left = s.untilStep() {
		select {
		case <-time.After(min(left, s.pollEvery())):
		case <-s.nudge:
		case <-ctx.Done():
			return
		}
	}
}

func (s *slot) untilStep() time.Duration {
	left := s.untilRenewal()
	if s.checkEvery > 0 {
		left = min(left, s.checkEvery-time.Since(s.intactAt))
	}
	if s.probation != nil {
		left = min(left, time.Until(s.probation.until))
	}
	return left
}

// untilRenewal goes by both of the lease's clocks. So a forward step or a resume makes
// a renewal due at once, and a backward step does not put it off.
func (s *slot) untilRenewal() time.Duration {
	usedByIDTime := s.ttl - s.tenure.record.Ceiling.Sub(s.idTime())
	return s.renewEvery() - max(usedByIDTime, s.clock.Monotonic()-s.renewedAt)
}

// lead is how far the slot's ID time is ahead of the wall clock.
func (s *slot) lead() time.Duration {
	if s.gen == nil {
		return 0
	}
	return s.gen.Stats().Lead
}

// idTime is the time that the slot's next ID would have.
func (s *slot) idTime() time.Time {
	lead := s.lead()
	return s.clock.Wall().Add(lead)
}
