package pgstore_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/historytest"
	"github.com/atomicgen/atomicgen/store/pgstore"
)

func TestFailover(t *testing.T) {
	t.Parallel()
	primary := testenv.StartPostgres(t, "fsync=off", "autovacuum=off")
	admin := connect(t, primary.URL())
	direct := pgstore.New(admin)
	testenv.WantSwap(t, direct, "", "a", "a")
	var log historytest.Log
	log.WantNew(t, direct, "the first start")
	standby := primary.StartStandby()
	admin.Reset()
	log.WantNew(t, direct, "a restart")

	// through returns a store with a pool of idle connections, made through a proxy.
	through := func(t *testing.T, target, otherHosts string) (*pgstore.Store, *pgxpool.Pool, *testenv.Proxy) {
		proxy := testenv.StartProxy(t, target)
		pool := connect(t, strings.Replace(primary.URL(), primary.Addr, proxy.Addr+otherHosts, 1)+"&pool_max_conns=8")
		t.Cleanup(proxy.Cut) // or closing the pool would wait for its silent connections
		hold(t, pool)()
		return pgstore.New(pool), pool, proxy
	}
	t.Run("SilentFirstHost", func(t *testing.T) {
		store, _, proxy := through(t, primary.Addr, ","+standby.Addr+","+primary.Addr)
		proxy.Blackhole()
		testenv.WantRecovery(t, store)
	})
	t.Run("Demoted", func(t *testing.T) {
		store, pool, proxy := through(t, standby.Addr, "")
		if got, err := store.Swap(t.Context(), "ns", "k", []byte("read"), []byte("read")); err == nil {
			t.Errorf("a standby answered a read with %q", got)
		}
		if idle := pool.Stat().IdleConns(); idle != 7 {
			t.Errorf("%d of 8 connections are idle; want one discarded", idle)
		}
		_, err := store.List(t.Context(), "ns") // which a standby answers
		testenv.Check(t, err)
		proxy.Redirect(primary.Addr)
		testenv.WantRecovery(t, store)
	})

	t.Run("ReadsWriteNothing", func(t *testing.T) {
		// This mode stops every UPDATE, even one that matches no row.
		lock(t, admin, "LOCK atomicgen_records IN EXCLUSIVE MODE; UPDATE atomicgen_records SET value = 'never'")
		const nextID = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text"
		before := text(t, admin, nextID)
		testenv.WantSwap(t, direct, "a", "a", "a")
		testenv.WantSwap(t, direct, "read", "read", "a")
		if after := text(t, admin, nextID); after != before {
			t.Errorf("the transaction ID went from %s to %s", before, after)
		}
	})

	exec(t, admin, `CREATE ROLE app LOGIN PASSWORD '`+testenv.Password+`'; GRANT SELECT, INSERT, UPDATE ON atomicgen_records TO app`)
	app := pgstore.New(connect(t, primary.URL(), func(c *pgxpool.Config) { c.ConnConfig.User = "app" },
		setting("TimeZone", "Asia/Kathmandu"), setting("DateStyle", "German"), setting("extra_float_digits", "-5")))
	log.WantSame(t, app, "for another role and zone")
	log.WantSame(t, pgstore.New(connect(t, testenv.StartPgBouncer(t, primary).URL())), "through PgBouncer")
	exec(t, admin, "VACUUM atomicgen_records")
	exec(t, admin, "REVOKE UPDATE ON atomicgen_records FROM app")
	if _, _, err := app.DescribedSwap(t.Context(), "ns", "k", []byte("a"), []byte("b")); err == nil {
		t.Error("a role without UPDATE made a swap")
	}
	exec(t, admin, "GRANT UPDATE ON atomicgen_records TO app")
	log.WantSame(t, app, "after a vacuum, and a denial that was about the table,")
	exec(t, admin, "REVOKE EXECUTE ON FUNCTION pg_postmaster_start_time FROM PUBLIC")
	if server := historytest.Read(t, app); server.History != "" || server.Time.IsZero() {
		t.Errorf("for a role that may not read the history, the server is %+v", server)
	}

	exec(t, admin, "CREATE TABLE dump AS TABLE atomicgen_records; TRUNCATE atomicgen_records; INSERT INTO atomicgen_records TABLE dump")
	log.WantNew(t, direct, "a restore")
	exec(t, admin, "CREATE DATABASE live")
	live := connect(t, primary.URL(), func(c *pgxpool.Config) { c.ConnConfig.Database = "live" })
	inLive := pgstore.New(live)
	log.WantNew(t, inLive, "a move to another database")
	inLive.CloseIdleConnections()
	live.Reset()
	exec(t, admin, "CREATE DATABASE backup TEMPLATE live")
	exec(t, admin, "DROP DATABASE live")
	exec(t, admin, "ALTER DATABASE backup RENAME TO live")
	log.WantNew(t, inLive, "the database's replacement by a copy")
	promoted := connect(t, standby.URL())
	exec(t, promoted, "SELECT pg_promote()")
	log.WantNew(t, pgstore.New(promoted), "a promotion")
}
