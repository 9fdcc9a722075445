package worker

import (
	"context"
	"time"

	"github.com/atomicgen/atomicgen"
)

// Reserve takes a worker ID that the namespace has never given out, and keeps
// it from every lease for good. It is for [NewBackfill], or for a generator
// with a fixed ID. Leases leave the top few IDs of their range unwritten while
// others are free. For more than those, keep a range aside: give [WithRange] to
// Reserve and another range to [Acquire]. It waits as long as Acquire does.
//
// Nothing renews a reservation, so a store that forgets it may give the ID out
// again, with or without [WithLossyStore]. Keep your own note of it.
func Reserve(ctx context.Context, store Store, l atomicgen.Layout, opts ...Option) (worker int, err error) {
	p, err := newParty(store, l, opts)
	if err != nil {
		return 0, err
	}
	if p.size != 1 {
		return 0, errorf(atomicgen.ErrArgument, "Reserve takes one worker ID at a time")
	}
	defer p.flushLog()

	// A forgotten holder's IDs would be in a backfill's way even once it had stopped.
	// So a reservation serves its probation before it is written, in which time such a
	// holder writes its record again. It then takes a worker ID that had no record
	// either before the probation or after it.
	h := p.newHolder()
	var s *search
	err = h.retry(ctx, func() (err error) {
		if s, err = h.newSearch(ctx, Reserved, 0); err != nil {
			return err
		}
		_, err = s.listFree(ctx)
		return err
	})
	if err != nil {
		return 0, err
	}
	if err := h.serve(ctx, h.probationOfClaim(nil)); err != nil {
		return 0, err
	}
	err = h.retry(ctx, func() error {
		t, err := s.win(ctx)
		if err == nil {
			worker = t.record.Worker
		}
		return err
	})
	return worker, err
}

// serve sleeps through a probation, and through any quarantine that begins meanwhile.
func (h *holder) serve(ctx context.Context, p *probation) error {
	for p.extendTo(h.quarantine); time.Until(p.until) > 0; p.extendTo(h.quarantine) {
		if err := h.await(ctx, p.wait); err != nil {
			return err
		}
		if err := h.retry(ctx, func() error { return h.updateQuarantine(ctx) }); err != nil {
			return err
		}
	}
	return nil
}
