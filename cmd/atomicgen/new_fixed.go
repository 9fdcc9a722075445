package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/await"
	"github.com/atomicgen/atomicgen/worker"
)

// printFixed prints the IDs of a worker that was given with no store. It leases that
// worker ID from this machine's own store, so that runs here take turns.
func (n *newRun) printFixed(ctx context.Context, id int) error {
	if err := n.refuseFlags("a fixed --worker with no --store", "range", "ttl", "namespace", "wait", "lossy-store", "trusted-store"); err != nil {
		return err
	}
	// A program that held no lease may have used the current tick.
	floor := time.Now()
	if _, err := n.layout.Compose(atomicgen.Parts{Time: floor, Worker: id}); err != nil {
		return usageIfArgument(err)
	}
	p, err := n.store.open(ctx, *n.layout)
	if err != nil {
		return err
	}
	defer p.Close()
	for n.count > 0 {
		err := n.takeTurn(ctx, p, id, floor)
		if !errors.Is(err, worker.ErrLapsed) {
			return err
		}
		floor = slices.MaxFunc([]time.Time{floor, n.layout.Decompose(n.last).Time}, time.Time.Compare)
	}
	return nil
}

// takeTurn prints IDs until they are done or the lease lapses.
func (n *newRun) takeTurn(ctx context.Context, p place, id int, floor time.Time) error {
	lease, err := n.awaitTurn(ctx, p, id, floor)
	if err != nil {
		return n.store.withWaysOut(err)
	}
	defer n.release(lease)
	return n.printUntilExpiry(ctx, lease.Fill)
}

// awaitTurn waits while another run holds the worker ID. Unlike
// worker.WithWait, it does not wait for a failing store.
func (n *newRun) awaitTurn(ctx context.Context, p place, id int, floor time.Time) (lease *worker.Lease, err error) {
	opts := n.options(p, worker.WithWorker(id), worker.WithGenerator(atomicgen.WithFloor(floor)),
		worker.WithTTL(worker.DefaultTTL+2*n.layout.Tick())) // the ceiling must reach the next tick, however slow
	announced := false
	err = await.Backoff{First: 10 * time.Millisecond, Longest: 200 * time.Millisecond}.Retry(ctx, func() (again bool, err error) {
		lease, err = worker.Acquire(ctx, p.Store, p.layout, opts...)
		if !errors.Is(err, worker.ErrAllHeld) {
			return false, err
		}
		if !announced {
			announced = true
			holder := p.holderOf(ctx, id)
			if holder.State == worker.Reserved {
				return false, fmt.Errorf("worker %d is reserved for good in this machine's own store: give another --worker", id)
			}
			n.warnf("waiting for worker %d, which process %d on this machine holds", id, holder.PID)
		}
		return true, err
	})
	return lease, err
}

// holderOf returns a worker ID's record, or an empty one if it cannot be read.
func (p place) holderOf(ctx context.Context, id int) worker.Record {
	_, records, _ := worker.List(ctx, p.Store, p.namespace)
	for _, r := range records {
		if r.Worker == id {
			return r
		}
	}
	return worker.Record{}
}
