package main

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/anyid"
	"github.com/spf13/cobra"
)

// A description is one line of `inspect --json`. Its keys are a promise.
type description struct {
	Kind     anyid.Kind `json:"kind"`
	ID       string     `json:"id"`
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
	d := description{Kind: v.Kind, ID: v.String(), Bytes: hex.EncodeToString(v.Bytes[:])}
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

func kindFlag(cmd *cobra.Command) *anyid.Kind {
	return (*anyid.Kind)(choiceFlag(cmd, "kind", "", "kind of ID, if not told from its text", "snowflake", "kairos", "ulid", "uuid"))
}

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [ID...]",
		Short: "Decode IDs, from the arguments or standard input",
		Example: `  atomicgen inspect --layout discord 175928847299117063
  atomicgen new --kind ulid -n 3 | atomicgen inspect --json`,
	}
	kind, layout, asJSON := kindFlag(cmd), layoutFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) (result error) {
		show := func(s string) {
			var d description
			v, err := anyid.Parse(s, *kind)
			if err == nil {
				d, err = describe(v, *layout)
			}
			switch {
			case err != nil:
				a.warn(err)
				result = errReported
			case *asJSON:
				_ = json.NewEncoder(a.out).Encode(d)
			default:
				a.printDescription(d)
			}
		}
		for _, arg := range args {
			show(arg)
		}
		if len(args) == 0 {
			lines := bufio.NewScanner(a.in)
			for lines.Scan() {
				show(lines.Text())
			}
			if lines.Err() != nil {
				return lines.Err()
			}
		}
		return result
	}
	return cmd
}
