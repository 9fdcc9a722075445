package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/scope"
	"github.com/atomicgen/atomicgen/internal/await"
	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
)

// A claim is the flags with which `new` and `reserve` take a worker ID.
type claim struct {
	*app
	changed func(flag string) bool
	layout  *atomicgen.Layout
	store   *storeFlags
	worker  string
	within  rangeValue
	wait    bool

	lossy, trusted bool
}

const waitHelp = `
A store can lose writes, and so forget that a process holds a worker ID. So the
command waits before it uses a worker ID, which gives such a process time to
notice and stop. The wait is usually 1.5 s. It is up to 12 s on a namespace's
first use, after a wipe, restart or failover, and with --lossy-store. On a file
store there is usually no wait, and the long one is up to 0.5 s. With
--trusted-store the command never waits.`

func (a *app) addClaimFlags(cmd *cobra.Command) *claim {
	flags := cmd.Flags()
	c := &claim{app: a, changed: flags.Changed, layout: layoutFlag(cmd), store: addStoreFlags(cmd)}
	flags.StringVar(&c.worker, "worker", "", "worker ID to use: a number, or hostname or ip to derive one")
	flags.Var(&c.within, "range", "worker IDs to choose from (default: the range that the namespace's leases declare)")
	flags.BoolVar(&c.wait, "wait", false, "keep waiting while no worker ID is free or the store is failing")
	flags.BoolVar(&c.lossy, "lossy-store", false, "always take the long wait, for a store that can lose writes and show no sign of it")
	flags.BoolVar(&c.trusted, "trusted-store", false, "skip the wait, for a throwaway store or one that never loses a write")
	cmd.MarkFlagsMutuallyExclusive("lossy-store", "trusted-store")
	cmd.Long += "\n" + waitHelp
	return c
}

// refuseFlags fails if a flag was given that would have no effect.
func (c *claim) refuseFlags(what string, flags ...string) error {
	for _, flag := range flags {
		if c.changed(flag) {
			return usagef("--%s does not apply to %s", flag, what)
		}
	}
	return nil
}

// A wish is what --worker asks for. A derived ID is only a preference in a store.
type wish struct {
	id             int
	fixed, derived bool
}

func (c *claim) parseWorker() (wish, error) {
	switch {
	case !c.changed("worker"):
		return wish{}, nil
	case c.worker == "hostname":
		name, err := os.Hostname()
		if err != nil {
			return wish{}, err
		}
		id, err := worker.FromHostname(*c.layout, name)
		return wish{id: id, derived: true}, err
	case c.worker == "ip":
		addr, err := worker.LocalIP()
		if err != nil {
			return wish{}, err
		}
		id, err := worker.FromIP(*c.layout, addr)
		return wish{id: id, derived: true}, err
	}
	id, err := strconv.Atoi(c.worker)
	if err != nil {
		return wish{}, usagef("--worker %q is not hostname, ip or a number from 0 to %d", c.worker, c.layout.MaxWorker())
	}
	return wish{id: id, fixed: true}, c.refuseFlags("a fixed --worker", "range")
}

// options are those of every claim in a place.
func (c *claim) options(p place, more ...worker.Option) []worker.Option {
	opts := append(more, worker.WithNamespace(p.namespace), worker.WithLogger(c.logger()))
	if c.lossy {
		opts = append(opts, worker.WithLossyStore())
	}
	if c.trusted {
		opts = append(opts, worker.WithTrustedStore())
	}
	return opts
}

// optionsWithin are those of a claim on any ID of a range.
func (c *claim) optionsWithin(p place, within worker.Range, w wish) []worker.Option {
	opts := c.options(p, worker.WithRange(within.First, within.Last))
	if w.derived && within.First <= w.id && w.id <= within.Last {
		opts = append(opts, worker.WithPreferred(w.id))
	}
	if c.wait {
		opts = append(opts, worker.WithWait())
	}
	return opts
}

// givenRange returns the IDs that the flags allow, if they say.
func (c *claim) givenRange(w wish) (_ worker.Range, given bool) {
	if w.fixed {
		return worker.Range{First: w.id, Last: w.id}, true
	}
	return worker.Range(c.within), c.changed("range")
}

// A scopeRule is [scope.Namespace.ForLease] or [scope.Namespace.ForReservation].
type scopeRule func(scope.Namespace) (worker.Range, error)

// findRange returns the IDs that the flags allow, or else those that the namespace does.
func (c *claim) findRange(ctx context.Context, p place, w wish, rule scopeRule) (worker.Range, error) {
	if within, given := c.givenRange(w); given {
		return within, nil
	}
	n, err := c.readNamespace(ctx, p)
	if err != nil {
		return worker.Range{}, err
	}
	within, err := rule(n)
	if err != nil {
		return within, fmt.Errorf("cannot choose a worker ID in %q, since %w. Give --range", p.namespace, err)
	}
	return within, nil
}

// mayKeep reports whether the namespace still allows an ID that has been taken. The
// store may have lost its holders' records, which they wrote again while the claim waited.
func (c *claim) mayKeep(ctx context.Context, p place, w wish, id int) (bool, error) {
	if _, given := c.givenRange(w); given {
		return true, nil
	}
	n, err := c.readNamespace(ctx, p)
	return err == nil && n.Allows(id), err
}

func (c *claim) readNamespace(ctx context.Context, p place) (scope.Namespace, error) {
	l, records, err := c.list(ctx, p)
	if errors.Is(err, worker.ErrCorruptRecord) || errors.Is(err, worker.ErrNewerRecord) {
		err = nil // the claim passes over such a record, or reports it
	}
	if l != p.layout { // the claim itself reports that
		records = nil
	}
	if !c.store.given() { // there, leases that declare nothing are runs with --worker
		records = slices.DeleteFunc(records, scope.Undeclared)
	}
	return scope.Namespace{All: worker.Range{Last: p.layout.MaxWorker()}, Records: records, Now: time.Now()}, err
}

// list is worker.List, but waits for a failing store under --wait.
func (c *claim) list(ctx context.Context, p place) (l atomicgen.Layout, records []worker.Record, err error) {
	announced := false
	err = await.Backoff{First: 50 * time.Millisecond, Longest: time.Second}.Retry(ctx, func() (again bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		l, records, err = worker.List(ctx, p.Store, p.namespace)
		again = c.wait && errors.Is(err, worker.ErrStore)
		if again && !announced {
			announced = true
			c.warnf("waiting for the store: %v", err)
		}
		return again, err
	})
	return l, records, err
}
