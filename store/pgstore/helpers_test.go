package pgstore_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func connect(t *testing.T, url string, changes ...func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	testenv.Check(t, err)
	for _, change := range changes {
		change(config)
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	testenv.Check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func setting(name, value string) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams[name] = value }
}

func exec(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	testenv.Check(t, err)
}

func text(t *testing.T, pool *pgxpool.Pool, sql string) (result string) {
	t.Helper()
	testenv.Check(t, pool.QueryRow(t.Context(), sql).Scan(&result))
	return result
}
