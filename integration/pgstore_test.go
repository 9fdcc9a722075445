package integration

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/pgstore"
	"github.com/atomicgen/atomicgen/worker"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

// This is the way in that docs/stores.md gives to users of database/sql.
func TestLeaseBesideDatabaseSQL(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t, "fsync=off")
	keywords := fmt.Sprintf("host=127.0.0.1 port=%s user=test password=%s dbname=postgres sslmode=disable TimeZone=UTC", server.Port(), testenv.Password)
	for _, dsn := range []string{server.URL(), keywords} {
		libpq, err := sql.Open("postgres", dsn)
		suite.Check(t, err)
		defer libpq.Close()
		orm, err := gorm.Open(postgres.Open(dsn))
		suite.Check(t, err)
		underORM, err := orm.DB()
		suite.Check(t, err)
		defer underORM.Close()

		pool, err := pgxpool.New(t.Context(), dsn)
		suite.Check(t, err)
		defer pool.Close()
		lease, err := worker.Acquire(t.Context(), pgstore.New(pool), atomicgen.Snowflake, worker.WithTrustedStore())
		suite.Check(t, err)
		defer lease.Close()

		id, err := lease.NextContext(t.Context())
		suite.Check(t, err)
		key := fmt.Sprint("worker-", atomicgen.Snowflake.Decompose(id).Worker)
		for _, db := range []*sql.DB{libpq, underORM} {
			var echo atomicgen.ID
			err := db.QueryRow("SELECT $1::bigint FROM atomicgen_records WHERE key = $2", id, key).Scan(&echo)
			if err != nil || echo != id {
				t.Errorf("with %q, the application found %v beside its record, %v; want %v", dsn, echo, err, id)
			}
		}
	}
}
