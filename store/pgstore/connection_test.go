package pgstore_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/conntest"
	"github.com/atomicgen/atomicgen/store/internal/countertest"
	"github.com/atomicgen/atomicgen/store/pgstore"
	"github.com/atomicgen/atomicgen/worker"
)

// hold takes all of a pool's connections, until release is called.
func hold(t *testing.T, pool *pgxpool.Pool) (release func()) {
	t.Helper()
	conns := make([]*pgxpool.Conn, pool.Config().MaxConns)
	for i := range conns {
		var err error
		conns[i], err = pool.Acquire(t.Context())
		testenv.Check(t, err)
	}
	return func() {
		for _, conn := range conns {
			conn.Release()
		}
	}
}

// lock runs a statement in a transaction that stays open until unlock is called.
func lock(t *testing.T, pool *pgxpool.Pool, sql string) (unlock func()) {
	t.Helper()
	tx, err := pool.Begin(t.Context())
	testenv.Check(t, err)
	unlock = func() { _ = tx.Rollback(context.Background()) }
	t.Cleanup(unlock)
	_, err = tx.Exec(t.Context(), sql)
	testenv.Check(t, err)
	return unlock
}

func TestConnection(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t, "fsync=off", "max_connections=200")
	admin := connect(t, server.URL())
	exec(t, admin, "CREATE DATABASE stalled")
	testenv.Together(t, map[string]func(*testing.T){
		"Shared": func(t *testing.T) {
			conntest.Run(t, conntest.Server{
				Addr: server.Addr, WriteTrips: 1, Outage: conntest.Lapse,
				Connect: func(t *testing.T, addr string) (conntest.Store, func() func()) {
					pool := connect(t, strings.Replace(server.URL(), server.Addr, addr, 1), func(c *pgxpool.Config) { c.MaxConns = conntest.PoolSize })
					return pgstore.New(pool), func() func() { return hold(t, pool) }
				},
			})
		},
		"OutlivesThePoolsLifetime": func(t *testing.T) {
			proxy := testenv.StartProxy(t, server.Addr)
			url := strings.Replace(server.URL(), server.Addr, proxy.Addr, 1) + "&pool_max_conn_lifetime=1s&pool_max_conn_idle_time=100ms&pool_health_check_period=100ms"
			lease := conntest.Acquire(t, pgstore.New(connect(t, url)))
			t.Cleanup(proxy.Cut)
			proxy.HangNew()
			conntest.WantNoLapse(t, lease, conntest.Lapse)
		},
		"RenewalPassesAReservation": func(t *testing.T) {
			store := pgstore.New(connect(t, server.URL()))
			source := countertest.Created(t, store.Counter("locked"))
			lease := conntest.Acquire(t, store)
			lock(t, admin, "SELECT FROM atomicgen_counters WHERE name = 'locked' FOR UPDATE")
			go func() { _, _ = source.Reserve(t.Context(), 1) }()
			conntest.WantNoLapse(t, lease, conntest.Lapse)
		},
		"CommitsStall": func(t *testing.T) {
			inStalled := func(c *pgxpool.Config) { c.ConnConfig.Database = "stalled" }
			stores := make([]worker.Store, 5)
			for i := range stores {
				stores[i] = pgstore.New(connect(t, server.URL(), inStalled))
			}
			block := func() func() {
				return lock(t, connect(t, server.URL(), inStalled), "SELECT FROM atomicgen_records FOR UPDATE")
			}
			conntest.Stall(t, stores, 15*time.Second, block, func() int {
				count, err := strconv.Atoi(text(t, admin, "SELECT count(*)::text FROM pg_stat_activity WHERE datname = 'stalled'"))
				testenv.Check(t, err)
				return count
			})
		},
	})
}
