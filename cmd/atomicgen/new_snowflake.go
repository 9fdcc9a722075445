package main

import (
	"context"
	"errors"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/scope"
	"github.com/atomicgen/atomicgen/worker"
)

func (n *newRun) printSnowflakes(ctx context.Context) error {
	if _, err := n.layout.Compose(atomicgen.Parts{Time: time.Now()}); err != nil {
		return err
	}
	w, err := n.parseWorker()
	if err != nil {
		return err
	}
	if n.changed("worker") && !n.store.given() {
		return n.printFixed(ctx, w.id)
	}
	return n.printLeased(ctx, w)
}

// acquire leases a worker ID that the flags, or else the namespace, allow.
func (n *newRun) acquire(ctx context.Context, p place, w wish) (*worker.Lease, error) {
	for {
		within, err := n.findRange(ctx, p, w, scope.Namespace.ForLease)
		if err != nil {
			return nil, err
		}
		lease, err := worker.Acquire(ctx, p.Store, p.layout, append(n.optionsWithin(p, within, w), worker.WithTTL(n.ttl))...)
		if err != nil {
			return nil, err
		}
		keep := false
		if ids := lease.Status().Workers; len(ids) > 0 { // the lease may have lost its ID already
			keep, err = n.mayKeep(ctx, p, w, ids[0])
		}
		if keep {
			return lease, nil
		}
		n.release(lease)
		if err != nil {
			return nil, err
		}
	}
}

func (n *newRun) printLeased(ctx context.Context, w wish) error {
	p, err := n.store.open(ctx, *n.layout)
	if err != nil {
		return err
	}
	defer p.Close()
	lease, err := n.acquire(ctx, p, w)
	if err != nil {
		return usageIfArgument(n.store.withWaysOut(err))
	}
	defer n.release(lease)
	return n.printUntilExpiry(ctx, func(dst []atomicgen.ID) (int, error) {
		filled, err := lease.Fill(dst)
		if !errors.Is(err, worker.ErrLapsed) {
			return filled, err
		}
		dst[filled], err = n.awaitRecovery(ctx, lease)
		if err != nil {
			return filled, err
		}
		return filled + 1, nil
	})
}

// release only warns of a failure, since every ID that was printed is good.
func (n *newRun) release(lease *worker.Lease) {
	if err := lease.Close(); err != nil {
		n.logger().Warn("the worker ID stays held until its TTL ends", "error", err)
	}
}

// printUntilExpiry stops at the expiry of --layout, which a leased layout with a
// wider time field would pass.
func (n *newRun) printUntilExpiry(ctx context.Context, fill func([]atomicgen.ID) (int, error)) error {
	return printIDs(ctx, n, anyid.OfID, func(dst []atomicgen.ID) (int, error) {
		filled, err := fill(dst)
		for filled > 0 && n.layout.Check(dst[filled-1]) != nil {
			filled, err = filled-1, atomicgen.ErrExpired
		}
		if filled > 0 {
			n.last = dst[filled-1]
		}
		return filled, err
	})
}

// recoveryTimeout leaves time for the long wait of a lease whose store has restarted.
const recoveryTimeout = 15 * time.Second

// awaitRecovery rides out a pause or a short outage: for one more TTL, for at
// least recoveryTimeout, or without limit under --wait.
func (n *newRun) awaitRecovery(ctx context.Context, lease *worker.Lease) (atomicgen.ID, error) {
	if !n.wait {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(n.ttl, recoveryTimeout))
		defer cancel()
	}
	return lease.NextContext(ctx)
}
