package worker

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/atomicgen/atomicgen"
)

// Acquire claims a free worker ID and renews it in the background until
// [Lease.Close]. ctx bounds only the call itself, and should allow at least 15 s.
//
// It usually takes 1.5 s, which is time for a holder whom the store has forgotten to
// find the claim and stop. It takes up to 12 s on a namespace's first use, after the
// store has been wiped, has restarted or has failed over, and under [WithLossyStore].
// On files it has no short wait, and the long one is under 0.5 s. [WithTrustedStore]
// skips both. Under [atomicgen.WithStrictClock] it also waits for the clock to pass the
// last holder's IDs, if they are ahead of it. It logs the reason for a long wait.
//
// It fails with [ErrAllHeld] if no worker ID is free, unless given [WithWait], and
// with [ErrClockAhead] on a host whose clock is far ahead.
func Acquire(ctx context.Context, store Store, l atomicgen.Layout, opts ...Option) (*Lease, error) {
	p, err := newParty(store, l, opts)
	if err != nil {
		return nil, err
	}
	defer p.flushLog()
	holders := make([]*holder, p.size)
	for i := range holders {
		holders[i] = p.newHolder()
	}
	var lease *Lease
	err = holders[0].retry(ctx, func() (err error) {
		lease, err = p.acquire(ctx, holders)
		return err
	})
	return lease, err
}

// acquire starts a loop for each holder, and returns once all have a worker ID in use.
// It takes every worker ID or none: two pools that each kept a part could wait for ever.
func (p *party) acquire(ctx context.Context, holders []*holder) (*Lease, error) {
	if err := deal(ctx, holders); err != nil {
		return nil, err
	}
	l := &Lease{party: p, progress: make(chan struct{}, 1)}
	for _, h := range holders {
		s := &slot{holder: h, lease: l, nudge: make(chan struct{}, 1)}
		s.published.Store(&slotStatus{})
		l.slots = append(l.slots, s)
	}

	background := context.WithoutCancel(ctx)
	running, cancel := context.WithCancel(background)
	var loops sync.WaitGroup
	for _, s := range l.slots {
		loops.Go(func() { s.run(running) })
	}
	stop := func() {
		cancel()
		loops.Wait()
	}

	if err := l.awaitOpen(ctx); err != nil {
		stop()
		if ctx.Err() != nil {
			err = l.explainDelay(ctx.Err())
		}
		_ = l.release(background, releaseTimeout) // any claim left over is free after the TTL
		return nil, err
	}
	l.close = sync.OnceValue(func() error {
		defer p.flushLog()
		stop()
		l.publishClosed()
		return l.release(background, closeTimeout)
	})
	return l, nil
}

// awaitOpen returns once the lease is open, a slot has given up, or ctx has ended.
func (l *Lease) awaitOpen(ctx context.Context) error {
	for ctx.Err() == nil {
		if open, err := l.tryOpen(); open || err != nil {
			return err
		}
		select {
		case <-l.progress:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// explainDelay says what the loops, which have stopped, were waiting for when the
// context of Acquire ended.
func (l *Lease) explainDelay(ended error) error {
	var longest wait
	for _, s := range l.slots {
		if s.status.err != nil {
			return fmt.Errorf("%w: %w", s.status.err, ended)
		}
		longest.extend(s.waiting)
	}
	if time.Until(longest.until) <= 0 {
		return storeError(ended)
	}
	return l.party.waitError(longest, ended)
}

// release gives back every slot's worker ID, once the loops have stopped.
func (l *Lease) release(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	errs := make([]error, len(l.slots))
	var calls sync.WaitGroup
	for i, s := range l.slots {
		calls.Go(func() {
			errs[i] = s.release(ctx)
			s.publish()
		})
	}
	calls.Wait()
	return cmp.Or(errs...)
}
