package mysqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/store/internal/dedicated"
	"github.com/atomicgen/atomicgen/store/internal/stored"
	"github.com/atomicgen/atomicgen/worker"
)

// A Store is a [worker.Store] in a MySQL table. It is safe for concurrent use.
type Store struct {
	records, counters    table
	existingCountersOnly bool
}

var _ worker.Describer = (*Store)(nil)

// Binary columns compare as bytes, where text would ignore case and trailing
// spaces. Every write raises revision, so a row that matched has also changed,
// and it does not matter which of the two the driver counts.
const recordColumns = `
	namespace  VARBINARY(200) NOT NULL,
	record_key VARBINARY(32) NOT NULL,
	value      BLOB NOT NULL,
	revision   BIGINT NOT NULL DEFAULT 1,
	PRIMARY KEY (namespace, record_key)
`

// An Option configures a [Store].
type Option func(*Store)

// ExistingCountersOnly forbids counter.Create to make a counter: a missing one
// gives counter.ErrMissing. It suits a program whose start-up code creates its
// counters everywhere but in production.
func ExistingCountersOnly() Option { return func(s *Store) { s.existingCountersOnly = true } }

// New returns a store on db, which stays the caller's to close. It does no I/O.
func New(db *sql.DB, opts ...Option) *Store {
	s := &Store{
		records:  newTable(newConn(db, dedicated.Records), "atomicgen_records", recordColumns),
		counters: newTable(newConn(db, dedicated.Counters), "atomicgen_counters", counterColumns),
	}
	for _, opt := range opts {
		opt(s)
	}
	return s
}

// CloseIdleConnections closes the store's own connections, which otherwise close 3 s
// after their last call. It leaves the pool open. A later call connects again.
func (s *Store) CloseIdleConnections() {
	s.records.conn.CloseIfIdle()
	s.counters.conn.CloseIfIdle()
}

// List implements [worker.Store]. It only reads: a missing table has no records.
func (s *Store) List(ctx context.Context, namespace string) (values map[string][]byte, err error) {
	err = s.records.use(ctx, func(ctx context.Context, c *session) (err error) {
		values, err = pairs[[]byte](ctx, c, `SELECT record_key, value FROM atomicgen_records WHERE namespace = `+literal(namespace))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("mysqlstore: list %q: %w", namespace, err)
	}
	return values, nil
}

// Swap implements [worker.Store].
func (s *Store) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	current, _, err := s.swap(ctx, false, namespace, key, prev, next)
	return current, err
}

// DescribedSwap implements [worker.Describer]. A Galera cluster, a multi-primary
// group and Vitess have no history, since no one server stands for them.
func (s *Store) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, worker.Server, error) {
	return s.swap(ctx, true, namespace, key, prev, next)
}

func (s *Store) swap(ctx context.Context, describe bool, namespace, key string, prev, next []byte) (current []byte, server worker.Server, err error) {
	// Outside strict mode, the server would cut these short and report success.
	if len(namespace) > 200 || len(key) > 32 || len(next) > math.MaxUint16 {
		return nil, server, fmt.Errorf("mysqlstore: %w: the namespace, key or value is too long for its column", atomicgen.ErrArgument)
	}
	read := func(ctx context.Context, c *session) (err error) {
		current, server, err = newRow(c, namespace, key).read(ctx, describe)
		return err
	}
	write := func(ctx context.Context, c *session) (err error) {
		r := newRow(c, namespace, key)
		current, err = r.swap(ctx, prev, next)
		if err == nil && describe { // MySQL has no RETURNING
			_, server, err = r.read(ctx, describe)
		}
		return err
	}
	rowName := namespace + "\t" + key
	if stored.IsRead(prev, next) {
		err = s.records.use(ctx, read)
		if hasNumber(err, noSuchTable) { // the history needs the table, which a write creates
			err = s.records.write(ctx, rowName, read)
		}
	} else {
		err = s.records.write(ctx, rowName, write)
	}
	if err != nil {
		return nil, worker.Server{}, fmt.Errorf("mysqlstore: swap %s in %q: %w", key, namespace, err)
	}
	return current, server, nil
}
