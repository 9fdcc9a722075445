package mysqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/countertest"
	"github.com/atomicgen/atomicgen/store/mysqlstore"
	"github.com/atomicgen/atomicgen/store/storetest"
	"github.com/atomicgen/atomicgen/worker"
)

// sessions are the DSN parameters that the store must be right under.
var sessions = map[string]string{
	"default":          "",
	"found rows":       "clientFoundRows=true&sql_mode='ANSI,NO_BACKSLASH_ESCAPES'&charset=latin1",
	"no autocommit":    "autocommit=0",
	"chained commits":  "completion_type='CHAIN'",
	"read uncommitted": "ISOLATION='READ-UNCOMMITTED'",
	"read committed":   "ISOLATION='READ-COMMITTED'&clientFoundRows=true",
	"serializable":     "ISOLATION='SERIALIZABLE'&autocommit=0",
}

// A server gives each test a database of its own.
type server struct {
	testenv.MySQL
	admin *sql.DB
	// isolation is the variable's name, which differs between versions.
	isolation string
}

func startServer(t *testing.T, flags ...string) server {
	s := server{MySQL: testenv.StartMySQL(t, flags...)}
	s.admin = testenv.OpenMySQL(t, s.DSN())
	testenv.Check(t, s.admin.QueryRow(`SHOW VARIABLES LIKE 't%\_isolation'`).Scan(&s.isolation, new(string)))
	return s
}

// database makes an empty database, and returns a way to open pools on it.
func (s server) database(t *testing.T) func(parameters string) *sql.DB {
	exec(t, s.admin, "CREATE DATABASE "+databaseName(t))
	return func(parameters string) *sql.DB { return testenv.OpenMySQL(t, s.dsn(t, parameters)) }
}

func databaseName(t *testing.T) string {
	return regexp.MustCompile(`\W`).ReplaceAllString(t.Name(), "_")
}

// dsn is that of the test's database.
func (s server) dsn(t *testing.T, parameters string) string {
	return strings.TrimSuffix(s.DSN(), "test") + databaseName(t) + "?" + strings.ReplaceAll(parameters, "ISOLATION", s.isolation)
}

type execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

func exec(t *testing.T, db execer, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		testenv.Check(t, err)
	}
}

func wantText(t *testing.T, db *sql.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRowContext(t.Context(), query).Scan(&got); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", query, got, err, want)
	}
}

func TestAnySession(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	for name, parameters := range sessions {
		t.Run(name, func(t *testing.T) {
			open := s.database(t)
			storetest.Run(t, func(t *testing.T) worker.Store {
				store := mysqlstore.New(open(parameters))
				t.Cleanup(store.CloseIdleConnections)
				return store
			})
			proxy := testenv.StartProxy(t, s.Addr)
			proxied := testenv.OpenMySQL(t, strings.Replace(s.dsn(t, parameters), s.Addr, proxy.Addr, 1))
			testenv.Check(t, proxied.Ping())
			proxy.RefuseNew()
			sharesAConnection(t, proxied, open(""))
			listsAnEmptyValue(t, open(parameters), open(""))
			ignoresUncommitted(t, open(parameters), open(""))
			store := mysqlstore.New(open(parameters))
			countertest.Share(t, store.Counter("shared"), store.Counter("shared"))
		})
	}
}

// listsAnEmptyValue checks that a damaged record does not look like a missing one.
func listsAnEmptyValue(t *testing.T, db, other *sql.DB) {
	exec(t, other, "INSERT INTO atomicgen_records (namespace, record_key, value) VALUES ('damaged', 'k', '')")
	if values, err := mysqlstore.New(db).List(t.Context(), "damaged"); err != nil || values["k"] == nil || len(values["k"]) > 0 {
		t.Errorf("List = %#v, %v", values, err)
	}
}

// sharesAConnection has the application and the store take turns on one, as
// they do when the store cannot connect.
func sharesAConnection(t *testing.T, db, other *sql.DB) {
	db.SetMaxOpenConns(1)
	var autocommit string
	testenv.Check(t, db.QueryRow("SELECT @@autocommit").Scan(&autocommit))

	store := mysqlstore.New(db)
	testenv.WantSwap(t, store, "", "a", "a")
	wantText(t, other, "SELECT value FROM atomicgen_records WHERE namespace = 'ns'", "a")
	wantText(t, db, "SELECT value FROM atomicgen_records WHERE namespace = 'ns'", "a") // may open a snapshot
	wantText(t, db, "SELECT @@autocommit", autocommit)
	exec(t, db, "COMMIT AND NO CHAIN")
	testenv.WantSwap(t, mysqlstore.New(other), "a", "b", "b")
	if values, err := store.List(t.Context(), "ns"); err != nil || string(values["k"]) != "b" {
		t.Errorf("List = %q, %v", values, err)
	}
	defer lock(t, other, "UPDATE atomicgen_records SET value = 'never' WHERE namespace = 'ns'")()
	testenv.WantSwap(t, store, "b", "b", "b")
}

