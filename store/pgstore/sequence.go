package pgstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/witness"
)

// ErrUnsuitableSequence reports a sequence that is missing, or that could repeat
// a value or give a negative one. Match it with [errors.Is].
var ErrUnsuitableSequence = errors.New("the sequence cannot be a counter")

// Sequence returns a counter that draws on a sequence, which INSERTs may go on
// using. The name is as nextval takes it, such as "public.orders_id_seq".
// The sequence must rise from 0 or more, and be logged and NO CYCLE. It may be
// moved up. If it goes back, the source fails as that of [Store.Counter] does.
// [counter.Create] makes one that is missing.
//
// Each reservation also updates a row of atomicgen_counters. A transaction that
// only calls nextval may write no log of its own, and PostgreSQL can then
// reissue its values after a crash.
func (s *Store) Sequence(name string) counter.Source {
	// The full name is the same however it was spelt, and the tab keeps its
	// witnesses apart from those of a row.
	const owner = `(SELECT chr(9) || identity FROM pg_identify_object('pg_class'::regclass, to_regclass($1::text), 0))`
	return witness.NewSource("pgstore", name, sequence{ledger{s, name, owner}})
}

type sequence struct{ ledger }

// Create need not wait for the disk. A sequence that a crash takes back is missing
// again, and the first reservation makes it durable.
func (s sequence) Create(ctx context.Context, first int64) (bool, error) {
	kinds, err := read(ctx, s.counters.db, pgx.RowTo[string], `SELECT relkind::text FROM pg_class WHERE oid = to_regclass($1::text)`, s.name)
	switch {
	case err != nil:
		return false, err
	case len(kinds) > 0 && kinds[0] == "S":
		return false, nil
	case len(kinds) > 0:
		return false, fmt.Errorf("%w: something other than a sequence has its name", ErrUnsuitableSequence)
	case s.existingOnly:
		return false, witness.ErrMayNotCreate
	}
	parts, err := read(ctx, s.counters.db, pgx.RowTo[string], `SELECT unnest(parse_ident($1::text))`, s.name)
	if err != nil {
		return false, err
	}
	err = s.counters.db.use(ctx, func(ctx context.Context, conn querier) error {
		_, err := conn.Exec(ctx, lockCreation+fmt.Sprintf(`CREATE SEQUENCE %s START %d`, pgx.Identifier(parts).Sanitize(), first))
		return err
	})
	if hasCode(err, duplicateRelation) {
		return false, nil
	}
	return err == nil, err
}

// duplicateRelation is the SQLSTATE that the loser of a race to create gets.
const duplicateRelation = "42P07"

// A draw is the row that reserveSQL returns, if the sequence exists.
type draw struct {
	Fault       string
	Regressed   bool
	First, Last int64
	// Scattered has every value, but only if another user came between them.
	Scattered []int64
	Settings  string // from commitDurably
}

// reserveSQL takes the sequence's position from "latest". That is NULL after a
// RESTART, up or down, and then only the first value drawn tells where it stood.
func (s sequence) reserveSQL() string {
	return `WITH sequence AS (
			SELECT seqrelid, latest,
				CASE
					WHEN seqcycle THEN 'it is CYCLE'
					WHEN relpersistence <> 'p' THEN 'it is unlogged'
					WHEN seqincrement < 0 THEN 'it counts down'
					ELSE '' END AS fault,
				` + s.remembered() + ` AND ($4::bigint = 0 OR latest IS NULL OR latest >= $4::bigint) AS intact,
				-- Asking for more than is left would use it up for nothing.
				least($2::int, greatest(1, div(seqmax::numeric - coalesce(latest, seqstart::numeric - seqincrement), seqincrement)))::int AS amount
			FROM (SELECT *, pg_sequence_last_value(seqrelid) AS latest FROM pg_sequence WHERE seqrelid = to_regclass($1::text) OFFSET 0) one
			JOIN pg_class ON pg_class.oid = seqrelid),
		drawn AS (
			SELECT fault, first, last, scattered, coalesce(latest, greatest(first, 0) - 1) AS before,
				NOT intact OR ($4::bigint > 0 AND latest IS NULL AND first <= $4::bigint) AS regressed
			FROM sequence, LATERAL (
				SELECT coalesce(min(v), 0) AS first, coalesce(max(v), 0) AS last,
					CASE WHEN max(v)::numeric - min(v) >= count(*) THEN array_agg(v) END AS scattered
				FROM (SELECT nextval(seqrelid) AS v FROM generate_series(1, amount) WHERE fault = '' AND intact) each) summary),
		reserved AS (SELECT before, last AS after FROM drawn WHERE fault = '' AND NOT regressed AND first >= 0),
		` + s.updateWitnesses() + `
		SELECT fault, regressed, first, last, scattered, ` + commitDurably + ` FROM drawn`
}

func (s sequence) Reserve(ctx context.Context, n int, w witness.Witness) ([]counter.Range, error) {
	rows, err := write(ctx, s.counters, pgx.RowToStructByPos[draw], s.reserveSQL(), s.params(n, w)...)
	switch {
	case hasCode(err, sequenceExhausted):
		return nil, witness.Overflow(n)
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, fmt.Errorf("%w: %w", ErrUnsuitableSequence, witness.Missing("CREATE SEQUENCE"))
	}
	d := rows[0]
	switch {
	case d.Fault != "":
		return nil, fmt.Errorf("%w: %s", ErrUnsuitableSequence, d.Fault)
	case d.Regressed:
		return nil, w.Regressed()
	case d.First < 0:
		return nil, fmt.Errorf("%w: it gave %d", ErrUnsuitableSequence, d.First)
	case d.Scattered == nil:
		return []counter.Range{{First: d.First, Last: d.Last}}, nil
	}
	slices.Sort(d.Scattered)
	return runs(d.Scattered), nil
}

// runs groups sorted values, which other users of the sequence may have split.
func runs(values []int64) (ranges []counter.Range) {
	for i, v := range values {
		if i > 0 && v-1 == values[i-1] {
			ranges[len(ranges)-1].Last = v
		} else {
			ranges = append(ranges, counter.Range{First: v, Last: v})
		}
	}
	return ranges
}
