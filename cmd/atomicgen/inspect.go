package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/audit"
	"github.com/spf13/cobra"
)

// otherLayouts names the presets under which an ID was made before a time.
func otherLayouts(id atomicgen.ID, before time.Time) string {
	var names []string
	for _, l := range atomicgen.Presets() {
		if at := l.Decompose(id).Time; l.Check(id) == nil && at.Before(before) {
			names = append(names, fmt.Sprintf("%s (%d)", l, at.Year()))
		}
	}
	if len(names) == 0 {
		return "as under every preset that it fits"
	}
	return "but not under " + strings.Join(names, ", ")
}

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [ID...]",
		Short: "Decode IDs, from the arguments or standard input",
		Long: `Show the time and the other fields of IDs, from the arguments or standard input.
A 64-bit ID does not record its layout, so give --layout unless it is snowflake.

An ID with a prefix may be inside a URL, or have brackets or a full stop around it.`,
		Example: `  atomicgen inspect --layout discord 175928847299117063
  atomicgen inspect 'https://shop.example.com/orders/order_24xj3SRyHkFzqvwM33?tab=items'
  atomicgen new --kind ulid -n 3 | atomicgen inspect --json`,
	}
	input, layout, asJSON := addInputFlags(cmd), layoutFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		o, err := input.options(a)
		if err != nil {
			return err
		}
		o.Parser.Quoted = true
		hinted := map[string]bool{} // a column of such IDs gets each hint once
		var futureFrom time.Time
		return a.eachID(o, args, func(v anyid.Value) error {
			d, err := describe(v, *layout)
			if err != nil {
				return err
			}
			if *asJSON {
				_, _ = a.out.Write(d.appendJSON(a.out.AvailableBuffer()))
			} else {
				_, _ = a.out.Write(d.appendText(a.out.AvailableBuffer()))
			}
			// The clock is read again only for an ID that its last reading puts in the future.
			if !d.Parts.Time.Before(futureFrom) {
				futureFrom = time.Now().Add(audit.SkewAllowed)
			}
			if v.Kind != anyid.Snowflake || d.Parts.Time.Before(futureFrom) {
				return nil
			}
			if hint := otherLayouts(v.ID, futureFrom); !hinted[hint] {
				hinted[hint] = true
				a.warnf("%s is from the future under --layout %s, %s", v, layout, hint)
			}
			return nil
		})
	}
	return cmd
}
