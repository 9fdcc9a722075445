package mysqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen/store/internal/stored"
	"github.com/atomicgen/atomicgen/worker"
)

// A row is one record, named by SQL literals.
type row struct {
	session        *session
	namespace, key string
}

func newRow(c *session, namespace, key string) row { return row{c, literal(namespace), literal(key)} }

func (r row) where() string {
	return ` WHERE namespace = ` + r.namespace + ` AND record_key = ` + r.key
}

func (r row) swap(ctx context.Context, prev, next []byte) ([]byte, error) {
	for {
		if won, err := r.replace(ctx, prev, next); won || err != nil {
			return next, err
		}
		current, err := r.readLocked(ctx)
		switch {
		case err != nil:
			return nil, err
		case stored.Equal(current, next):
			// An earlier try got through. InnoDB shows a commit before it is on
			// disk, so write it again, which waits for that.
			prev = next
		case !stored.Equal(current, prev):
			return current, nil
		}
	}
}

func (r row) replace(ctx context.Context, prev, next []byte) (won bool, err error) {
	statement := `INSERT INTO atomicgen_records (namespace, record_key, value) VALUES (` + r.namespace + `, ` + r.key + `, ` + literal(next) + `)`
	if prev != nil {
		statement = `UPDATE atomicgen_records SET value = ` + literal(next) + `, revision = revision + 1` + r.where() + ` AND value = ` + literal(prev)
	}
	won, err = r.session.change(ctx, statement)
	if hasNumber(err, duplicateKey) {
		return false, nil
	}
	return won, err
}

// readLocked returns nil for a missing row. Its lock makes it see the latest commit,
// and nothing uncommitted, at every isolation level.
func (r row) readLocked(ctx context.Context) ([]byte, error) {
	var value string
	err := r.session.queryRow(ctx, `SELECT value FROM atomicgen_records`+r.where()+` FOR UPDATE`).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return []byte(value), err
}

// startSQL is the second in which the server started. It is exact, because the server
// counts Uptime up to the statement's own timestamp. UUID_SHORT holds the start too,
// but each call advances a counter that in time carries into it.
const startSQL = `(SELECT unix_timestamp() - variable_value
	FROM /*M! information_schema.session_status */ /*!50709 performance_schema.session_status */
	WHERE variable_name = 'Uptime')`

// historySQL differs after a restart or a failover, and after the restore of a dump,
// which makes the table anew.
const historySQL = `concat_ws(' ', ` + startSQL + `, @@server_id, @@port, hex(left(@@hostname, 64)),
	(SELECT floor(unix_timestamp(create_time)) FROM information_schema.tables
		WHERE table_schema = database() AND table_name = 'atomicgen_records'))`

// selectInUTC starts a SELECT, for MariaDB and for MySQL, in a zone that repeats
// no hour. In another, create_time could be ambiguous.
const selectInUTC = `/*M! SET STATEMENT time_zone = '+00:00' FOR */ SELECT /*+ SET_VAR(time_zone = '+00:00') */ `

// read is one statement, which takes no lock. It fails on a replica, whose value may
// be stale. It returns the server's time, and if asked its history.
func (r row) read(ctx context.Context, withHistory bool) ([]byte, worker.Server, error) {
	if withHistory && r.session.hasHistory() {
		current, server, err := r.readAfter(ctx, selectInUTC+historySQL)
		if !isUnavailable(err) {
			return current, server, err
		}
		// The refusal may be about the table, so ask for the history alone.
		if alone := r.session.queryRow(ctx, selectInUTC+historySQL).Scan(new(string)); !isUnavailable(alone) {
			return nil, worker.Server{}, errors.Join(err, alone)
		}
	}
	return r.readAfter(ctx, `SELECT ''`)
}

// readAfter completes a SELECT whose first column is the history.
func (r row) readAfter(ctx context.Context, start string) (current []byte, server worker.Server, err error) {
	var micros int64
	var switches string
	var value sql.NullString
	err = r.session.queryRow(ctx, start+`, timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(6)), `+r.session.readOnlySQL()+
		`, (SELECT value FROM atomicgen_records`+r.where()+`)`).Scan(&server.History, &micros, &switches, &value)
	if err != nil {
		return nil, worker.Server{}, err
	}
	if slices.ContainsFunc(strings.Fields(switches), isOn) {
		return nil, worker.Server{}, ErrReadOnly
	}
	if value.Valid {
		current = []byte(value.String)
	}
	server.Time = time.UnixMicro(micros)
	return current, server, nil
}
