package pgstore_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/countertest"
	"github.com/atomicgen/atomicgen/store/pgstore"
)

// wantDurability waits for a verdict. An empty want means none of that kind.
func wantDurability(t *testing.T, store *pgstore.Store, wantWarning, wantErr string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		warnings, err := store.CheckDurability(t.Context())
		if (len(warnings) == 0) != (wantWarning == "") || !strings.Contains(fmt.Sprint(warnings), wantWarning) ||
			(err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) {
			return fmt.Errorf("CheckDurability = %q, %w; want %q, %q", warnings, err, wantWarning, wantErr)
		}
		return nil
	})
}

func reconfigure(t *testing.T, admin *pgxpool.Pool, setting string) {
	t.Helper()
	exec(t, admin, "ALTER SYSTEM SET "+setting)
	exec(t, admin, "SELECT pg_reload_conf()")
}

// A wrapper hides that it is a pool.
type wrapper struct{ pgstore.DB }

func TestStandby(t *testing.T) {
	t.Parallel()
	primary := testenv.StartPostgres(t)
	admin := connect(t, primary.URL())
	store := pgstore.New(admin)
	testenv.WantSwap(t, store, "", "a", "a")
	_, err := countertest.Created(t, store.Counter("c")).Reserve(t.Context(), 1)
	testenv.Check(t, err)
	exec(t, admin, `CREATE SEQUENCE s; CREATE ROLE app LOGIN PASSWORD '`+testenv.Password+`'`)
	wantDurability(t, store, "", "")

	exec(t, admin, "ALTER TABLE atomicgen_counters SET UNLOGGED")
	wantDurability(t, store, "", "atomicgen_counters is UNLOGGED")
	exec(t, admin, "ALTER TABLE atomicgen_counters SET LOGGED")
	reconfigure(t, admin, "fsync = off")
	wantDurability(t, store, "", "fsync is off")
	// Neon's extension defines this setting. PostgreSQL keeps any name that has a dot.
	wantDurability(t, pgstore.New(connect(t, primary.URL(), setting("neon.timeline_id", "4b4541ad"))), "Neon", "")

	standby := primary.StartStandby()
	admin.Reset()
	reconfigure(t, admin, "fsync = on")
	restricted := pgstore.New(connect(t, primary.URL(), func(c *pgxpool.Config) { c.ConnConfig.User = "app" }))
	wantDurability(t, pgstore.New(connect(t, standby.URL())), "", "is a standby")
	wantDurability(t, store, "1 of 1 standbys are asynchronous", "")
	wantDurability(t, restricted, "asynchronous", "")

	reconfigure(t, admin, "synchronous_standby_names = '*'")
	wantDurability(t, store, "", "")
	wantDurability(t, restricted, "", "")
	wantDurability(t, pgstore.New(connect(t, primary.URL(), setting("synchronous_commit", "local"))), "asynchronous", "")
	// Chatter is not a warning.
	testenv.WantSwap(t, pgstore.New(connect(t, primary.URL(), setting("client_min_messages", "debug5"), setting("log_duration", "on"))), "a", "b", "b")

	standby.Kill()
	wantDurability(t, store, "none is connected", "")

	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	// wantFailure interrupts a write once it waits for the standby.
	wantFailure := func(t *testing.T, write func() error, interrupt func(), want string) {
		t.Helper()
		done := make(chan error, 1)
		go func() { done <- write() }()
		testenv.Eventually(t, func() error {
			if count := text(t, admin, "SELECT count(*)::text"+waiting); count != "1" {
				return fmt.Errorf("%s commits are waiting", count)
			}
			return nil
		})
		interrupt()
		if err := <-done; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error about %q", err, want)
		}
	}
	writes := map[string]func(context.Context, *pgstore.Store) error{
		"Swap": func(ctx context.Context, s *pgstore.Store) error {
			_, err := s.Swap(ctx, "ns", "k", []byte("b"), []byte("c"))
			return err
		},
		"Counter": func(ctx context.Context, s *pgstore.Store) error {
			_, err := s.Counter("c").Reserve(ctx, 1)
			return err
		},
		"Sequence": func(ctx context.Context, s *pgstore.Store) error {
			_, err := s.Sequence("s").Reserve(ctx, 1)
			return err
		},
	}
	quiet := pgstore.New(connect(t, primary.URL(), setting("client_min_messages", "error")))
	pooled := pgstore.New(connect(t, testenv.StartPgBouncer(t, primary).URL()))
	wrapped := pgstore.New(wrapper{connect(t, primary.URL(), func(c *pgxpool.Config) {
		c.ConnConfig.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
			return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Minute}
		}
	})})
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			cancelBackend := func() { exec(t, admin, "SELECT pg_cancel_backend(pid)"+waiting) }
			for _, s := range []*pgstore.Store{quiet, pooled} {
				wantFailure(t, func() error { return write(t.Context(), s) }, cancelBackend, "synchronous standby")
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			wantFailure(t, func() error { return write(ctx, wrapped) }, cancel, "unconfirmed")
		})
	}

	standby.Start()
	testenv.WantSwap(t, quiet, "c", "d", "d")
}
