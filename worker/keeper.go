package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/serial"
)

// A slot is one of a lease's worker IDs.
type slot struct {
	record record
	// gen's ceiling is never above one that the store has acknowledged. It is
	// nil before the first claim.
	gen     *atomicgen.Generator
	floor   time.Time     // gen's, which may be above the record's
	renewed time.Duration // monotonic
	lost    bool          // another worker ID is needed
	sealed  bool          // gen was closed for a successor that could not be built
}

// A keeper claims, renews and releases a lease's worker IDs. One goroutine at
// a time uses it, and others see only the views that it publishes.
type keeper struct {
	*holder
	lease *Lease
	slots []slot
	// draft is the next view.
	draft     view
	lapsed    bool // the last event said so
	callbacks serial.Queue
	nextSlot  int  // the slot that the next round starts with
	unsure    bool // a claim may have landed unseen
}

// idTime is the time that the slot's next ID would have.
func (s *slot) idTime(clock atomicgen.Clock) time.Time {
	if s.gen == nil {
		return clock.Wall()
	}
	lead := s.gen.Stats().Lead
	return clock.Wall().Add(lead)
}

// lastUsed returns a time in the highest tick that a sealed slot issued, or its floor.
func (s *slot) lastUsed() time.Time {
	if id, ok := s.gen.Last(); ok {
		return s.gen.Layout().Decompose(id).Time
	}
	return s.floor
}

// claim finds a worker ID for a slot that has none or has lost its own.
func (k *keeper) claim(ctx context.Context, s *slot) error {
	// What lost swaps have shown, which a stale list must not hide again.
	learnt := map[int]record{}
	for {
		records, err := k.listRecords(ctx)
		if err != nil {
			return err
		}
		for worker, r := range learnt {
			if r.raw == nil || r.Revision > records[worker].Revision {
				records[worker] = r
			}
		}
		var refusal error
		raced := false
		for prev := range k.candidates(records, k.clock.Wall()) {
			if slices.ContainsFunc(k.slots, func(o slot) bool { return o.gen != nil && o.gen != s.gen && o.record.Worker == prev.Worker }) {
				continue
			}
			sent := k.clock.Monotonic()
			r, won, err := k.take(ctx, prev, Held, s.idTime(k.clock))
			if err != nil {
				k.unsure = true
				return err
			}
			learnt[r.Worker] = r
			raced = raced || !won
			if !won && r.Holder == k.id {
				break // a delayed claim of ours has landed, and the next list shows it
			}
			if !won {
				continue
			}
			refusal = k.install(s, r, sent)
			if refusal == nil {
				return nil
			}
			_ = k.update(ctx, &r, Released, r.Floor) // it is free after the TTL anyway
			learnt[r.Worker] = r
			if !errors.Is(refusal, atomicgen.ErrWorkerInUse) {
				return refusal
			}
		}
		if !raced {
			return errors.Join(k.allHeld(records), refusal)
		}
	}
}

// install gives a slot the generator for a record that it has just won. The old
// generator is sealed first, so that the new one can start above its last ID.
func (k *keeper) install(s *slot, r record, renewed time.Duration) error {
	floor, old := r.Floor, s.gen
	if old != nil {
		k.draft.switching = true
		k.publish()
		defer func() {
			k.draft.switching = false
			k.publish()
		}()
		_ = old.Close() // cannot fail
		floor = later(floor, s.lastUsed())
	}
	bounds := []atomicgen.Option{atomicgen.WithFloor(floor), atomicgen.WithCeiling(r.Ceiling)}
	gen, err := atomicgen.New(k.layout, r.Worker, append(bounds, k.generator...)...)
	if err != nil {
		s.sealed = true
		return err
	}
	if old != nil {
		k.draft.retired = addStats(k.draft.retired, old.Stats())
		k.draft.reassignments++
	}
	*s = slot{record: r, gen: gen, floor: floor, renewed: renewed}
	return nil
}

// due reports whether the slot has used up the first part of its TTL by either
// clock. A forward step or a resume makes it due at once.
func (k *keeper) due(s *slot) bool {
	return s.lost || k.clock.Monotonic()-s.renewed >= k.renewEvery() ||
		s.record.Ceiling.Sub(s.idTime(k.clock)) <= k.ttl-k.renewEvery()
}

// renew renews a slot, or replaces its worker ID if that was taken.
func (k *keeper) renew(ctx context.Context, s *slot) error {
	if !s.lost {
		started := k.clock.Monotonic()
		err := k.update(ctx, &s.record, Held, later(s.record.Ceiling, s.idTime(k.clock).Add(k.ttl)))
		// Even a failed update may have found an earlier renewal of ours.
		s.gen.RaiseCeiling(s.record.Ceiling)
		if err == nil {
			s.renewed = started
			k.draft.renewals++
		}
		if !errors.Is(err, errTaken) {
			return err
		}
		// The generator may go on to its ceiling: the taker starts above that.
		s.lost = true
		k.report(Event{Kind: EventLost, Worker: s.record.Worker})
	}
	err := k.claim(ctx, s)
	if err == nil {
		k.report(Event{Kind: EventAcquired, Worker: s.record.Worker})
	}
	return err
}

