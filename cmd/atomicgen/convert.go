package main

import (
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func formatFlag(cmd *cobra.Command) *anyid.Format {
	return (*anyid.Format)(choiceFlag(cmd, "format", "", "text form to print, if not the kind's own", "decimal", "base32", "base58", "hex", "uuid"))
}

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert [ID...]",
		Short: "Rewrite IDs in another text form",
		Long: `Rewrite IDs, from the arguments or standard input, in another text form.
--to is another name for --format. Each kind's own form is first:

  snowflake  decimal, base32, base58
  kairos     base58, base32, hex, uuid
  ulid       base32, hex, uuid
  uuid       uuid, hex, base32`,
		Example: `  atomicgen convert --to base32 676996931091701602
  atomicgen convert --kind ulid 017f22e2-79b0-7cc3-98c4-dc0c0c07398f
  atomicgen convert --to uuid --column id < export.csv`,
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "to" {
			name = "format"
		}
		return pflag.NormalizedName(name)
	})
	input, format := addInputFlags(cmd), formatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if kind := anyid.Kind(*input.kind); kind != anyid.Unknown {
			if _, err := kind.Resolve(*format); err != nil {
				return usageError{err}
			}
		}
		return a.eachID(input, args, func(v anyid.Value) error {
			f, err := v.Kind.Resolve(*format)
			if err == nil {
				_, _ = a.out.Write(append(v.Append(a.out.AvailableBuffer(), f), '\n'))
			}
			return err
		})
	}
	return cmd
}
