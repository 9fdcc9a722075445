package main

import (
	"fmt"
	"strings"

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
		Long: `List the preset layouts, or the layouts that you give as arguments.

A layout says how a 64-bit ID is divided into a time, a worker ID and a sequence
number. For each layout, the command shows how many worker IDs it has, how many
IDs each worker can make in a second, when it expires, and its list of fields.
The flag --layout of other commands takes either the name or that list.`,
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
		table := a.newTable()
		if !*asJSON {
			_, _ = fmt.Fprintln(table, "NAME\tWORKERS\tIDS/S EACH\tEXPIRES\tSPEC")
		}
		for _, l := range layouts {
			row := layoutRow{l.String(), l.Spec().String(), uint64(l.MaxWorker()) + 1, l.PerSecond(), stamp(l.Expiry())}
			if row.Name == row.Spec {
				row.Name = "custom"
			}
			if *asJSON {
				a.printJSON(row)
				continue
			}
			day, _, _ := strings.Cut(row.Expiry, "T")
			_, _ = fmt.Fprintf(table, "%s\t%d\t%.10g\t%s\t%s\n", row.Name, row.Workers, row.PerSecond, day, row.Spec)
		}
		return table.Flush()
	}
	return cmd
}
