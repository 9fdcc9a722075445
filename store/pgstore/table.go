package pgstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrNoTable reports a table that is missing and that the role may not create,
// or has no schema for. Match it with [errors.Is]. The package documentation has
// the DDL.
var ErrNoTable = errors.New("the table is missing and cannot be created")

// A table is created when a statement first misses it.
type table struct {
	db      database
	name    string // quoted, for use in SQL
	columns string
}

func newTable(db database, schema, name, columns string) table {
	id := pgx.Identifier{name}
	if schema != "" {
		id = pgx.Identifier{schema, name}
	}
	return table{db, id.Sanitize(), columns}
}

// lockCreation makes creators take turns, since IF NOT EXISTS fails when two
// run at once. The number is "atomicge" in ASCII.
const lockCreation = `SELECT pg_advisory_xact_lock(x'61746f6d69636765'::bigint);`

// ensure calls run, and if that misses the table, creates it and calls run again.
func (t table) ensure(ctx context.Context, run func() error) error {
	if err := run(); !hasCode(err, undefinedTable) {
		return err
	}
	if err := t.create(ctx); err != nil {
		return err
	}
	return run()
}

func (t table) create(ctx context.Context) error {
	// With no arguments pgx sends both statements as they are, in one message,
	// which makes them one transaction.
	err := t.db.use(ctx, func(ctx context.Context, conn querier) error {
		_, err := conn.Exec(ctx, lockCreation+`CREATE TABLE IF NOT EXISTS `+t.name+` (`+t.columns+`)`)
		return err
	})
	if hasCode(err, insufficientPrivilege) || hasCode(err, invalidSchemaName) {
		return fmt.Errorf("%w: %w; have an administrator create %s with the DDL in "+
			"`go doc github.com/atomicgen/atomicgen/store/pgstore`", ErrNoTable, err, t.name)
	}
	if err != nil {
		return fmt.Errorf("create table %s: %w", t.name, err)
	}
	return nil
}
