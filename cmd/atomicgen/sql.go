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
		Long: `Print immutable functions for PostgreSQL 14 or later, or for MySQL and MariaDB:

  NAME_time(id)      the start of the ID's tick
  NAME_worker(id)    the worker of a 64-bit ID
  NAME_lowest(time)  the lowest ID of the tick that holds a time

The first two give NULL for a value that is no such ID. Before the epoch,
NAME_lowest gives the lowest ID of all, and from expiry the highest value of the
column's type, so that a range may reach past either.

A time is a timestamptz, or in MySQL a DATETIME(6) in UTC, up to the year 9999.
NAME is that of the preset or the kind, or "id" for a custom layout.

In PostgreSQL the script replaces any functions of the same names. In MySQL that
would lose their grants, so it leaves them alone, and fails if they differ.`,
		Example: `  atomicgen sql | psql
  atomicgen sql --layout discord --name app.message_id | psql
  atomicgen sql --dialect mysql --kind ulid --type binary | mysql shop`,
		Args: cobra.NoArgs,
	}
	ordered := addOrderedFlags(cmd)
	dialect := choiceFlag(cmd, "dialect", "postgres", "database", "postgres", "mysql")
	columnType := choiceFlag(cmd, "type", "", "column of a 128-bit ID, if not uuid, which in MySQL is CHAR(36)", "uuid", "binary")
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
