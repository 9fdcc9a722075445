package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/spf13/cobra"
)

type layoutRow struct {
	Name      string  `json:"name"`
	Spec      string  `json:"spec"`
	Workers   uint64  `json:"workers"`
	PerSecond float64 `json:"ids_per_second"`
	Expiry    string  `json:"expiry"`
}

func (a *app) layoutsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "layouts [LAYOUT...]",
		Short: "List the preset layouts, or check your own",
		Example: `  atomicgen layouts
  atomicgen layouts time=41,worker=8,seq=14,tick=1ms,epoch=2025-01-01T00:00:00Z`,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var layouts []atomicgen.Layout
		for _, arg := range args {
			l, err := atomicgen.ParseLayout(arg)
			if err != nil {
				return err
			}
			layouts = append(layouts, l)
		}
		if len(args) == 0 {
			layouts = atomicgen.Presets()
		}
		table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
		if !*asJSON {
			_, _ = fmt.Fprintln(table, "NAME\tWORKERS\tIDS/S EACH\tEXPIRES\tSPEC")
		}
		for _, l := range layouts {
			row := layoutRow{l.String(), l.Spec().String(), uint64(l.MaxWorker()) + 1, l.PerSecond(), stamp(l.Expiry())}
			if row.Name == row.Spec {
				row.Name = "custom"
			}
			if *asJSON {
				_ = json.NewEncoder(a.out).Encode(row)
				continue
			}
			day, _, _ := strings.Cut(row.Expiry, "T")
			_, _ = fmt.Fprintf(table, "%s\t%d\t%.10g\t%s\t%s\n", row.Name, row.Workers, row.PerSecond, day, row.Spec)
		}
		return table.Flush()
	}
	return cmd
}

func (a *app) boundsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bounds FROM [TO]",
		Short: "Print the lowest and highest ID of a time range",
		Long: `Print the lowest and highest ID of a time range, one a line, for use in
WHERE id BETWEEN low AND high.

A time is RFC 3339, a date, or "now". Both ends are included, and a date stands
for its whole day in UTC. TO defaults to FROM.`,
		Example: `  atomicgen bounds 2025-06-01
  atomicgen bounds --layout discord 2025-06-01T09:00:00+02:00 now`,
		Args: cobra.RangeArgs(1, 2),
	}
	layout, asJSON := layoutFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		from, _, err := parsePeriod(args[0])
		if err != nil {
			return err
		}
		_, to, err := parsePeriod(args[len(args)-1])
		if err != nil {
			return err
		}
		lo, hi, err := layout.Bounds(from, to)
		if err != nil {
			return err
		}
		if *asJSON {
			a.printf("{\"low\":%q,\"high\":%q}\n", lo, hi)
		} else {
			a.printf("%s\n%s\n", lo, hi)
		}
		return nil
	}
	return cmd
}

// parsePeriod returns the first and last instant that s stands for.
func parsePeriod(s string) (first, last time.Time, err error) {
	if s == "now" {
		now := time.Now()
		return now, now, nil
	}
	if day, err := time.Parse(time.DateOnly, s); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-1), nil
	}
	if first, err = time.Parse(time.RFC3339, s); err != nil {
		err = usagef("time %q is not 2025-06-01T12:00:00Z (with a zone), 2025-06-01 or now", s)
	}
	return first, first, err
}
