package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/scope"
	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
)

func (a *app) reserveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reserve",
		Short: "Set an unused worker ID aside, to give IDs to existing rows",
		Long: `Take a worker ID that the namespace has never given out, keep it from every lease
permanently, and print it. Use it for a backfill, which gives existing rows IDs
that show when they were created. The command also prints the formula for a
row's ID, on standard error or in --json, so that you can do that in SQL.

No generator may ever have used the worker ID, and the store knows only of the
ones that it has leased. So unless you give --range or --worker, the command
keeps to the range that the leases in the namespace have declared.

If no lease has used the namespace, its name may be misspelt, so the command
refuses. Give --create to reserve a worker ID there anyway.`,
		Example: `  atomicgen reserve --store postgres://db.internal/orders --namespace orders
  atomicgen reserve --store etcd://127.0.0.1:2379 --namespace orders --layout twitter --range 1000-1023 --json`,
		Args: cobra.NoArgs,
	}
	c, asJSON := a.addClaimFlags(cmd), jsonFlag(cmd)
	create := cmd.Flags().Bool("create", false, "reserve even in a namespace that no lease has used")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		id, err := c.reserve(cmd.Context(), *create)
		if err != nil {
			return usageIfArgument(c.store.withWaysOut(err))
		}
		r := newReservation(*c.layout, id)
		if *asJSON {
			a.printJSON(r)
			return nil
		}
		a.printf("%d\n", id)
		a.warnf("worker %d is reserved. A row's ID is TICK * %d + %d + N * %d, where TICK is the whole number of %s from %s to its time, "+
			"and N numbers the rows of one tick from 0 to %d", id, r.TickStep, r.Base, r.SequenceStep, c.layout.Tick(), r.Epoch, r.MaxSequence)
		return nil
	}
	return cmd
}

func (c *claim) reserve(ctx context.Context, create bool) (int, error) {
	w, err := c.parseWorker()
	if err != nil {
		return 0, err
	}
	// Bad usage is reported before anything about the namespace.
	within, _ := c.givenRange(w)
	if _, err := c.layout.Compose(atomicgen.Parts{Time: c.layout.Epoch(), Worker: within.Last}); err != nil {
		return 0, err
	}
	p, err := c.store.open(ctx, *c.layout)
	if err != nil {
		return 0, err
	}
	defer p.Close()
	if !create {
		if err := c.checkLeased(ctx, p); err != nil {
			return 0, err
		}
	}
	return c.reserveIn(ctx, p, w)
}

// checkLeased fails for a namespace that no lease has used. The fleet is then in
// another, and may be using whichever ID this one would give.
func (c *claim) checkLeased(ctx context.Context, p place) error {
	_, records, err := c.list(ctx, p)
	if slices.ContainsFunc(records, scope.IsLease) {
		return nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("no lease has used the namespace %q, so an ID that is reserved there may be one that the fleet uses. "+
		"Check --store and --namespace, or give --create", p.namespace)
}

// reserveIn reserves a worker ID that the flags, or else the namespace, allow. One
// that the namespace turns out not to allow stays reserved, and is never printed.
func (c *claim) reserveIn(ctx context.Context, p place, w wish) (int, error) {
	for {
		within, err := c.findRange(ctx, p, w, scope.Namespace.ForReservation)
		if err != nil {
			return 0, err
		}
		id, err := worker.Reserve(ctx, p.Store, p.layout, c.optionsWithin(p, within, w)...)
		if err != nil {
			return 0, err
		}
		if keep, err := c.mayKeep(ctx, p, w, id); keep || err != nil {
			return id, err
		}
	}
}

// A reservation is the output of `reserve --json`, whose keys are a promise. An ID
// is tick*TickStep + Base + sequence*SequenceStep.
type reservation struct {
	Worker       int    `json:"worker"`
	Epoch        string `json:"epoch"`
	TickMicros   int64  `json:"tick_us"`
	TickStep     uint64 `json:"tick_step,string"`
	Base         int64  `json:"base,string"`
	SequenceStep int64  `json:"sequence_step,string"`
	MaxSequence  int    `json:"max_sequence"`
}

func newReservation(l atomicgen.Layout, id int) reservation {
	// Reserve has checked that the worker fits, so the parts are those of valid IDs.
	base, _ := l.Compose(atomicgen.Parts{Time: l.Epoch(), Worker: id})
	step, _ := l.Compose(atomicgen.Parts{Time: l.Epoch(), Sequence: min(1, l.MaxSequence())})
	return reservation{
		Worker: id, Epoch: l.Epoch().UTC().Format(time.RFC3339Nano), TickMicros: l.Tick().Microseconds(),
		TickStep: (uint64(l.MaxWorker()) + 1) * (uint64(l.MaxSequence()) + 1),
		Base:     int64(base), SequenceStep: int64(step), MaxSequence: l.MaxSequence(),
	}
}
