package main

import (
	"cmp"
	"fmt"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/idfile"
	"github.com/atomicgen/atomicgen/internal/typeid"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// keyedFormat is a form that only convert prints.
const keyedFormat = "keyed"

func formatFlag(cmd *cobra.Command, more ...string) *anyid.Format {
	choices := append([]string{"decimal", "base32", "base58", "hex", "uuid"}, more...)
	return (*anyid.Format)(choiceFlag(cmd, "format", "", "text form to print, in place of the kind's default", choices...))
}

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert [ID...]",
		Short: "Rewrite IDs in another text form",
		Long: `Rewrite IDs, from the arguments or standard input, in another text form. Choose
the form with --format, or its other name --to. Each kind of ID has these forms,
of which the first is the default:

  snowflake  decimal, base32, base58
  kairos     base58, base32, hex, uuid
  ulid       base32, hex, uuid
  uuid       uuid, hex, base32

Every kind also has the form "keyed", which is the ID encrypted with a secret.
That form needs a prefix, either from the ID that you give or from --prefix.`,
		Example: `  atomicgen convert --to base32 676996931091701602
  atomicgen convert --kind ulid 017f22e2-79b0-7cc3-98c4-dc0c0c07398f
  atomicgen convert --to uuid --column id < export.csv
  atomicgen convert --to keyed --prefix order --secrets-file secrets 676996931091701602`,
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "to" {
			name = "format"
		}
		return pflag.NormalizedName(name)
	})
	input, format := addInputFlags(cmd), formatFlag(cmd, keyedFormat)
	prefix := cmd.Flags().String("prefix", "", "prefix of the typed ID, such as order, for --to keyed")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		o, err := input.options(a)
		if err != nil {
			return err
		}
		hasPrefix := cmd.Flags().Changed("prefix")
		if *format == keyedFormat {
			return a.convertToKeyed(o, args, *prefix, hasPrefix)
		}
		if hasPrefix {
			return usagef("--prefix is for --to keyed")
		}
		if kind := anyid.Kind(*input.kind); kind != anyid.Unknown {
			if _, err := kind.Resolve(*format); err != nil {
				return usageError{err}
			}
		}
		return a.eachID(o, args, func(v anyid.Value) error {
			f, err := v.Kind.Resolve(*format)
			if err == nil {
				_, _ = a.out.Write(append(v.Append(a.out.AvailableBuffer(), f), '\n'))
			}
			return err
		})
	}
	return cmd
}

// convertToKeyed tells an empty prefix, which an entity may have, from none given.
func (a *app) convertToKeyed(o idfile.Options, args []string, prefix string, hasPrefix bool) error {
	if o.Parser.Keyring == nil {
		return usageError{anyid.ErrNoSecrets}
	}
	if !typeid.IsPrefix(prefix) {
		return usagef("--prefix %q must be up to 63 of a-z and '_', with a letter at each end", prefix)
	}
	return a.eachID(o, args, func(v anyid.Value) error {
		v.Prefix = cmp.Or(v.Prefix, prefix)
		switch {
		case v.Prefix == "" && !hasPrefix:
			return fmt.Errorf("%s has no prefix: give --prefix", v)
		case v.Prefix != prefix && hasPrefix:
			return fmt.Errorf("%s has the prefix %q, not %q", v, v.Prefix, prefix)
		}
		text, err := o.Parser.Keyring.Append(a.out.AvailableBuffer(), v)
		if err == nil {
			_, _ = a.out.Write(append(text, '\n'))
		}
		return err
	})
}
