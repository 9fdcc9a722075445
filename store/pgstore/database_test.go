package pgstore_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/countertest"
	"github.com/atomicgen/atomicgen/store/pgstore"
	"github.com/atomicgen/atomicgen/worker"
)

func TestFullPool(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t, "fsync=off")
	admin := connect(t, server.URL())
	exec(t, admin, `CREATE SCHEMA ours; CREATE TABLE ours.orders (id bigint PRIMARY KEY);
		CREATE ROLE limited LOGIN CONNECTION LIMIT 1 PASSWORD '`+testenv.Password+`'`)

	t.Run("HandlersWaitForARenewal", func(t *testing.T) {
		// A connection that skipped the hook would look in another schema.
		pool := connect(t, server.URL()+"&pool_max_conns=4&application_name=service", func(c *pgxpool.Config) {
			c.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
				_, err := conn.Exec(ctx, "SET search_path = ours")
				return err
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		store := pgstore.New(pool)
		source := countertest.Created(t, store.Counter("c"))
		countertest.Want(t, source, 1, 1)
		const ttl = time.Second
		lease, err := worker.Acquire(ctx, store, atomicgen.Snowflake, worker.WithTTL(ttl), worker.WithWait(), worker.WithTrustedStore(),
			worker.WithLogger(slog.New(slog.DiscardHandler)))
		testenv.Check(t, err)

		lock, err := admin.Begin(ctx)
		testenv.Check(t, err)
		_, err = lock.Exec(ctx, "LOCK ours.orders")
		testenv.Check(t, err)
		var handlers sync.WaitGroup
		for range 16 {
			handlers.Go(func() {
				err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
					id, err := lease.NextContext(ctx)
					if err == nil {
						_, err = tx.Exec(ctx, "INSERT INTO orders VALUES ($1)", id)
					}
					if err == nil {
						_, err = source.Reserve(ctx, 1)
					}
					return err
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(ttl * 3 / 2)
		if _, err := lease.NextContext(ctx); err != nil {
			t.Errorf("while the table is locked: %v", err)
		}
		testenv.Check(t, lock.Rollback(t.Context()))
		handlers.Wait()
		_ = lease.Close() // a busy machine may time it out

		pool.Close()
		testenv.Eventually(t, func() error {
			if left := text(t, admin, "SELECT count(*)::text FROM pg_stat_activity WHERE application_name = 'service'"); left != "0" {
				return fmt.Errorf("%s connections outlive the pool", left)
			}
			return nil
		})
	})

	t.Run("RoleMayOpenNoMore", func(t *testing.T) {
		pool := connect(t, server.URL()+"&pool_max_conns=1", func(c *pgxpool.Config) { c.ConnConfig.User = "limited" })
		held, err := pool.Acquire(t.Context())
		testenv.Check(t, err)
		time.AfterFunc(400*time.Millisecond, held.Release)
		_, err = pgstore.New(pool).List(t.Context(), "ns")
		testenv.Check(t, err)
	})
}
