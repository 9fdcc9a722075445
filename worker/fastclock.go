package worker

import (
	"context"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/sandbox"
)

// This file keeps a host whose clock is ahead from unseating its neighbours. To such a
// host every live holder's record looks lapsed. It cannot cause a duplicate.
//
// If the store tells the time, the host allows for its lead, or is refused. Otherwise it
// takes a held record only once it has seen that the holder no longer renews it.

const (
	// maxAhead is how far a clock may lead the store's. Each worker ID that such a host
	// claims is lost to the others until its ceiling comes.
	maxAhead = 5 * time.Minute
	// serverTimeError allows for a server that tells whole seconds, and for the round trip.
	serverTimeError = 2 * time.Second
	// renewalWatch is long enough to see any live holder renew.
	renewalWatch = maxRenewEvery * 5 / 4
)

// clockLead returns how far the holder's clock is known to be ahead of the store's.
// before is a reading from just before the store last told its time.
func (h *holder) clockLead(before time.Time) (time.Duration, error) {
	if h.server.Time.IsZero() || h.hasTestClock(before) {
		return 0, nil
	}
	lead := before.Sub(h.server.Time)
	if lead > maxAhead {
		return 0, errorf(ErrClockAhead, "this host's clock says %s and the store's says %s: set the one that is wrong", stamp(before), stamp(h.server.Time))
	}
	return max(lead-serverTimeError, 0), nil
}

// hasTestClock reports whether the holder's clock is one that need not agree with
// any server's: that of package atomicgentest, or one that has stood still over a
// round trip.
func (h *holder) hasTestClock(before time.Time) bool {
	if _, system := h.clock.(clock.Standard); system {
		return false
	}
	return sandbox.Random(h.clock) != nil || h.clock.Wall().Equal(before)
}

// A sighting is when a holder first saw one revision of a record.
type sighting struct {
	revision int64
	at       time.Time
}

// watch returns once a record that looks lapsed may be claimed. The claim is a swap
// against that record, so it fails if the holder has renewed meanwhile.
//
// WithTrustedStore does not skip this wait, because it is the host's clock that is in
// doubt and not the store. A draw takes such a record only if no other is free.
func (h *holder) watch(ctx context.Context, r record) error {
	isAnothers := r.State == Held && r.Holder != h.id
	if !isAnothers || !h.server.Time.IsZero() || h.checkEvery == 0 {
		return nil
	}
	return h.await(ctx, wait{h.sightings[r.Worker].at.Add(renewalWatch), maybeAlive})
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