// run keeps the lease until ctx ends. It polls, because no timer fires on a
// step of the wall clock.
func (k *keeper) run(ctx context.Context) {
	for ctx.Err() == nil {
		pause, nudge := min(k.renewEvery()/4, 50*time.Millisecond), k.lease.nudge
		if k.renewDue(ctx) != nil {
			// Callers must not hurry the retries, nor a fleet make them in step.
			pause, nudge = k.retryDelay()-time.Duration(k.random.Int64N(int64(k.retryDelay()/2))), nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-nudge:
		}
	}
}

// renewDue renews the slots that are due, and returns the last failure.
func (k *keeper) renewDue(ctx context.Context) (failure error) {
	anyDue := false
	for range k.slots {
		s := &k.slots[k.nextSlot]
		k.nextSlot = (k.nextSlot + 1) % len(k.slots)
		if !k.due(s) {
			continue
		}
		anyDue = true
		err := k.renew(ctx, s)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failure = err
			k.draft.failures++
		}
		if errors.Is(err, ErrStore) {
			break // the rest would each wait for a timeout too
		}
	}
	if anyDue || k.draft.err != nil {
		k.reportHealth(failure)
	}
	return failure
}

// reportHealth publishes the outcome of a round, and reports what has changed.
func (k *keeper) reportHealth(failure error) {
	// The old view shows a lapse that this round has just cured, as after a pause.
	old := k.lease.view.Load()
	hadLapsed := old.remaining(k.clock) <= 0
	k.draft.err = failure
	stillLapsed := k.publish().remaining(k.clock) <= 0

	if failure != nil && old.err == nil {
		k.report(Event{Kind: EventFailing, Worker: -1, Err: failure})
	}
	if (hadLapsed || stillLapsed) && !k.lapsed {
		k.lapsed = true
		k.report(Event{Kind: EventLapsed, Worker: -1, Err: failure})
	}
	if failure == nil && !stillLapsed && (old.err != nil || k.lapsed) {
		k.lapsed = false
		k.report(Event{Kind: EventRecovered, Worker: -1})
	}
}

// release seals every generator and only then lowers the ceilings, so that no
// ID can be issued above them.
func (k *keeper) release(ctx context.Context) (released []int, err error) {
	held := slices.DeleteFunc(slices.Clone(k.slots), func(s slot) bool { return s.gen == nil })
	for _, s := range held {
		_ = s.gen.Close() // cannot fail
	}
	for _, s := range held {
		if s.lost {
			continue
		}
		// A floor that came from an earlier worker ID is no use of this one.
		ceiling := s.record.Floor
		if _, used := s.gen.Last(); used {
			ceiling = s.lastUsed()
		}
		failed := k.update(ctx, &s.record, Released, ceiling)
		switch {
		case failed == nil:
			released = append(released, s.record.Worker)
		case errors.Is(failed, ErrStore):
			return released, failed
		case !errors.Is(failed, errTaken):
			err = failed
		}
	}
	return released, err
}

// claimAll claims a worker ID for every slot, or gives back what it has
// claimed, knowingly or not: two pools that each kept a part could wait for ever.
func (k *keeper) claimAll(ctx context.Context) (err error) {
	k.slots = make([]slot, k.size)
	for i := 0; i < k.size && err == nil; i++ {
		err = k.claim(ctx, &k.slots[i])
	}
	if err == nil {
		return nil
	}
	// Whatever a second does not suffice for frees by itself.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, failed := k.release(ctx); failed == nil && k.unsure {
		k.unsure = false
		records, _ := k.listRecords(ctx)
		for _, r := range records {
			if r.Holder == k.id && r.State == Held {
				_ = k.update(ctx, &r, Released, r.Floor)
			}
		}
	}
	return err
}

// publish makes the draft, with the slots as they are, the view that callers see.
func (k *keeper) publish() *view {
	v, old := k.draft, k.lease.view.Load()
	v.changed, v.slots = make(chan struct{}), slices.Clone(k.slots)
	switch {
	case len(v.slots) == 1:
		v.gen = v.slots[0].gen
	case slices.Equal(old.generators(), v.generators()):
		v.pool = old.pool // which keeps its callers where they are
	default:
		v.pool, _ = atomicgen.PoolOf(v.generators()...) // they are distinct, and of one layout
	}
	k.lease.view.Store(&v)
	close(old.changed)
	return &v
}
