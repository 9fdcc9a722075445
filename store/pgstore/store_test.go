package pgstore_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/pgstore"
	"github.com/atomicgen/atomicgen/store/storetest"
	"github.com/atomicgen/atomicgen/worker"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	postgres := testenv.StartPostgres(t, "fsync=off")
	run := func(t *testing.T, url string, changes ...func(*pgxpool.Config)) {
		storetest.Run(t, func(t *testing.T) worker.Store { return pgstore.New(connect(t, url, changes...)) })
	}
	t.Run("PgBouncer", func(t *testing.T) { run(t, testenv.StartPgBouncer(t, postgres).URL()) })
	for _, level := range []string{"read committed", "repeatable read", "serializable"} {
		t.Run(level, func(t *testing.T) { run(t, postgres.URL(), setting("default_transaction_isolation", level)) })
	}
}

func TestTransactionIsNotADB(t *testing.T) {
	t.Parallel()
	if reflect.TypeFor[pgx.Tx]().Implements(reflect.TypeFor[pgstore.DB]()) {
		t.Error("a store can be built on a transaction, which may roll back")
	}
}

func TestDurability(t *testing.T) {
	t.Parallel()
	// The delays leave an asynchronous commit in memory until the shutdown.
	postgres := testenv.StartPostgres(t, "fsync=off", "synchronous_commit=off",
		"wal_writer_delay=10s", "bgwriter_lru_maxpages=0", "autovacuum=off")
	open := func() *pgstore.Store { return pgstore.New(connect(t, postgres.URL())) }

	for _, c := range [][2]string{{"", "created"}, {"created", "updated"}} {
		testenv.WantSwap(t, open(), c[0], c[1], c[1])
		postgres.Kill()
		postgres.Start()
		if got, err := open().List(t.Context(), "ns"); err != nil || string(got["k"]) != c[1] {
			t.Fatalf("after an immediate shutdown, List = %q, %v; want %q", got, err, c[1])
		}
	}

	// A deferred trigger sees the level that the commit has.
	exec(t, connect(t, postgres.URL()), `
		CREATE TABLE seen AS SELECT '' AS level;
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
			$$BEGIN UPDATE seen SET level = current_setting('synchronous_commit'); RETURN NULL; END$$;
		CREATE CONSTRAINT TRIGGER note AFTER UPDATE ON atomicgen_records
			INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()`)
	for level, want := range map[string]string{"off": "on", "local": "local", "on": "on", "remote_apply": "remote_apply"} {
		pool := connect(t, postgres.URL()+"&pool_max_conns=1", setting("synchronous_commit", level))
		testenv.WantSwap(t, pgstore.New(pool), "stale", "lost", "updated")
		if got := text(t, pool, `SELECT level FROM seen`); got != want {
			t.Errorf("a session with %s committed with %s; want %s", level, got, want)
		}
		if got := text(t, pool, `SHOW synchronous_commit`); got != level {
			t.Errorf("a session with %s was left with %s", level, got)
		}
	}
}

// A freezingConn stops, as its process might, once it has sent the word "frozen".
type freezingConn struct {
	net.Conn
	frozen *atomic.Bool
	thaw   <-chan struct{}
}

func (c freezingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if bytes.Contains(p, []byte("frozen")) {
		c.frozen.Store(true)
		<-c.thaw
	}
	return n, err
}

func TestSwapsInFlight(t *testing.T) {
	t.Parallel()
	postgres := testenv.StartPostgres(t, "fsync=off", "lock_timeout=1min")
	pool := connect(t, postgres.URL())
	store := pgstore.New(pool)

	t.Run("FrozenClientHoldsNoLock", func(t *testing.T) {
		testenv.WantSwap(t, store, "", "a", "a")
		var frozen atomic.Bool
		stuck := pgstore.New(connect(t, postgres.URL(), func(c *pgxpool.Config) {
			c.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, network, addr)
				return freezingConn{conn, &frozen, t.Context().Done()}, err
			}
		}))
		go func() { _, _ = stuck.Swap(t.Context(), "ns", "k", []byte("a"), []byte("frozen")) }()
		testenv.Eventually(t, func() error {
			if got := text(t, pool, `SELECT value FROM atomicgen_records`); got != "frozen" || !frozen.Load() {
				return fmt.Errorf("the value is %q", got)
			}
			return nil
		})
		testenv.WantSwap(t, store, "frozen", "b", "b")
	})

	t.Run("FailedCommitIsAnError", func(t *testing.T) {
		exec(t, pool, `
			CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'no'; END$$;
			CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON atomicgen_records
				INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`)
		if got, err := store.Swap(t.Context(), "ns", "other", nil, []byte("v")); err == nil {
			t.Errorf("Swap = %q, though it was rolled back", got)
		}
	})
}
