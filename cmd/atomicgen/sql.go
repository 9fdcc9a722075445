package main

import (
	"cmp"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/sqlfunc"
	"github.com/spf13/cobra"
)

func (a *app) sqlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Print SQL functions that read IDs",
		Long: `Print a script that creates immutable SQL functions, for PostgreSQL 14 or later,
or for MySQL and MariaDB. A tick is the unit of time in an ID, usually 1 ms.

  NAME_time(id)      the start of the ID's tick
  NAME_worker(id)    the worker ID of a 64-bit ID
  NAME_lowest(time)  the lowest ID of the tick that holds a time

The first two return NULL for a value that is not an ID of this kind. For a time
before the first that an ID can hold, NAME_lowest returns the lowest ID of all.
For a time after the last, it returns the highest value of the column's type. So
a range of time may reach past either end.

A time is a timestamptz, or in MySQL a DATETIME(6) in UTC, up to the year 9999.
Without --name, NAME is the name of the preset layout or of the kind. For a
custom layout it is "id".

In PostgreSQL the script replaces any functions of the same names. In MySQL that
would lose their grants, so there the script leaves them alone, and fails if
their definitions differ.`,
		Example: `  atomicgen sql | psql
  atomicgen sql --layout discord --name app.message_id | psql
  atomicgen sql --dialect mysql --kind ulid --type binary | mysql shop`,
		Args: cobra.NoArgs,
	}
	ordered := addOrderedFlags(cmd)
	dialect := choiceFlag(cmd, "dialect", "postgres", "database", "postgres", "mysql")
	columnType := choiceFlag(cmd, "type", "", "column type of a 128-bit ID (the default is uuid, which in MySQL means CHAR(36))", "uuid", "binary")
	name := cmd.Flags().String("name", "", "start of the functions' names, as NAME or SCHEMA.NAME")
	cmd.RunE = func(*cobra.Command, []string) error {
		kind, err := ordered.resolve(cmd)
		if err != nil {
			return err
		}
		if kind == anyid.Snowflake && *columnType != "" {
			return usagef("--type is for 128-bit IDs: a 64-bit one is a bigint")
		}
		defaultName := *ordered.kind
		if kind == anyid.Snowflake {
			defaultName = layoutName(*ordered.layout)
		}
		script, err := sqlfunc.Script(sqlfunc.Options{
			MySQL: *dialect == "mysql", Name: cmp.Or(*name, defaultName),
			Kind: kind, Layout: *ordered.layout, Binary: *columnType == "binary",
		})
		if err != nil {
			return usageError{err}
		}
		a.printf("%s", script)
		return nil
	}
	return cmd
}

// layoutName returns a name for the layout that SQL reads with no quotes.
func layoutName(l atomicgen.Layout) string {
	if l.String() == l.Spec().String() {
		return "id"
	}
	return strings.ReplaceAll(l.String(), "-", "_")
}
