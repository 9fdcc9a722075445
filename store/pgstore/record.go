package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/atomicgen/atomicgen/worker"
)

// A record is one row of atomicgen_records. Its statements have the table's name as
// $1, the namespace as $2 and the key as $3, and each returns one [answer].
type record struct {
	table          table
	history        string // SQL for the server's history
	namespace, key string
}

const whereRecord = ` WHERE namespace = $2 AND key = $3`

// An answer is a record's value, nil if it has none, and the server that gave it.
type answer struct {
	value  []byte
	server worker.Server
}

// selectAnswer returns the SELECT for an answer, given the query for its value. The
// caller adds one more column.
func (r record) selectAnswer(value string) string {
	return `SELECT (` + value + `), ` + r.history + `, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint, `
}

// scanAnswer also returns the text of the caller's column.
func scanAnswer(row pgx.CollectableRow) (a answer, last string, err error) {
	var value *string
	var micros int64
	err = row.Scan(&value, &a.server.History, &micros, &last)
	if value != nil {
		a.value = []byte(*value)
	}
	a.server.Time = time.UnixMicro(micros)
	return a, last, err
}

// read takes no lock and writes nothing. It fails on a standby, whose value may be stale.
func (r record) read(ctx context.Context) (answers []answer, err error) {
	sql := r.selectAnswer(`SELECT value FROM `+r.table.name+whereRecord) + `current_setting('transaction_read_only')`
	scan := func(row pgx.CollectableRow) (answer, error) {
		a, readOnly, err := scanAnswer(row)
		if readOnly == "on" {
			return answer{}, errReadOnly
		}
		return a, err
	}
	err = r.table.ensure(ctx, func() (err error) {
		answers, err = read(ctx, r.table.db, scan, sql, r.table.name, r.namespace, r.key)
		return err
	})
	return answers, err
}

// swap writes the row back unchanged if it loses. That returns the winner's value,
// which a read in the same statement would be too early to see, and makes it durable
// however it was committed.
func (r record) swap(ctx context.Context, prev, next []byte) ([]answer, error) {
	params := []string{r.table.name, r.namespace, r.key, string(next)}
	change := `INSERT INTO ` + r.table.name + ` AS r (namespace, key, value) VALUES ($2, $3, $4)
		ON CONFLICT (namespace, key) DO UPDATE SET value = r.value`
	if prev != nil {
		params = append(params, string(prev))
		change = `UPDATE ` + r.table.name + ` SET value = CASE WHEN value = $5 THEN $4 ELSE value END` + whereRecord
	}
	sql := `WITH changed AS (` + change + ` RETURNING value) ` + r.selectAnswer(`SELECT value FROM changed`) + commitDurably
	scan := func(row pgx.CollectableRow) (answer, error) {
		a, _, err := scanAnswer(row)
		return a, err
	}
	return write(ctx, r.table, scan, sql, params...)
}
