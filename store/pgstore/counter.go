package pgstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/store/internal/highwater"
)

// ErrUnsuitableSequence reports a sequence that is missing, or that could repeat
// a value or give a negative one. Match it with [errors.Is].
var ErrUnsuitableSequence = errors.New("the sequence cannot be a counter")

const counterColumns = `
	name  text COLLATE "C" PRIMARY KEY,
	value bigint NOT NULL CHECK (value >= 0)
`

// SQLSTATE codes.
const (
	numericOverflow   = "22003"
	sequenceExhausted = "2200H"
)

// A source is a named counter, and the way to reserve from it.
type source struct {
	name string
	seen highwater.Mark
	// regressed is final, since other users may take the counter past the mark
	// again while it is still below IDs that they were given.
	regressed atomic.Pointer[error]
	reserve   func(ctx context.Context, name string, n int, seen int64) ([]counter.Range, error)
}

func (s *source) Reserve(ctx context.Context, n int) ([]counter.Range, error) {
	if err := highwater.CheckRequest(s.name, n); err != nil {
		return nil, err
	}
	if err := s.regressed.Load(); err != nil {
		return nil, *err
	}
	ranges, err := s.reserve(ctx, s.name, n, s.seen.Load())
	if hasCode(err, numericOverflow) || hasCode(err, sequenceExhausted) {
		err = fmt.Errorf("%w: fewer than %d IDs are left", counter.ErrOverflow, n)
	}
	if err != nil {
		err = fmt.Errorf("pgstore: counter %q: %w", s.name, err)
		if errors.Is(err, counter.ErrRegressed) {
			s.regressed.Store(&err)
		}
		return nil, err
	}
	s.seen.Raise(ranges[len(ranges)-1].Last)
	return ranges, nil
}

// Counter returns a counter kept in a row of the table atomicgen_counters. Its
// first use creates it, and its first ID is 1. If the row is later found missing
// or lower than this source has seen it, the source fails for good with
// [counter.ErrRegressed]: set the row above every ID issued, and restart.
func (s *Store) Counter(name string) counter.Source {
	return &source{name: name, reserve: s.reserveRow}
}

func (s *Store) reserveRow(ctx context.Context, name string, n int, seen int64) ([]counter.Range, error) {
	sql, params := s.addTo("$1", "$2::bigint"), []string{name, strconv.Itoa(n)}
	if seen > 0 {
		sql = `UPDATE ` + s.counters.name + ` SET value = value + $2::bigint WHERE name = $1 AND value >= $3::bigint`
		params = append(params, strconv.FormatInt(seen, 10))
	}
	lasts, err := write(ctx, s.db, s.counters, firstColumn[int64], sql+` RETURNING value, `+commitDurably, params...)
	switch {
	case err != nil:
		return nil, err
	case len(lasts) == 0 || lasts[0] < int64(n):
		return nil, fmt.Errorf("%w: it had reached %d", counter.ErrRegressed, seen)
	}
	return []counter.Range{{First: lasts[0] - int64(n) + 1, Last: lasts[0]}}, nil
}

// addTo returns a statement that adds to a row, creating it if need be.
func (s *Store) addTo(name, amount string) string {
	return `INSERT INTO ` + s.counters.name + ` AS c (name, value) VALUES (` + name + `, ` + amount + `)
		ON CONFLICT (name) DO UPDATE SET value = c.value + excluded.value`
}

// Sequence returns a counter that draws on an existing sequence, which INSERTs
// may go on using. The name is as nextval takes it, such as "public.orders_id_seq".
// The sequence must rise from 0 or more, and be logged and NO CYCLE. If it is
// set back, the source fails as that of [Store.Counter] does.
//
// Each reservation also updates a row of atomicgen_counters. A transaction that
// only calls nextval may write no log of its own, and PostgreSQL can then
// reissue its values after a crash.
func (s *Store) Sequence(name string) counter.Source {
	return &source{name: name, reserve: s.reserveSequence}
}

func (s *Store) reserveSequence(ctx context.Context, name string, n int, seen int64) ([]counter.Range, error) {
	// The row's name is empty, which no counter's can be.
	sql := `WITH logged AS (` + s.addTo("''", "1") + ` RETURNING ` + commitDurably + `),
		sequence AS (
			SELECT seqrelid, CASE
				WHEN seqcycle THEN 'it is CYCLE'
				WHEN relpersistence <> 'p' THEN 'it is unlogged'
				WHEN seqincrement < 0 THEN 'it counts down'
				ELSE '' END AS fault,
				$3::bigint > 0 AND coalesce(latest, 0) < $3::bigint AS regressed,
				-- Asking for more than is left would use it up for nothing.
				least($2::int, greatest(1, div(seqmax::numeric - coalesce(latest, seqstart::numeric - seqincrement), seqincrement)))::int AS amount
			FROM (SELECT *, pg_sequence_last_value(seqrelid) AS latest FROM pg_sequence WHERE seqrelid = to_regclass($1)) one
			JOIN pg_class ON pg_class.oid = seqrelid)
		SELECT fault, regressed, first, last, scattered FROM sequence, logged, LATERAL (
			-- The values are sent one by one only if another user came between them.
			SELECT coalesce(min(v), 0) AS first, coalesce(max(v), 0) AS last,
				CASE WHEN max(v)::numeric - min(v) >= count(*) THEN array_agg(v) END AS scattered
			FROM (SELECT nextval(seqrelid) AS v FROM generate_series(1, amount) WHERE fault = '' AND NOT regressed) each) drawn`
	type drawn struct {
		Fault       string
		Regressed   bool
		First, Last int64
		Scattered   []int64
	}
	rows, err := write(ctx, s.db, s.counters, pgx.RowToStructByPos[drawn], sql, name, strconv.Itoa(n), strconv.FormatInt(seen, 10))
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, fmt.Errorf("%w: there is no sequence of that name", ErrUnsuitableSequence)
	case rows[0].Fault != "":
		return nil, fmt.Errorf("%w: %s", ErrUnsuitableSequence, rows[0].Fault)
	case rows[0].Regressed:
		return nil, fmt.Errorf("%w: it had reached %d", counter.ErrRegressed, seen)
	case rows[0].First < 0:
		return nil, fmt.Errorf("%w: it gave %d", ErrUnsuitableSequence, rows[0].First)
	case rows[0].Scattered == nil:
		return []counter.Range{{First: rows[0].First, Last: rows[0].Last}}, nil
	}
	slices.Sort(rows[0].Scattered)
	return runs(rows[0].Scattered), nil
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
