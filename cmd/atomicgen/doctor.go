package main

import (
	"context"
	"errors"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/doctor"
	"github.com/atomicgen/atomicgen/drift"
	"github.com/spf13/cobra"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine's clock, and a store",
		Long: `Check whether this machine is fit to make IDs. The command reports which clock
and CPU instructions the library uses here and why, what one ID costs, whether
the clock is synchronised, and when the layout expires.

With --ntp, it measures how far off the clock is. With a store, it reads the
namespace and checks whether the server could lose a write. It writes no record,
and contacts nothing that you have not named.

It exits with 1 if any check is critical. Examples are a clock that is off by
more than 5 s, a store that fails or has no free worker ID, and a layout that
expires within 30 days.`,
		Example: "  atomicgen doctor\n  atomicgen doctor --ntp ntp.internal:123 --store etcd://127.0.0.1:2379 --namespace orders --json",
		Args:    cobra.NoArgs,
	}
	store, layout, asJSON := addStoreFlags(cmd), layoutFlag(cmd), jsonFlag(cmd)
	servers := cmd.Flags().StringArray("ntp", nil, "NTP server to compare with, as `HOST:PORT`; may be repeated")
	adjtimex := cmd.Flags().Bool("adjtimex", false, "ask the kernel about its clock even under a seccomp filter; some filters kill the process for that")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var r doctor.Report
		if err := errors.Join(r.CheckCode(), r.CheckClock(cmd.Context(), *servers, *adjtimex)); err != nil {
			return usageIfArgument(err)
		}
		if store.given() {
			ctx, cancel := context.WithTimeout(cmd.Context(), storeTimeout)
			defer cancel()
			p, err := store.open(ctx, *layout)
			switch {
			case errors.As(err, &usageError{}):
				return err
			case err != nil:
				r.Add("store", drift.Critical, "%v", err)
			default:
				defer p.Close()
				*layout = r.CheckStore(ctx, p.Store, p.Name, p.namespace, *layout, cmd.Flags().Changed("layout"))
			}
		}
		r.CheckLayout(*layout)

		if *asJSON {
			a.printJSON(r)
		} else {
			for _, c := range r.Checks {
				a.printf("%-7s %-9s %s\n", c.Name, c.State, strings.ReplaceAll(c.Detail, "\n", "; "))
			}
		}
		if r.Critical() {
			return errors.New("a check is critical")
		}
		return nil
	}
	return cmd
}
