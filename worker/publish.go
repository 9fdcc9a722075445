package worker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atomicgen/atomicgen"
)

// This file passes what the loops do on to a lease's callers. Each slot publishes its
// status, and from those the lease makes a view. Both are immutable once published, so
// callers read them with no lock.

// A slotStatus is what callers know of one slot.
type slotStatus struct {
	gen     *atomicgen.Generator // the latest that was put into use; nil before the first
	inUse   bool                 // gen's worker ID has not been lost
	ceiling time.Time            // gen's, or zero once that worker ID is lost
	err     error                // why the last step failed
	givenUp bool                 // Acquire should not wait for that failure to pass

	renewals, failures, reassignments, rollbacks uint64
}

// adopt notes that the generator of a new claim is in use.
func (s *slotStatus) adopt(gen *atomicgen.Generator) {
	if s.gen == nil {
		s.renewals, s.failures = 0, 0 // Status does not count the work of Acquire
	} else {
		s.reassignments++
	}
	s.gen, s.inUse = gen, true
}

// remaining returns how long the slot can issue IDs without another renewal.
func (s *slotStatus) remaining(clock atomicgen.Clock) time.Duration {
	lead := s.gen.Stats().Lead
	return s.ceiling.Sub(clock.Wall().Add(lead))
}

// A view is what callers know of a lease as a whole.
type view struct {
	source  source
	retired atomicgen.Stats // of the generators that have been replaced
	changed chan struct{}   // closed when the next view is published

	closed bool
	lapsed bool  // EventLapsed has been reported, and EventRecovered not yet
	err    error // why some slot's last step failed
	lapse  error // ErrLapsed with err, made once so that a failing Next allocates nothing
}

// publishOutcome publishes the slot's status after a step.
func (s *slot) publishOutcome(err error) {
	if err != nil {
		s.status.failures++
	}
	if s.status.err == nil {
		s.failingSince = time.Now()
	}
	// A claim is worth keeping through a short outage, such as a restart of the store,
	// because another would have to start its probation again.
	keepsClaim := errors.Is(err, ErrStore) && s.tenure != nil && time.Since(s.failingSince) < s.quarantineLength()
	s.status.err, s.status.givenUp = err, err != nil && !keepsClaim
	s.publish()
}

// publish shows the slot's status to callers, and then reports the events that led to
// it, so that a callback sees the change. It reports nothing while Acquire is at work,
// since the caller may never get those worker IDs.
func (s *slot) publish(events ...Event) {
	l, status, now := s.lease, s.status, s.idTime()
	l.publishing.Lock()
	defer l.publishing.Unlock()

	old := l.view.Load()
	if old == nil || old.closed {
		s.published.Store(&status)
		signal(l.progress)
		return
	}
	// The old status shows a lapse that this step has just cured, as after a pause.
	hadLapsed := l.hasLapsed(now)
	previous := s.published.Swap(&status)

	v := *old
	if status.gen != previous.gen {
		v.source, v.retired = l.newSource(), addStats(v.retired, previous.gen.Stats())
	}
	v.err = nil
	for _, s := range l.slots {
		v.err = cmp.Or(v.err, s.published.Load().err)
	}
	if v.err != nil && old.err == nil {
		events = append(events, Event{Kind: EventFailing, Worker: -1, Err: v.err})
	}
	isLapsed := l.hasLapsed(now)
	if (hadLapsed || isLapsed) && !v.lapsed {
		v.lapsed = true
		events = append(events, Event{Kind: EventLapsed, Worker: -1, Err: v.err})
	}
	if v.err == nil && !isLapsed && (old.err != nil || v.lapsed) {
		v.lapsed = false
		events = append(events, Event{Kind: EventRecovered, Worker: -1})
	}
	l.setView(v)
	for _, e := range events {
		s.report(e)
	}
}

// hasLapsed reports whether every slot's ceiling has passed.
func (l *Lease) hasLapsed(now time.Time) bool {
	return !slices.ContainsFunc(l.slots, func(s *slot) bool { return s.published.Load().ceiling.After(now) })
}

// tryOpen publishes the first view, if every slot has a worker ID in use. It returns
// the error of a slot that has given up.
func (l *Lease) tryOpen() (open bool, err error) {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	open = true
	for _, s := range l.slots {
		status := s.published.Load()
		if status.givenUp {
			return false, status.err
		}
		open = open && status.inUse && status.err == nil
	}
	if !open {
		return false, nil
	}
	l.first = l.slots[0].published.Load().gen
	l.setView(view{source: l.newSource()})
	for _, s := range l.slots {
		s.report(Event{Kind: EventAcquired, Worker: s.published.Load().gen.Worker()})
	}
	return true, nil
}

// publishClosed makes callers that meet a sealed generator get ErrClosed.
func (l *Lease) publishClosed() {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	v := *l.view.Load()
	v.closed = true
	l.setView(v)
}

// newSource returns the published generator of the only slot, or a pool of every slot's.
func (l *Lease) newSource() source {
	gens := make([]*atomicgen.Generator, len(l.slots))
	for i, s := range l.slots {
		gens[i] = s.published.Load().gen
	}
	if len(gens) == 1 {
		return gens[0]
	}
	pool, _ := atomicgen.PoolOf(gens...) // they are distinct, and of one layout
	return pool
}

func (l *Lease) setView(v view) {
	v.changed, v.lapse = make(chan struct{}), ErrLapsed
	if v.err != nil {
		v.lapse = fmt.Errorf("%w: %w", ErrLapsed, v.err)
	}
	gen, _ := v.source.(*atomicgen.Generator)
	l.gen.Store(gen)
	if old := l.view.Swap(&v); old != nil {
		close(old.changed)
	}
}
