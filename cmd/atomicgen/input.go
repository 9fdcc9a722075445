package main

import (
	"cmp"
	"strconv"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/idfile"
	"github.com/spf13/cobra"
)

const inputHelp = `
The input may be a plain list, CSV, TSV or psql's table output, in UTF-8 or
UTF-16. The command skips headings, blank lines and the like, with a note on
standard error. It reads up to 19 digits as a 64-bit ID in decimal, unless
--kind or --from says otherwise. An ID may have a prefix, as
order_24xj3SRyHkFzqvwM33 does. It may also be hex after \x or 0x, which is how
databases print a binary column.

Keyed text is an ID that has been encrypted with a secret. To read or write it,
put the secrets in --secrets-file or $ATOMICGEN_SECRETS, as a list of NUMBER:HEX
with the current secret first. To read a keyed ULID or UUID, give --kind too.`

// inputFlags are those of the commands that read IDs.
type inputFlags struct{ kind, from, column, secretsFile *string }

func addInputFlags(cmd *cobra.Command) inputFlags {
	cmd.Long += "\n" + inputHelp
	return inputFlags{
		choiceFlag(cmd, "kind", "", "kind of ID, where its text does not show that", "snowflake", "kairos", "ulid", "uuid"),
		choiceFlag(cmd, "from", "", "form of 64-bit IDs, where their text does not show that", "decimal", "base32", "base58"),
		cmd.Flags().String("column", "", "column that holds the IDs: its header, or its number from 1"),
		cmd.Flags().String("secrets-file", "", "`file` with the secrets of keyed text (default: the list in $"+secretsVariable+")"),
	}
}

func (f inputFlags) options(a *app) (idfile.Options, error) {
	p := anyid.Parser{Kind: anyid.Kind(*f.kind), From: anyid.Format(*f.from)}
	if p.From != anyid.Default && p.Kind != anyid.Unknown && p.Kind != anyid.Snowflake {
		return idfile.Options{}, usagef("--from is for 64-bit IDs: the forms of a %s differ in length", p.Kind)
	}
	if n, err := strconv.Atoi(*f.column); err == nil && n < 1 {
		return idfile.Options{}, usagef("--column counts from 1")
	}
	var err error
	p.Keyring, err = loadKeyring(*f.secretsFile)
	return idfile.Options{Parser: p, Column: *f.column, Note: func(s string) { a.warnf("%s", s) }}, err
}

// maxUnheard is how many messages may be lost before the input is given up. It
// lets a good table be read to its end, though the notes on its heading are lost.
const maxUnheard = 100

// Read reads the input. It first sends the output so far, so that the command can
// follow a live stream, and it fails once nobody takes the output or the messages.
func (a *app) Read(p []byte) (int, error) {
	if err := a.out.Flush(); err != nil {
		return 0, err
	}
	if a.unheard > maxUnheard {
		return 0, errReported
	}
	return a.in.Read(p)
}

// eachID calls use for every ID of the arguments, or else of standard input.
// It reports a bad one and goes on.
func (a *app) eachID(o idfile.Options, args []string, use func(anyid.Value) error) (result error) {
	handle := func(item idfile.Item) error {
		if item.Err == nil {
			item.Err = use(item.Value)
		}
		switch {
		case item.Err == nil:
			return nil
		case len(args) == 0:
			a.warnf("line %d: %v", item.Line, item.Err)
		default:
			a.warnf("%v", item.Err)
		}
		result = errReported
		return nil
	}
	if len(args) == 0 {
		err := idfile.Read(a, o, handle)
		return cmp.Or(err, result)
	}
	if o.Column != "" {
		return usagef("--column is for standard input, not arguments")
	}
	for _, arg := range args {
		parser := o.Parser // a copy: one argument's form says nothing of the next one's
		v, err := parser.Parse(idfile.Clean(arg))
		_ = handle(idfile.Item{Value: v, Err: err})
	}
	return result
}
