package main

import (
	"bufio"

	"github.com/atomicgen/atomicgen"
	"github.com/spf13/cobra"
)

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect [ID...]",
		Short:   "Decode IDs, from the arguments or standard input",
		Example: "  atomicgen inspect --layout discord 175928847299117063",
	}
	layout, asJSON := layoutFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) (result error) {
		show := func(s string) {
			id, err := atomicgen.ParseID(s)
			if err == nil {
				err = layout.Check(id)
			}
			switch p := layout.Decompose(id); {
			case err != nil:
				a.warn(err)
				result = errReported
			case *asJSON:
				a.printf(`{"kind":"snowflake","id":%q,"unix_ms":%d,"worker":%d,"sequence":%d}`+"\n", id, p.Time.UnixMilli(), p.Worker, p.Sequence)
			default:
				a.printf("%s  time=%s worker=%d sequence=%d\n", id, stamp(p.Time), p.Worker, p.Sequence)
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
