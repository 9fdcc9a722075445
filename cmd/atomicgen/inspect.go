package main

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/audit"
	"github.com/spf13/cobra"
)

// A description is one line of `inspect --json`. Its keys are a promise.
type description struct {
	Kind     anyid.Kind `json:"kind"`
	ID       string     `json:"id"`
	Prefix   string     `json:"prefix,omitempty"`
	UnixMS   *int64     `json:"unix_ms,omitempty"`
	Worker   *int       `json:"worker,omitempty"`
	Sequence *int       `json:"sequence,omitempty"`
	Bytes    string     `json:"bytes,omitempty"`
	Base58   string     `json:"base58,omitempty"`
	Base32   string     `json:"base32,omitempty"`
	Hex      string     `json:"hex,omitempty"`
	Version  *int       `json:"version,omitempty"`

	time time.Time
}

func describe(v anyid.Value, l atomicgen.Layout) (description, error) {
	d := description{Kind: v.Kind, ID: v.String(), Prefix: v.Prefix, Bytes: hex.EncodeToString(v.Bytes[:])}
	if at, ok := v.Time(l); ok {
		ms := at.UnixMilli()
		d.time, d.UnixMS = at, &ms
	}
	switch v.Kind {
	case anyid.Snowflake:
		p := l.Decompose(v.ID)
		d.Worker, d.Sequence, d.Bytes = &p.Worker, &p.Sequence, ""
		return d, l.Check(v.ID)
	case anyid.Kairos:
		d.Base58, d.Base32, d.Hex = d.ID, v.Kairos().Base32(), v.Kairos().Hex()
	case anyid.UUID:
		version := v.Bytes.Version()
		d.Version = &version
	}
	return d, nil
}

func (a *app) printDescription(d description) {
	a.printf("%s  kind=%s", d.ID, d.Kind)
	if d.Prefix != "" {
		a.printf(" prefix=%s", d.Prefix)
	}
	if d.Version != nil {
		a.printf(" version=%d", *d.Version)
	}
	if d.UnixMS != nil {
		a.printf(" time=%s", stamp(d.time))
	}
	if d.Worker != nil {
		a.printf(" worker=%d sequence=%d\n", *d.Worker, *d.Sequence)
	} else {
		a.printf(" bytes=%s\n", d.Bytes)
	}
}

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
		Long: `Decode IDs, from the arguments or standard input. A typed ID may be in a URL, or
have brackets or a full stop around it.`,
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
		return a.eachID(o, args, func(v anyid.Value) error {
			d, err := describe(v, *layout)
			if err != nil {
				return err
			}
			if *asJSON {
				a.printJSON(d)
			} else {
				a.printDescription(d)
			}
			futureFrom := time.Now().Add(audit.SkewAllowed)
			if v.Kind != anyid.Snowflake || d.time.Before(futureFrom) {
				return nil
			}
			if hint := otherLayouts(v.ID, futureFrom); !hinted[hint] {
				hinted[hint] = true
				a.warnf("%s is from the future under --layout %s, %s", d.ID, layout, hint)
			}
			return nil
		})
	}
	return cmd
}
