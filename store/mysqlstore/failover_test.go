package mysqlstore_test

import (
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/historytest"
	"github.com/atomicgen/atomicgen/store/mysqlstore"
)

// hold takes all of a pool's n connections, until release is called.
func hold(t *testing.T, db *sql.DB, n int) (release func()) {
	t.Helper()
	db.SetMaxOpenConns(n)
	db.SetMaxIdleConns(n)
	conns := make([]*sql.Conn, n)
	for i := range conns {
		var err error
		conns[i], err = db.Conn(t.Context())
		testenv.Check(t, err)
	}
	return func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
	}
}

func TestFailover(t *testing.T) {
	t.Parallel()
	primary, reader := startServer(t), startServer(t)
	direct, other := mysqlstore.New(primary.admin), mysqlstore.New(reader.admin)
	testenv.WantSwap(t, direct, "", "a", "a")
	testenv.WantSwap(t, other, "", "stale", "stale")
	var log historytest.Log
	log.WantNew(t, other, "another server's start")
	log.WantNew(t, direct, "the first start")
	started := time.Now()

	t.Run("DemotedToAnAuroraReader", func(t *testing.T) {
		reader.Restart("--innodb-read-only")
		proxy := testenv.StartProxy(t, reader.Addr)
		db := testenv.OpenMySQL(t, strings.Replace(primary.DSN(), primary.Addr, proxy.Addr, 1))
		hold(t, db, 8)()
		store := mysqlstore.New(db)
		if got, err := store.Swap(t.Context(), "ns", "k", []byte("read"), []byte("read")); !errors.Is(err, mysqlstore.ErrReadOnly) {
			t.Errorf("a reader answered with %q, %v", got, err)
		}
		_, err := store.List(t.Context(), "ns") // which a reader answers
		testenv.Check(t, err)
		proxy.Redirect(primary.Addr)
		testenv.WantRecovery(t, store)
	})
	t.Run("HistoryDoesNotAge", func(t *testing.T) {
		exec(t, primary.admin, "DO benchmark(1 << 24, uuid_short())") // as many calls as carry into the server's start
		for start := time.Now(); time.Since(start) < 1500*time.Millisecond; {
			log.WantSame(t, direct, "as the server's uptime grows")
		}
	})
	t.Run("ReadsTakeNoLock", func(t *testing.T) {
		defer lock(t, primary.admin, "UPDATE atomicgen_records SET value = 'never'")()
		for _, parameters := range sessions {
			db := testenv.OpenMySQL(t, primary.DSN()+"?"+strings.ReplaceAll(parameters, "ISOLATION", primary.isolation))
			testenv.WantSwap(t, mysqlstore.New(db), "read", "read", "a")
			log.WantSame(t, mysqlstore.New(db), "with "+parameters)
		}
	})

	exec(t, primary.admin, "CREATE USER app IDENTIFIED BY 'app'", "GRANT SELECT, INSERT, UPDATE ON test.atomicgen_records TO app",
		"ANALYZE TABLE atomicgen_records", "FLUSH TABLES")
	app := testenv.OpenMySQL(t, "app:app@tcp("+primary.Addr+")/test?time_zone='%2B05:45'&parseTime=true")
	log.WantSame(t, mysqlstore.New(app), "for another user and zone")

	time.Sleep(time.Second - time.Since(started)) // the server keeps these times in seconds
	exec(t, primary.admin, "RENAME TABLE atomicgen_records TO dump", "CREATE TABLE atomicgen_records LIKE dump")
	log.WantNew(t, direct, "a restore")
	primary.Kill()
	primary.Start()
	log.WantNew(t, direct, "a restart")
}
