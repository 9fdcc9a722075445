package main

import (
	"bufio"
	"encoding"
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
		Example: "  atomicgen new --worker 1 -n 1000000\n  atomicgen new --kind uuid7",
		Args:    cobra.NoArgs,
	}
	count := cmd.Flags().Int64P("count", "n", 1, "how many IDs to print")
	kind := choiceFlag(cmd, "kind", "snowflake", "kind of ID", "snowflake", "kairos", "ulid", "uuid4", "uuid7")
	worker := cmd.Flags().Int("worker", 0, "worker ID, which no other process may be using")
	layout := layoutFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *count < 0 {
			return usagef("-n must not be negative")
		}
		for _, name := range []string{"worker", "layout"} {
			if *kind != "snowflake" && cmd.Flags().Changed(name) {
				return usagef("--%s does not apply to --kind %s", name, *kind)
			}
		}
		switch *kind {
		case "kairos":
			return printIDs(a.out, *count, infallible(atomicgen.FillKairos))
		case "ulid":
			return printIDs(a.out, *count, infallible(atomicgen.FillULID))
		case "uuid4":
			return printIDs(a.out, *count, infallible(atomicgen.FillUUIDv4))
		case "uuid7":
			return printIDs(a.out, *count, infallible(atomicgen.FillUUIDv7))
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
		return printIDs(a.out, *count, g.Fill)
	}
	return cmd
}

func infallible[T any](fill func([]T)) func([]T) (int, error) {
	return func(dst []T) (int, error) {
		fill(dst)
		return len(dst), nil
	}
}

func printIDs[T encoding.TextAppender](out *bufio.Writer, count int64, fill func([]T) (int, error)) error {
	batch := make([]T, batchSize)
	var text []byte
	for ; count > 0; count -= batchSize {
		n, fillErr := fill(batch[:min(count, batchSize)])
		text = text[:0]
		for _, id := range batch[:n] {
			text, _ = id.AppendText(text) // fails only for a negative ID
			text = append(text, '\n')
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
		if fillErr != nil {
			return fillErr
		}
	}
	return nil
}
