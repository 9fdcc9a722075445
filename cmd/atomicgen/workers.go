package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
)

// storeTimeout bounds a command's single question to a store.
const storeTimeout = 10 * time.Second

// expired is a held record whose ceiling is past by this machine's clock.
const expired worker.State = "expired"

func (a *app) workersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List the holders of a store's worker IDs",
		Long: `List the worker IDs of a namespace, with the process that last held each one.
A holder may make IDs with times up to its ceiling. The range is the worker IDs
that it could choose from, if it declared them. The state is one of these:

  held      a process has leased the worker ID
  expired   it is held, but its ceiling has passed by this machine's clock
  released  the holder has given it back
  reserved  it is kept from every lease, for a backfill

If you name no store, the command lists this machine's default store. That has
a namespace for each layout, so choose one with --layout.`,
		Example: "  atomicgen workers\n  atomicgen workers --store etcd://127.0.0.1:2379 --namespace orders --json",
		Args:    cobra.NoArgs,
	}
	store, layout, asJSON := addStoreFlags(cmd), layoutFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), storeTimeout)
		defer cancel()
		p, err := store.open(ctx, *layout)
		if err != nil {
			return err
		}
		defer p.Close()
		_, records, err := worker.List(ctx, p.Store, p.namespace)
		if len(records) == 0 && err == nil {
			choose := "--namespace"
			if !store.given() {
				choose = "--layout or --namespace"
			}
			a.warnf("namespace %q of %s has no workers. Only that one was read: choose another with %s", p.namespace, p.Name, choose)
		}
		table := a.newTable()
		for i, r := range records {
			if r.State == worker.Held && time.Now().After(r.Ceiling) {
				r.State = expired
			}
			if *asJSON {
				a.printJSON(r)
				continue
			}
			if i == 0 {
				_, _ = fmt.Fprintln(table, "WORKER\tSTATE\tCEILING\tHOST\tADDRESS\tPID\tSTARTED\tRANGE")
			}
			_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%d\t%s\t%s\n", r.Worker, r.State, stamp(r.Ceiling.Truncate(time.Millisecond)),
				printable(r.Host), printable(r.Address), r.PID, r.Started.UTC().Format(time.RFC3339), cmp.Or((*rangeValue)(&r.Range).String(), "-"))
		}
		_ = table.Flush() // run reports a failure
		return usageIfArgument(err)
	}
	return cmd
}
