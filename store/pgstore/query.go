package pgstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/internal/await"
)

// SQLSTATE codes.
const (
	featureNotSupported   = "0A000"
	numericOverflow       = "22003"
	sequenceExhausted     = "2200H"
	readOnlyTransaction   = "25006"
	invalidSchemaName     = "3F000"
	serializationFailure  = "40001"
	insufficientPrivilege = "42501"
	undefinedFunction     = "42883"
	undefinedTable        = "42P01"
)

func hasCode(err error, code string) bool {
	var refusal *pgconn.PgError
	return errors.As(err, &refusal) && refusal.Code == code
}

// commitDurably is a column that makes its transaction wait for the disk, and
// lets warnings, but nothing less, through to the client. The settings count as
// they are at the commit, and revert after it.
const commitDurably = `set_config('synchronous_commit',
	coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)
	|| set_config('client_min_messages', 'warning', true)`

// firstColumn scans a row whose second column is commitDurably.
func firstColumn[T any](row pgx.CollectableRow) (value T, err error) {
	err = row.Scan(&value, nil)
	return value, err
}

var (
	errUnconfirmed = errors.New("the server warned at the commit, as it does when the wait for a synchronous standby is cancelled")
	errReadOnly    = errors.New("the server is a standby, or the session is read-only; connect to the primary")
)

// write runs a statement whose rows have the column commitDurably, and returns
// them once they are durable. It creates the table if that is missing.
func write[T any](ctx context.Context, t table, scan pgx.RowToFunc[T], sql string, params ...string) (rows []T, err error) {
	err = t.ensure(ctx, func() error {
		return t.db.transact(ctx, func(ctx context.Context, conn querier) (err error) {
			var watcher commitWatcher
			if pooled, ok := conn.(*pgxpool.Conn); ok {
				stop := watcher.watch(pooled.Conn().PgConn())
				defer stop()
			}
			rows, err = query(ctx, conn, scan, sql, params)
			switch {
			case err != nil:
				return err
			case ctx.Err() != nil: // pgx may have passed the cancellation on to the server
				return fmt.Errorf("the commit is unconfirmed: %w", ctx.Err())
			case watcher.warned && len(rows) > 0:
				return errUnconfirmed
			}
			return nil
		})
	})
	return rows, err
}

// read runs a statement that changes nothing.
func read[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, params ...string) (rows []T, err error) {
	err = db.transact(ctx, func(ctx context.Context, conn querier) (err error) {
		rows, err = query(ctx, conn, scan, sql, params)
		return err
	})
	return rows, err
}

// transact calls run until its statement is not rolled back for losing a race, as
// happens above READ COMMITTED.
func (d database) transact(ctx context.Context, run func(context.Context, querier) error) error {
	return await.Backoff{First: time.Millisecond, Longest: 50 * time.Millisecond}.Retry(ctx, func() (bool, error) {
		err := d.use(ctx, run)
		return hasCode(err, serializationFailure), err
	})
}

// query runs one statement as a transaction, and returns the rows once that has committed.
func query[T any](ctx context.Context, conn querier, scan pgx.RowToFunc[T], sql string, params []string) ([]T, error) {
	// This mode sends the statement, its parameters and the commit in one write.
	// The others prepare first, which a pooler may do on another connection.
	args := []any{pgx.QueryExecModeExec}
	for _, param := range params {
		args = append(args, param)
	}
	rows, err := conn.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// A commitWatcher notices a warning that follows a statement, and so comes from
// its commit. That is the only sign of a cancelled wait for a standby. pgx gives
// warnings to a handler that only the pool's owner can set, so the watcher reads
// the connection's trace, which has a write for each message.
type commitWatcher struct{ warned bool }

func (w *commitWatcher) watch(conn *pgconn.PgConn) (stop func()) {
	conn.Frontend().Trace(w, pgproto3.TracerOptions{SuppressTimestamps: true})
	return func() {
		if !conn.IsClosed() { // pgx goes on using a closed one, to say goodbye
			conn.Frontend().Untrace()
		}
	}
}

func (w *commitWatcher) Write(message []byte) (int, error) {
	switch {
	case bytes.HasPrefix(message, []byte("B\tCommandComplete\t")):
		w.warned = false
	case bytes.HasPrefix(message, []byte("B\tNoticeResponse\t")):
		w.warned = true
	}
	return len(message), nil
}
