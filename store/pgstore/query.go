package pgstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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

// query runs one statement as a transaction, and returns its rows once it has
// committed.
func query[T any](ctx context.Context, db DB, scan pgx.RowToFunc[T], sql string, params ...string) ([]T, error) {
	// This mode sends the statement, its parameters and the commit in one write.
	// The others prepare first, which a pooler may do on another connection.
	args := []any{pgx.QueryExecModeExec}
	for _, param := range params {
		args = append(args, param)
	}
	for limit := time.Millisecond; ; limit = min(2*limit, 50*time.Millisecond) {
		rows, err := db.Query(ctx, sql, args...)
		var result []T
		if err == nil {
			result, err = pgx.CollectRows(rows, scan)
		}
		// Above READ COMMITTED, the loser of a race is rolled back and must retry.
		if !hasCode(err, serializationFailure) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(rand.N(limit)):
		}
	}
}
