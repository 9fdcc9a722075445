package pgstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/witness"
)

const counterColumns = `
	name  text COLLATE "C" PRIMARY KEY,
	value bigint NOT NULL CHECK (value >= 0)
`

// Counter returns a counter kept in a row of the table atomicgen_counters. It
// fails with [counter.ErrMissing] until [counter.Create] has made it.
//
// If the database later loses one of this source's reservations, the source
// fails for good with [counter.ErrRegressed], even if others have since taken
// the counter further. Set the row above every ID issued, and restart.
func (s *Store) Counter(name string) counter.Source {
	return witness.NewSource("pgstore", name, rowCounter{ledger{s, name, `$1::text`}})
}

// A ledger is what rows and sequences share: their witnesses. Each is a row of
// atomicgen_counters named OWNER, a tab and an ID. No counter's name has a tab.
//
// Its statements have the name as $1. Those that reserve have the amount as $2,
// the witness's ID as $3, and the value that it has seen as $4.
type ledger struct {
	*Store
	name  string
	owner string // SQL for OWNER
}

// isWitness is SQL that selects the counter's witnesses, as a range of the index.
func (l ledger) isWitness() string {
	return `name > ` + l.owner + ` || chr(9) AND name < ` + l.owner + ` || chr(10)`
}

// ownWitness is SQL for the name of the caller's.
func (l ledger) ownWitness() string { return l.owner + ` || chr(9) || $3::text` }

// remembered is SQL that is true if the caller's witness has not gone back.
func (l ledger) remembered() string {
	return `coalesce((SELECT value FROM ` + l.counters.name + ` WHERE name = ` + l.ownWitness() + `), 0) >= $4::bigint`
}

// updateWitnesses is SQL that continues a WITH, in which the query "reserved"
// gives the counter's value before and after, if anything was reserved.
func (l ledger) updateWitnesses() string {
	return `raised AS (
			INSERT INTO ` + l.counters.name + ` AS w (name, value) SELECT ` + l.ownWitness() + `, after FROM reserved
			ON CONFLICT (name) DO UPDATE SET value = greatest(w.value, excluded.value)),
		zeroed AS (
			UPDATE ` + l.counters.name + ` SET value = 0 FROM reserved
			WHERE ` + l.isWitness() + ` AND name <> ` + l.ownWitness() + ` AND value > before)`
}

func (l ledger) params(n int, w witness.Witness) []string {
	return []string{l.name, strconv.Itoa(n), w.ID, strconv.FormatInt(w.Seen, 10)}
}

func (l ledger) Witnesses(ctx context.Context) ([]string, error) {
	ids, err := read(ctx, l.counters.db, pgx.RowTo[string],
		`SELECT right(name, 16) FROM `+l.counters.name+` WHERE `+l.isWitness()+` AND value > 0`, l.name)
	if hasCode(err, undefinedTable) {
		return nil, nil
	}
	return ids, err
}

type rowCounter struct{ ledger }

func (c rowCounter) Create(ctx context.Context, first int64) (bool, error) {
	if c.existingOnly {
		return false, c.mustExist(ctx)
	}
	sql := `INSERT INTO ` + c.counters.name + ` (name, value) VALUES ($1::text, $2::bigint)
		ON CONFLICT (name) DO NOTHING RETURNING value, ` + commitDurably
	inserted, err := write(ctx, c.counters, firstColumn[int64], sql, c.name, strconv.FormatInt(first-1, 10))
	return len(inserted) > 0, err
}

func (c rowCounter) mustExist(ctx context.Context) error {
	values, err := read(ctx, c.counters.db, pgx.RowTo[int64], `SELECT value FROM `+c.counters.name+` WHERE name = $1::text`, c.name)
	if hasCode(err, undefinedTable) || err == nil && len(values) == 0 {
		return witness.ErrMayNotCreate
	}
	return err
}

func (c rowCounter) Reserve(ctx context.Context, n int, w witness.Witness) ([]counter.Range, error) {
	sql := `WITH reserved AS (
			UPDATE ` + c.counters.name + ` SET value = value + $2::bigint
			WHERE name = $1::text AND value >= $4::bigint AND ` + c.remembered() + `
			RETURNING value - $2::bigint AS before, value AS after),
		` + c.updateWitnesses() + `
		SELECT after, ` + commitDurably + ` FROM reserved`
	lasts, err := write(ctx, c.counters, firstColumn[int64], sql, c.params(n, w)...)
	switch {
	case hasCode(err, numericOverflow):
		return nil, witness.Overflow(n)
	case errors.Is(err, ErrNoTable) && w.Seen == 0:
		return nil, fmt.Errorf("%w; %w", witness.ErrMissing, err)
	case err != nil:
		return nil, err
	case len(lasts) == 0 && w.Seen == 0:
		return nil, witness.ErrMissing
	case len(lasts) == 0:
		return nil, w.Regressed()
	}
	return []counter.Range{{First: lasts[0] - int64(n) + 1, Last: lasts[0]}}, nil
}
