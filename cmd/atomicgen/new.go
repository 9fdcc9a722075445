package main

import (
	"strconv"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/spf13/cobra"
)

// batchSize is how many IDs are made before any is printed.
const batchSize = 1024

func (a *app) newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new",
		Short:   "Print new IDs, one a line",
		Example: "  atomicgen new --worker 1 -n 1000000",
		Args:    cobra.NoArgs,
	}
	count := cmd.Flags().Int64P("count", "n", 1, "how many IDs to print")
	worker := cmd.Flags().Int("worker", 0, "worker ID, which no other process may be using")
	layout := layoutFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *count < 0 {
			return usagef("-n must not be negative")
		}
		if !cmd.Flags().Changed("worker") {
			return usagef("give a worker ID from 0 to %d, as in --worker 0", layout.MaxWorker())
		}
		// The run before this one may have used the current tick.
		g, err := atomicgen.New(*layout, *worker, atomicgen.WithFloor(time.Now()))
		if err != nil {
			return usageError{err}
		}
		defer g.Close()
		batch := make([]atomicgen.ID, batchSize)
		for left := *count; left > 0; left -= batchSize {
			n, err := g.Fill(batch[:min(left, batchSize)])
			for _, id := range batch[:n] {
				if _, err := a.out.Write(append(strconv.AppendInt(a.out.AvailableBuffer(), int64(id), 10), '\n')); err != nil {
					return err
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
