package pgstore

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/atomicgen/atomicgen/internal/await"
)

// A DB is a *pgxpool.Pool, or a wrapper around one. It must be safe for
// concurrent use, and run each statement outside any open transaction.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	// BeginTx keeps out a [pgx.Tx], which lacks it and could roll a swap back.
	BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error)
}

// SQLSTATE codes.
const (
	serializationFailure  = "40001"
	undefinedTable        = "42P01"
	insufficientPrivilege = "42501"
	invalidSchemaName     = "3F000"
)

func hasCode(err error, code string) bool {
	var refusal *pgconn.PgError
	return errors.As(err, &refusal) && refusal.Code == code
}

// commitDurably is an expression that makes its transaction wait for the disk.
// The setting counts as it is at the commit, and reverts after it.
const commitDurably = `set_config('synchronous_commit',
	coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)`

// firstColumn scans a row whose second column is that of commitDurably.
func firstColumn[T any](row pgx.CollectableRow) (value T, err error) {
	err = row.Scan(&value, nil)
	return value, err
}

// query runs one statement as a transaction, and returns its rows once it has
// committed.
func query[T any](ctx context.Context, db DB, scan pgx.RowToFunc[T], sql string, params ...string) ([]T, error) {
	// This mode sends the statement, its parameters and the commit in one write.
	// The others prepare first, which a pooler may do on another connection.
	args := []any{pgx.QueryExecModeExec}
	for _, param := range params {
		args = append(args, param)
	}
	var result []T
	err := await.Backoff{First: time.Millisecond, Longest: 50 * time.Millisecond}.Retry(ctx, func() (bool, error) {
		rows, err := db.Query(ctx, sql, args...)
		if err == nil {
			result, err = pgx.CollectRows(rows, scan)
		}
		// Above READ COMMITTED, the loser of a race is rolled back and must retry.
		return hasCode(err, serializationFailure), err
	})
	return result, err
}
