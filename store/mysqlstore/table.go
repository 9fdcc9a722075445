package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/atomicgen/atomicgen/internal/await"
	"github.com/atomicgen/atomicgen/store/internal/dedicated"
)

// A table is created when a write first misses it.
type table struct {
	name, columns string
	conn          *dedicated.Conn[lender]
	orphans       *orphans
}

func newTable(conn *dedicated.Conn[lender], name, columns string) table {
	return table{name, columns, conn, newOrphans()}
}

// An operation is what one call does in its session.
type operation func(context.Context, *session) error

// use runs an operation that takes no lock.
func (t table) use(ctx context.Context, op operation) error {
	return t.conn.Use(ctx, func(ctx context.Context, from lender) (dead bool, err error) {
		err = from.lend(ctx, func(c *session) error { return op(ctx, c) })
		return isDead(err), err
	})
}

// write runs an operation that changes the named row, once the server is not stuck
// on earlier ones. It leaves the connection to other calls while it waits.
func (t table) write(ctx context.Context, row string, op operation) error {
	return await.Backoff{First: 10 * time.Millisecond, Longest: 500 * time.Millisecond}.Retry(ctx, func() (again bool, err error) {
		err = t.use(ctx, func(ctx context.Context, c *session) error {
			if err := c.refresh(ctx); err != nil {
				return err
			}
			// A replica takes an administrator's writes, and keeps them to itself.
			if c.readOnly() {
				return ErrReadOnly
			}
			return t.orphans.limit(ctx, c, row, func(labelled *session) error { return t.retry(ctx, labelled, op) })
		})
		return errors.Is(err, errStalled), err
	})
}

// errOvertaken has a write start again, since another client got in first.
var errOvertaken = errors.New("other clients keep changing the row")

// retry runs an operation, again if it had to create the table or lost to another client.
func (t table) retry(ctx context.Context, c *session, op operation) error {
	err := await.Backoff{First: time.Millisecond, Longest: 50 * time.Millisecond}.Retry(ctx, func() (again bool, err error) {
		err = op(ctx, c)
		if hasNumber(err, noSuchTable) {
			err = t.create(ctx, c)
			return err == nil, err
		}
		return errors.Is(err, errOvertaken) || hasNumber(err, deadlock, recordChanged, groupConflict), err
	})
	if hasNumber(err, readOnlyOption, readOnlyTransaction, readOnlyMode) {
		return fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	return err
}

func (t table) create(ctx context.Context, c *session) error {
	_, err := c.change(ctx, `CREATE TABLE IF NOT EXISTS `+t.name+` (`+t.columns+`) ENGINE = InnoDB`)
	if hasNumber(err, tableAccessDenied) {
		return fmt.Errorf("%w: %w; have an administrator create %s with the DDL in "+
			"`go doc github.com/atomicgen/atomicgen/store/mysqlstore`", ErrNoTable, err, t.name)
	}
	if err != nil {
		return fmt.Errorf("create table %s: %w", t.name, err)
	}
	return nil
}
