package pgstore

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/atomicgen/atomicgen/store/internal/dedicated"
	"github.com/atomicgen/atomicgen/store/internal/stored"
	"github.com/atomicgen/atomicgen/worker"
)

// A Store is a [worker.Store] in a PostgreSQL table. It is safe for concurrent use.
type Store struct {
	schema            string
	existingOnly      bool
	records, counters table
	// historyDenied is set once the server has refused historySQL.
	historyDenied atomic.Bool
}

var _ worker.Describer = (*Store)(nil)

// An Option configures a [Store].
type Option func(*Store)

// WithSchema keeps the table in the named schema, which must exist, whatever
// the search_path. The name is taken literally, with its case.
func WithSchema(name string) Option { return func(s *Store) { s.schema = name } }

// ExistingCountersOnly forbids counter.Create to make a counter or a sequence: a
// missing one gives counter.ErrMissing. It suits a program whose start-up code
// creates its counters everywhere but in production.
func ExistingCountersOnly() Option { return func(s *Store) { s.existingOnly = true } }

// The "C" collation keeps the index valid when the system's locales change.
const recordColumns = `
	namespace text COLLATE "C" NOT NULL,
	key       text COLLATE "C" NOT NULL,
	value     text NOT NULL,
	PRIMARY KEY (namespace, key)
`

// New returns a store on db, which stays the caller's to close. It does no I/O.
func New(db DB, opts ...Option) *Store {
	s := &Store{}
	for _, opt := range opts {
		opt(s)
	}
	s.records = newTable(newDatabase(db, dedicated.Records), s.schema, "atomicgen_records", recordColumns)
	s.counters = newTable(newDatabase(db, dedicated.Counters), s.schema, "atomicgen_counters", counterColumns)
	return s
}

// CloseIdleConnections closes the store's own connections, which otherwise close 3 s
// after their last call. It leaves the pool open. A later call connects again.
func (s *Store) CloseIdleConnections() {
	s.records.db.CloseIfIdle()
	s.counters.db.CloseIfIdle()
}

// List implements [worker.Store]. It only reads: a missing table has no records.
func (s *Store) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	type pair struct{ Key, Value string }
	records, err := read(ctx, s.records.db, pgx.RowToStructByPos[pair],
		`SELECT key, value FROM `+s.records.name+` WHERE namespace = $1`, namespace)
	if err != nil && !hasCode(err, undefinedTable) {
		return nil, fmt.Errorf("pgstore: list %q: %w", namespace, err)
	}
	values := make(map[string][]byte, len(records))
	for _, r := range records {
		values[r.Key] = []byte(r.Value)
	}
	return values, nil
}

// Swap implements [worker.Store].
func (s *Store) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	current, _, err := s.swap(ctx, noHistorySQL, namespace, key, prev, next)
	return current, err
}

// historySQL is a column. The server's start differs after a restart or a failover,
// and the path of the table's file after a TRUNCATE, the restore of a dump, or the
// replacement of the database by a copy. Whole numbers read the same under every
// session's settings.
const historySQL = `(extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint::text
	|| ' ' || coalesce(pg_relation_filepath($1::text::regclass), '')`

// noHistorySQL is an empty column that takes the same parameter, the table's name.
const noHistorySQL = `left($1::text, 0)`

// DescribedSwap implements [worker.Describer]. The history is empty where
// pg_postmaster_start_time or pg_relation_filepath is missing or revoked.
func (s *Store) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, worker.Server, error) {
	if !s.historyDenied.Load() {
		current, server, err := s.swap(ctx, historySQL, namespace, key, prev, next)
		if !isDenial(err) {
			return current, server, err
		}
		// The denial may be about the table, so ask for the history alone.
		if _, alone := read(ctx, s.records.db, pgx.RowTo[string], `SELECT `+historySQL, "pg_class"); !isDenial(alone) {
			return nil, worker.Server{}, err
		}
		s.historyDenied.Store(true)
	}
	return s.swap(ctx, noHistorySQL, namespace, key, prev, next)
}

func isDenial(err error) bool {
	return hasCode(err, insufficientPrivilege) || hasCode(err, undefinedFunction) || hasCode(err, featureNotSupported)
}

func (s *Store) swap(ctx context.Context, history, namespace, key string, prev, next []byte) ([]byte, worker.Server, error) {
	r := record{s.records, history, namespace, key}
	var answers []answer
	var err error
	if stored.IsRead(prev, next) {
		answers, err = r.read(ctx)
	} else {
		answers, err = r.swap(ctx, prev, next)
	}
	if err != nil {
		return nil, worker.Server{}, fmt.Errorf("pgstore: swap %s in %q: %w", key, namespace, err)
	}
	return answers[0].value, answers[0].server, nil
}