// ignoresUncommitted races losing swaps against writes that are rolled back.
func ignoresUncommitted(t *testing.T, db, other *sql.DB) {
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for ctx.Err() == nil {
			if tx, err := other.Begin(); err == nil {
				_, _ = tx.Exec("UPDATE atomicgen_records SET value = 'never' WHERE namespace = 'ns'")
				_ = tx.Rollback()
			}
		}
	})
	for range 100 {
		testenv.WantSwap(t, mysqlstore.New(db), "", "c", "b")
	}
}

func TestTables(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--sql-mode=")

	t.Run("created together", func(t *testing.T) {
		db := s.database(t)("")
		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() {
				if _, err := mysqlstore.New(db).Swap(t.Context(), "ns", fmt.Sprint(i), nil, []byte("v")); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		// The row is a stored format.
		wantText(t, db, "SELECT concat_ws(' ', namespace, record_key, value, revision) FROM atomicgen_records WHERE record_key = '7'", "ns 7 v 1")
	})

	t.Run("resent swap writes", func(t *testing.T) {
		db := s.database(t)("")
		testenv.WantSwap(t, mysqlstore.New(db), "", "a", "a")
		testenv.WantSwap(t, mysqlstore.New(db), "", "a", "a")
		wantText(t, db, "SELECT revision FROM atomicgen_records", "2")
	})

	t.Run("too long", func(t *testing.T) {
		_, err := mysqlstore.New(s.database(t)("")).Swap(t.Context(), strings.Repeat("n", 201), "k", nil, []byte("v"))
		if !errors.Is(err, atomicgen.ErrArgument) {
			t.Errorf("Swap = %v", err)
		}
	})

	t.Run("made by an administrator", func(t *testing.T) {
		exec(t, s.admin, "CREATE USER app IDENTIFIED BY 'app'", "GRANT SELECT, INSERT, UPDATE ON test.* TO app")
		open := func() *mysqlstore.Store { return mysqlstore.New(testenv.OpenMySQL(t, "app:app@tcp("+s.Addr+")/test")) }
		if _, err := open().Swap(t.Context(), "ns", "k", nil, []byte("a")); !errors.Is(err, mysqlstore.ErrNoTable) {
			t.Errorf("Swap = %v", err)
		}
		doc, err := os.ReadFile("doc.go")
		testenv.Check(t, err)
		exec(t, s.admin, "REVOKE ALL ON test.* FROM app")
		exec(t, s.admin, regexp.MustCompile(`(CREATE TABLE|GRANT) [^;]+`).FindAllString(strings.ReplaceAll(string(doc), "//", ""), -1)...)
		testenv.WantSwap(t, open(), "", "a", "a")
		testenv.WantSwap(t, open(), "a", "b", "b")
		testenv.WantSwap(t, open(), "a", "c", "b")
		countertest.Want(t, countertest.Created(t, open().Counter("c")), 5, 1)
	})

	t.Run("read only", func(t *testing.T) {
		open := s.database(t)
		store := mysqlstore.New(open(""))
		testenv.WantSwap(t, store, "", "a", "a")
		refused := func(store *mysqlstore.Store) {
			t.Helper()
			if _, err := store.Swap(t.Context(), "ns", "k", []byte("a"), []byte("b")); !errors.Is(err, mysqlstore.ErrReadOnly) {
				t.Errorf("Swap = %v", err)
			}
			if values, err := store.List(t.Context(), "ns"); err != nil || string(values["k"]) != "a" {
				t.Errorf("List = %q, %v", values, err)
			}
		}
		refused(mysqlstore.New(open(strings.Replace(s.isolation, "isolation", "read_only=1", 1))))
		exec(t, s.admin, "SET GLOBAL read_only = 1") // which does not stop this user
		if _, err := store.Swap(t.Context(), "ns", "k", []byte("read"), []byte("read")); !errors.Is(err, mysqlstore.ErrReadOnly) {
			t.Errorf("on the connection that was open, a read gave %v", err)
		}
		refused(store)
		countertest.Fails(t, store.Counter("c"), 1, mysqlstore.ErrReadOnly)
		exec(t, s.admin, "SET GLOBAL read_only = 0")
		testenv.WantSwap(t, store, "a", "b", "b")
	})
}

func TestServerFaults(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	proxy := testenv.StartProxy(t, s.Addr)
	store := mysqlstore.New(testenv.OpenMySQL(t, strings.Replace(s.DSN(), s.Addr, proxy.Addr, 1)+"?autocommit=0"))
	testenv.WantSwap(t, store, "", "a", "a")

	proxy.Blackhole()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if got, err := store.Swap(ctx, "ns", "k", []byte("a"), []byte("b")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("on a silent server, Swap = %q, %v", got, err)
	}
	proxy.Restore()
	testenv.WantSwap(t, store, "a", "b", "b")

	s.Kill()
	s.Start()
	testenv.WantSwap(t, store, "", "c", "b")
}
