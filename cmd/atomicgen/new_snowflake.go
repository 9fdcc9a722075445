package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/worker"
)

// parseWorker reads --worker. A derived ID is only a preference in a store.
func parseWorker(s string, l atomicgen.Layout) (id int, derived bool, err error) {
	switch s {
	case "hostname":
		name, err := os.Hostname()
		if err == nil {
			id, err = worker.FromHostname(l, name)
		}
		return id, true, err
	case "ip":
		addr, err := worker.LocalIP()
		if err == nil {
			id, err = worker.FromIP(l, addr)
		}
		return id, true, err
	}
	id, err = strconv.Atoi(s)
	if err != nil {
		return 0, false, usagef("--worker %q is not hostname, ip or a number from 0 to %d", s, l.MaxWorker())
	}
	return id, false, nil
}

func (n *newRun) printSnowflakes(ctx context.Context) error {
	if _, err := n.layout.Compose(atomicgen.Parts{Time: time.Now()}); err != nil {
		return err
	}
	opts := []worker.Option{worker.WithTTL(n.ttl)}
	if n.changed("worker") {
		id, derived, err := parseWorker(n.worker, *n.layout)
		switch {
		case err != nil:
			return err
		case !n.store.given():
			return n.printFixed(ctx, id)
		case derived:
			opts = append(opts, worker.WithPreferred(id))
		default:
			opts = append(opts, worker.WithWorker(id))
		}
	}
	return n.printLeased(ctx, opts)
}

func (n *newRun) printLeased(ctx context.Context, opts []worker.Option) error {
	p, err := n.store.open(ctx, *n.layout)
	if err != nil {
		return err
	}
	defer p.Close()
	if n.wait {
		opts = append(opts, worker.WithWait())
	}
	if n.lossy {
		opts = append(opts, worker.WithLossyStore())
	}
	lease, err := worker.Acquire(ctx, p.Store, p.layout, append(opts, worker.WithNamespace(p.namespace), worker.WithLogger(n.logger()))...)
	if err != nil {
		return usageIfArgument(err)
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

func (n *newRun) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(n.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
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

// awaitRecovery rides out a pause or a short outage: for one more TTL, at
// least 10 s, or without limit under --wait.
func (n *newRun) awaitRecovery(ctx context.Context, lease *worker.Lease) (atomicgen.ID, error) {
	if !n.wait {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(n.ttl, storeTimeout))
		defer cancel()
	}
	return lease.NextContext(ctx)
}
