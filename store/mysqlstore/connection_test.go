package mysqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/conntest"
	"github.com/atomicgen/atomicgen/store/internal/countertest"
	"github.com/atomicgen/atomicgen/store/mysqlstore"
	"github.com/atomicgen/atomicgen/worker"
)

// lock runs a statement in a transaction that stays open until unlock is called.
func lock(t *testing.T, db *sql.DB, statement string) (unlock func()) {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted}) // which locks no gaps
	testenv.Check(t, err)
	exec(t, tx, statement)
	return func() { _ = tx.Rollback() }
}

// stall checks 20 holders, which log in as a user with no special privilege.
func (s server) stall(t *testing.T, block func() (unblock func())) {
	exec(t, s.admin, "CREATE USER app IDENTIFIED BY 'app'", "GRANT CREATE, SELECT, INSERT, UPDATE ON test.* TO app")
	stores := make([]worker.Store, 20)
	for i := range stores {
		stores[i] = mysqlstore.New(testenv.OpenMySQL(t, "app:app@tcp("+s.Addr+")/test"))
	}
	conntest.Stall(t, stores, 35*time.Second, block, func() (count int) {
		testenv.Check(t, s.admin.QueryRow("SELECT count(*) FROM information_schema.processlist WHERE user = 'app'").Scan(&count))
		return count
	})
}

func TestConnection(t *testing.T) {
	t.Parallel()
	const lazyLog = "--innodb-flush-log-at-trx-commit=2"
	s := startServer(t, lazyLog)
	testenv.Together(t, map[string]func(*testing.T){
		"Shared": func(t *testing.T) {
			conntest.Run(t, conntest.Server{
				// A minute is a usual lifetime for a pool's connections.
				Addr: s.Addr, WriteTrips: 3, Outage: time.Minute + conntest.Lapse,
				Connect: func(t *testing.T, addr string) (conntest.Store, func() func()) {
					db := testenv.OpenMySQL(t, strings.Replace(s.DSN(), s.Addr, addr, 1))
					return mysqlstore.New(db), func() func() { return hold(t, db, conntest.PoolSize) }
				},
			})
		},
		"RenewalPassesAReservation": func(t *testing.T) {
			db := s.database(t)("")
			store := mysqlstore.New(db)
			source := countertest.Created(t, store.Counter("c"))
			lease := conntest.Acquire(t, store)
			defer lock(t, db, "UPDATE atomicgen_counters SET value = 7")()
			go func() { _, _ = source.Reserve(t.Context(), 1) }()
			conntest.WantNoLapse(t, lease, conntest.Lapse)
		},
		"LockedRowsUnderOneStore": func(t *testing.T) { lockedRows(t, s.database(t)("")) },
		"CommitsStallOnALock": func(t *testing.T) {
			s := startServer(t, lazyLog)
			s.stall(t, func() func() { return lock(t, s.admin, "UPDATE atomicgen_records SET revision = revision + 1") })
		},
		"CommitsStallOnAReplica": func(t *testing.T) {
			flags, name := []string{lazyLog, "--log-bin=binlog", "--server-id=1"}, "rpl_semi_sync_master"
			if os.Getenv("ATOMICGEN_MYSQLD") != "" {
				flags, name = append(flags, "--plugin-load-add=semisync_source.so"), "rpl_semi_sync_source"
			}
			s := startServer(t, flags...)
			s.stall(t, func() func() {
				exec(t, s.admin, "SET GLOBAL "+name+"_timeout = 600000", "SET GLOBAL "+name+"_enabled = ON")
				return func() { exec(t, s.admin, "SET GLOBAL "+name+"_enabled = OFF") }
			})
		},
	})
}

// lockedRows checks that one locked row stops only its own writes, and that many
// leave the server with no more than two of them.
func lockedRows(t *testing.T, db *sql.DB) {
	store := mysqlstore.New(db)
	swap := func(key int, prev []byte, next string, timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		_, err := store.Swap(ctx, "ns", fmt.Sprint(key), prev, []byte(next))
		return err
	}
	wantTimeout := func(key int) {
		t.Helper()
		if err := swap(key, []byte("a"), "b", time.Second); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a swap of a locked row gave %v", err)
		}
	}
	for key := range 6 {
		testenv.Check(t, swap(key, nil, "a", time.Minute))
	}
	defer lock(t, db, "UPDATE atomicgen_records SET value = 'never' WHERE namespace = 'ns' AND record_key < '5'")()
	for range 3 {
		wantTimeout(0)
	}
	testenv.Check(t, swap(5, []byte("a"), "b", 20*time.Second))
	for key := range 5 {
		wantTimeout(key)
	}
	testenv.Check(t, swap(0, []byte("read"), "read", 20*time.Second))
	wantText(t, db, "SELECT count(*) <= 2 FROM information_schema.processlist WHERE db = database() AND info LIKE '/* atomicgen %'", "1")
}

func TestApplicationsTransactionIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	exec(t, s.admin, "CREATE TABLE orders (id INT)")
	testenv.WantSwap(t, mysqlstore.New(s.admin), "", "a", "a")
	for parameters, begin := range map[string]string{"": "BEGIN", "?autocommit=0": "DO 0"} {
		for _, borrows := range []bool{false, true} {
			proxy := testenv.StartProxy(t, s.Addr)
			db := testenv.OpenMySQL(t, strings.Replace(s.DSN(), s.Addr, proxy.Addr, 1)+parameters)
			db.SetMaxOpenConns(1)
			exec(t, db, begin, "INSERT INTO orders VALUES (1)")
			store := mysqlstore.New(db)
			if borrows {
				proxy.RefuseNew()
				if _, err := store.Swap(t.Context(), "ns", "k", []byte("a"), []byte("b")); !strings.Contains(fmt.Sprint(err), "left in a transaction") {
					t.Errorf("%q: on a borrowed connection, Swap = %v", parameters, err)
				}
			} else {
				testenv.Eventually(t, func() error {
					_, err := store.Swap(t.Context(), "ns", "k", nil, []byte("a"))
					return err
				})
			}
			wantText(t, s.admin, "SELECT count(*) FROM orders", "0")
			wantText(t, db, "SELECT count(*) FROM orders", "1")
			exec(t, db, "ROLLBACK")
			testenv.WantSwap(t, store, "", "b", "a")
		}
	}
}
