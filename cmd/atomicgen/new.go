package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/internal/await"
	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
)

// A newRun is the flags of one `atomicgen new`.
type newRun struct {
	*claim
	count  int64        // still to print
	last   atomicgen.ID // of the 64-bit IDs printed
	kind   *string
	format *anyid.Format
	ttl    time.Duration

	// These are for a counter.
	name   string
	create bool
	first  int64
}

func (a *app) newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new",
		Short: "Print new IDs",
		Long: `Print new IDs, one on each line.

A 64-bit ID contains a worker ID, which keeps it apart from the IDs of other
processes. The command leases one from a store. The default store is a directory
in your state directory, which coordinates this one machine only. If several
machines make IDs, give them a --store that they share.

--worker asks for a particular worker ID. On the default store, a second run
with the same one waits for the first. On a --store, the command fails if that
number is held. If you give "hostname" or "ip" there, it tries the worker ID
that it derives from those first, and takes another if that is held.

Without --range, the command keeps to the range of worker IDs that the other
leases in the namespace have declared. If leases are running and none has
declared a range, you must give --range.

Before you use a counter, create it once with --create.`,
		Example: `  atomicgen new -n 1000000
  atomicgen new --kind uuid7
  atomicgen new --worker 1 --layout turtle --format base32
  atomicgen new --store etcd://127.0.0.1:2379 --namespace orders --range 768-1023
  atomicgen new --kind counter --store redis://127.0.0.1:6379 --name invoices --create --first 1000 -n 0
  atomicgen new --kind counter --store redis://127.0.0.1:6379 --name invoices`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	n := &newRun{claim: a.addClaimFlags(cmd), format: formatFlag(cmd)}
	n.kind = choiceFlag(cmd, "kind", "snowflake", "kind of ID", "snowflake", "kairos", "ulid", "uuid4", "uuid7", "counter")
	flags.Int64VarP(&n.count, "count", "n", 1, "how many IDs to print")
	flags.DurationVar(&n.ttl, "ttl", worker.DefaultTTL, "how long a lease lasts without renewal")
	flags.StringVar(&n.name, "name", "", "name of the counter")
	flags.BoolVar(&n.create, "create", false, "create the counter if it is missing; with -n 0, do nothing else")
	flags.Int64Var(&n.first, "first", 1, "first ID of a counter that --create makes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A closing terminal may send SIGHUP twice, so it stays caught to the end.
		ctx, stopHangup := notifyHangup(cmd.Context())
		defer stopHangup()
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second interrupt ends the clean-up
		err := n.run(ctx)
		if ctx.Err() != nil {
			return errInterrupted
		}
		return err
	}
	return cmd
}

func (n *newRun) run(ctx context.Context) error {
	if n.count < 0 {
		return usagef("-n must not be negative")
	}
	format, err := kinds[*n.kind].Resolve(*n.format)
	if err != nil {
		return usageError{err}
	}
	*n.format = format
	if *n.kind == "counter" {
		return n.printCounter(ctx)
	}
	if err := n.refuseFlags("--kind "+*n.kind, "name", "create", "first"); err != nil {
		return err
	}
	if *n.kind == "snowflake" {
		return n.printSnowflakes(ctx)
	}
	if err := n.refuseFlags("--kind "+*n.kind, "worker", "range", "layout", "store", "namespace", "ttl", "wait", "lossy-store", "trusted-store"); err != nil {
		return err
	}
	switch *n.kind {
	case "kairos":
		return printIDs(ctx, n, anyid.OfKairos, infallible(atomicgen.FillKairos))
	case "ulid":
		return printIDs(ctx, n, anyid.OfULID, infallible(atomicgen.FillULID))
	case "uuid4":
		return printIDs(ctx, n, anyid.OfUUID, infallible(atomicgen.FillUUIDv4))
	default:
		return printIDs(ctx, n, anyid.OfUUID, infallible(atomicgen.FillUUIDv7))
	}
}

// kinds gives the type of ID that each --kind makes.
var kinds = map[string]anyid.Kind{
	"snowflake": anyid.Snowflake, "counter": anyid.Snowflake,
	"kairos": anyid.Kairos, "ulid": anyid.ULID, "uuid4": anyid.UUID, "uuid7": anyid.UUID,
}

func infallible[T any](fill func([]T)) func([]T) (int, error) {
	return func(dst []T) (int, error) {
		fill(dst)
		return len(dst), nil
	}
}

// printIDs returns as soon as ctx ends, even if a write is blocked, so that the
// caller can give back its lease.
func printIDs[T any](ctx context.Context, n *newRun, wrap func(T) anyid.Value, fill func([]T) (int, error)) error {
	return await.OrAbandon(ctx, func() error { return writeIDs(ctx, n, wrap, fill) })
}

// atomicWrite is the most that a pipe takes in one piece. Writing whole lines
// within it means that a killed process leaves no half of an ID, and that
// several can share a pipe.
const atomicWrite = 4096

func writeIDs[T any](ctx context.Context, n *newRun, wrap func(T) anyid.Value, fill func([]T) (int, error)) error {
	const longestLine = 37
	batch, text := make([]T, 1024), make([]byte, 0, atomicWrite)
	for n.count > 0 && ctx.Err() == nil {
		filled, fillErr := fill(batch[:min(n.count, int64(len(batch)))])
		for i, id := range batch[:filled] {
			text = append(wrap(id).Append(text, *n.format), '\n')
			if len(text) > atomicWrite-longestLine || i == filled-1 {
				if _, err := n.raw.Write(text); err != nil {
					return err
				}
				text = text[:0]
			}
		}
		n.count -= int64(filled)
		if fillErr != nil {
			return fillErr
		}
	}
	return ctx.Err()
}
