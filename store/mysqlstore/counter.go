package mysqlstore

import (
	"context"
	"fmt"
	"math"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/witness"
)

// A counter has a row under its name, and each of its witnesses one under the
// name, a tab and the witness's ID. No counter's name has a tab.
const counterColumns = `
	name  VARBINARY(220) PRIMARY KEY,
	value BIGINT UNSIGNED NOT NULL
`

// Counter returns a counter kept in the table atomicgen_counters. It fails with
// [counter.ErrMissing] until [counter.Create] has made it.
//
// If the server later forgets a reservation of this source's, the source fails
// for good with [counter.ErrRegressed]: set the counter's row above every ID
// issued, and restart.
func (s *Store) Counter(name string) counter.Source {
	return witness.NewSource("mysqlstore", name, ledger{s, name})
}

type ledger struct {
	store *Store
	name  string
}

func (l ledger) witnessRow(id string) string { return l.name + "\t" + id }

// isWitness is a condition on a column of names. A newline sorts next after a tab.
func (l ledger) isWitness(column string) string {
	return column + ` BETWEEN ` + literal(l.name+"\t") + ` AND ` + literal(l.name+"\n")
}

func (l ledger) Witnesses(ctx context.Context) (ids []string, err error) {
	err = l.store.counters.use(ctx, func(ctx context.Context, c *session) error {
		rows, err := pairs[int64](ctx, c, `SELECT name, value FROM atomicgen_counters WHERE value > 0 AND `+l.isWitness("name"))
		ids = nil
		for name := range rows {
			ids = append(ids, name[len(l.witnessRow("")):])
		}
		return err
	})
	return ids, err
}

func (l ledger) Create(ctx context.Context, first int64) (created bool, err error) {
	if l.store.existingCountersOnly {
		return false, l.mustExist(ctx)
	}
	err = l.store.counters.write(ctx, l.name, func(ctx context.Context, c *session) (err error) {
		created, err = insertCounterRow(ctx, c, l.name, first-1)
		return err
	})
	return created, err
}

func (l ledger) mustExist(ctx context.Context) error {
	return l.store.counters.use(ctx, func(ctx context.Context, c *session) error {
		values, err := pairs[int64](ctx, c, `SELECT name, value FROM atomicgen_counters WHERE name = `+literal(l.name))
		if err == nil && len(values) == 0 {
			return witness.ErrMayNotCreate
		}
		return err
	})
}

// insertCounterRow leaves a row that exists alone.
func insertCounterRow(ctx context.Context, c *session, name string, value int64) (inserted bool, err error) {
	inserted, err = c.change(ctx, fmt.Sprintf(`INSERT INTO atomicgen_counters (name, value) VALUES (%s, %d)`, literal(name), value))
	if hasNumber(err, duplicateKey) {
		return false, nil
	}
	return inserted, err
}

func (l ledger) Reserve(ctx context.Context, n int, w witness.Witness) ([]counter.Range, error) {
	var start int64
	err := l.store.counters.write(ctx, l.name, func(ctx context.Context, c *session) (err error) {
		start, err = l.prepare(ctx, c, w)
		if err != nil {
			return err
		}
		if start > math.MaxInt64-int64(n) {
			return witness.Overflow(n)
		}
		return l.advance(ctx, c, w, start, start+int64(n))
	})
	if err != nil {
		return nil, err
	}
	return []counter.Range{{First: start + 1, Last: start + int64(n)}}, nil
}

// prepare returns the counter's value, once its row and the witness's exist and
// are as high as they should be.
func (l ledger) prepare(ctx context.Context, c *session, w witness.Witness) (int64, error) {
	own := l.witnessRow(w.ID)
	values, err := pairs[int64](ctx, c, `SELECT name, value FROM atomicgen_counters WHERE name IN (`+literal(l.name)+`, `+literal(own)+`) FOR UPDATE`)
	if err != nil {
		return 0, err
	}
	if min(values[l.name], values[own]) < w.Seen {
		return 0, w.Regressed()
	}
	start, exists := values[l.name]
	if !exists {
		return 0, witness.ErrMissing
	}
	if _, exists := values[own]; !exists {
		_, err = insertCounterRow(ctx, c, own, 0)
	}
	return start, err
}

// advance swaps the counter from start to end, and updates the witnesses in the
// same statement. It cannot add in place, because the assignments of an UPDATE
// with joins happen in no set order.
func (l ledger) advance(ctx context.Context, c *session, w witness.Witness, start, end int64) error {
	changed, err := c.change(ctx, fmt.Sprintf(`UPDATE atomicgen_counters AS counter
		JOIN atomicgen_counters AS own ON own.name = %[1]s AND own.value >= %[2]d
		LEFT JOIN atomicgen_counters AS other ON %[3]s AND other.name <> %[1]s AND other.value > %[5]d
		SET counter.value = %[6]d, own.value = greatest(own.value, %[6]d), other.value = 0
		WHERE counter.name = %[4]s AND counter.value = %[5]d`,
		literal(l.witnessRow(w.ID)), w.Seen, l.isWitness("other.name"), literal(l.name), start, end))
	if err == nil && !changed {
		return errOvertaken
	}
	return err
}
