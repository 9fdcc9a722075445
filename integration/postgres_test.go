package integration

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/column/pgxcolumn"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

var (
	wrapped = append(suite.Wrapped("bigint", "uuid", "bytea"),
		suite.In("bigint", definedIDs, suite.IDs[1].String()),
		suite.In("bytea", definedColumns, string(suite.Kairos[1].Bytes())))

	// These need pgxcolumn.
	bareInUUID = []suite.Case{
		suite.In("uuid", suite.Kairos, suite.Kairos[1].UUID().String()),
		suite.In("uuid", suite.ULIDs, suite.UUIDs[1].String()),
		suite.In("uuid", suite.Typed(suite.Kairos), suite.Kairos[1].UUID().String()),
		suite.In("uuid", definedKairosIDs, suite.Kairos[1].UUID().String()),
	}
	// These also need a mode in which pgx learns the column's type.
	bareInOthers = []suite.Case{
		suite.In("bytea", suite.Kairos, string(suite.Kairos[1].Bytes())),
		suite.In("bytea", suite.ULIDs, string(suite.ULIDs[1].Bytes())),
		suite.In("bytea", suite.UUIDs, string(suite.UUIDs[1].Bytes())),
		suite.In("bytea", suite.Typed(suite.ULIDs), string(suite.ULIDs[1].Bytes())),
		suite.In("text", suite.Kairos, suite.Kairos[1].String()),
		suite.In("text", suite.Typed(suite.Kairos), suite.Kairos[1].String()),
		suite.In("varchar(26)", suite.ULIDs, suite.ULIDs[1].String()),
	}
)

func itself(v any) any { return v }

func TestPostgres(t *testing.T) {
	t.Parallel()
	url := testenv.StartPostgres(t, "fsync=off").URL()
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run("pgx "+mode, func(t *testing.T) {
			testPgx(t, url+"&default_query_exec_mode="+mode, mode != "exec" && mode != "simple_protocol")
		})
	}
	t.Run("lib/pq", func(t *testing.T) { testLibPQ(t, url) })
	t.Run("pgx under database/sql", func(t *testing.T) { testPgxStdlib(t, url) })
	t.Run("sqlc", func(t *testing.T) { testSqlc(t, url) })
	t.Run("bun", func(t *testing.T) { testBun(t, url) })
	t.Run("ent", func(t *testing.T) { testEntScans(t, url) })
}

func connect(t *testing.T, url string) (*pgx.Conn, suite.Query) {
	conn, err := pgx.Connect(t.Context(), url)
	suite.Check(t, err)
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn, func(sql string, args ...any) (suite.Rows, error) { return conn.Query(t.Context(), sql, args...) }
}

func copyFrom(t *testing.T, conn *pgx.Conn) func(string, [][]any) {
	return func(table string, rows [][]any) {
		_, err := conn.CopyFrom(t.Context(), pgx.Identifier{table}, []string{"id", "parent"}, pgx.CopyFromRows(rows))
		suite.Check(t, err)
	}
}

func testPgx(t *testing.T, url string, knowsColumns bool) {
	conn, q := connect(t, url)
	suite.Each(t, "unregistered", wrapped, func(t *testing.T, c suite.Case) {
		table := c.Driver(t, q)
		c.Copy(t, q, copyFrom(t, conn))
		if knowsColumns {
			c.Arrays(t, q, table, itself)
		}
	})
	suite.OklogRows(t, q, "bytea")

	for name, register := range map[string]func(context.Context, *pgx.Conn) error{
		"Register": pgxcolumn.Register, "RegisterUUID": pgxcolumn.RegisterUUID,
	} {
		t.Run(name, func(t *testing.T) {
			conn, q := connect(t, url)
			suite.Check(t, register(t.Context(), conn))
			cases := wrapped
			switch {
			case knowsColumns:
				cases = slices.Concat(wrapped, bareInUUID, bareInOthers)
			case name == "RegisterUUID":
				cases = slices.Concat(wrapped, bareInUUID)
				suite.RefusesBinary(t, q, "SELECT uuid_send(gen_random_uuid())")
			}
			suite.Each(t, "columns", cases, func(t *testing.T, c suite.Case) {
				c.Arrays(t, q, c.Driver(t, q), itself)
				c.Copy(t, q, copyFrom(t, conn))
			})
			if knowsColumns || name == "RegisterUUID" {
				testOtherArguments(t, q)
			}
			if name == "Register" {
				testUnknownColumn(t, q, knowsColumns)
			}
		})
	}
}

func testUnknownColumn(t *testing.T, q suite.Query, knowsColumns bool) {
	sqlType := "text"
	if knowsColumns {
		sqlType = fmt.Sprint("domain", rand.Uint64())
		suite.Check(t, suite.Exec(q, "CREATE DOMAIN "+sqlType+" AS text"))
	}
	k, order := suite.Kairos[1], definedKairosIDs[1]
	for _, arg := range []any{
		k, &k, suite.ULIDs[1], order, &order, sql.Null[definedKairos]{V: order, Valid: true},
		suite.Kairos, []*atomicgen.Kairos{&k}, suite.Typed(suite.ULIDs), definedKairosIDs,
	} {
		query := "SELECT $1::" + sqlType
		if reflect.TypeOf(arg).Kind() == reflect.Slice {
			query += "[]"
		}
		if err := suite.Exec(q, query, arg); !errors.Is(err, atomicgen.ErrType) || !strings.Contains(err.Error(), "RegisterUUID") {
			t.Errorf("a %T gave %v", arg, err)
		}
	}
	suite.Equal(t, "its text", suite.Read[atomicgen.Kairos](t, q, "SELECT $1::"+sqlType, k.String()), []atomicgen.Kairos{k})
}

func testOtherArguments(t *testing.T, q suite.Query) {
	if err := suite.Exec(q, "SELECT $1::uuid", atomicgen.Kairos{0: 1}); !errors.Is(err, atomicgen.ErrRange) {
		t.Errorf("a Kairos that is too wide gave %v", err)
	}
	for sql, negative := range map[string]any{"SELECT $1::bigint": atomicgen.ID(-5), "SELECT $1::bigint[]": []atomicgen.ID{-5}} {
		if err := suite.Exec(q, sql, negative); err == nil || !strings.Contains(err.Error(), "is negative") {
			t.Errorf("%v gave %v", negative, err)
		}
	}
	others := suite.Read[string](t, q, "SELECT concat($1::uuid, $2::bytea, $3::text[], $4::uuid[] IS NULL)",
		suite.UUIDs[0].String(), []byte{1}, []string{"a"}, []atomicgen.Kairos(nil))
	suite.Equal(t, "other types and a nil slice", others, []string{suite.UUIDs[0].String() + `\x01{a}t`})
	k := suite.Kairos[1]
	for null, want := range map[sql.Null[atomicgen.Kairos]]*atomicgen.Kairos{{}: nil, {V: k, Valid: true}: &k} {
		suite.Equal(t, "sql.Null", suite.Read[*atomicgen.Kairos](t, q, "SELECT $1::uuid", null), []*atomicgen.Kairos{want})
	}
	null := sql.Null[definedKairos]{V: definedKairosIDs[1], Valid: true}
	suite.Equal(t, "sql.Null of a typed ID", suite.Read[atomicgen.Kairos](t, q, "SELECT $1::uuid", null), []atomicgen.Kairos{k})
}

func testLibPQ(t *testing.T, url string) {
	db, err := sql.Open("postgres", url)
	suite.Check(t, err)
	defer db.Close()
	q := suite.Numbered(db)
	suite.Each(t, "wrapped", wrapped, func(t *testing.T, c suite.Case) {
		table := c.Driver(t, q)
		if !strings.HasSuffix(c.Name(), "bytea") { // pq.Array does not escape bytes
			c.Arrays(t, q, table, func(v any) any { return pq.Array(v) })
		}
	})
	suite.OklogRows(t, q, "bytea")
}

func testPgxStdlib(t *testing.T, url string) {
	config, err := pgx.ParseConfig(url)
	suite.Check(t, err)
	for name, setup := range map[string]struct {
		db    *sql.DB
		cases []suite.Case
	}{
		"unregistered": {stdlib.OpenDB(*config), wrapped},
		"registered":   {stdlib.OpenDB(*config, stdlib.OptionAfterConnect(pgxcolumn.Register)), append(bareInUUID, bareInOthers...)},
	} {
		defer setup.db.Close()
		q := suite.Numbered(setup.db)
		orm, err := gorm.Open(postgres.New(postgres.Config{Conn: setup.db}))
		suite.Check(t, err)
		suite.Each(t, name, setup.cases, func(t *testing.T, c suite.Case) {
			c.Driver(t, q)
			c.GORM(t, orm, q)
		})
		if name == "unregistered" {
			suite.OklogRows(t, q, "bytea")
			t.Run("GORM's migrations", func(t *testing.T) { testMigrations(t, orm, q) })
		}
	}
}

func testMigrations(t *testing.T, orm *gorm.DB, q suite.Query) {
	type Untagged struct{ ID atomicgen.ID }
	type Line struct {
		ID      atomicgen.ID `gorm:"primaryKey;autoIncrement:false"`
		OrderID column.UUID[atomicgen.Kairos]
	}
	type Order struct {
		ID     column.UUID[atomicgen.Kairos]
		Legacy *column.Binary[atomicgen.ULID]
		Lines  []Line
	}
	suite.Check(t, orm.AutoMigrate(&Untagged{}, &Order{}, &Line{}))
	suite.Equal(t, "AutoMigrate", suite.Read[string](t, q, `
		SELECT concat_ws(' ', table_name, column_name, data_type, left(column_default, 7)) FROM information_schema.columns
		WHERE table_name IN ('untaggeds', 'orders', 'lines') ORDER BY 1`),
		[]string{"lines id bigint", "lines order_id uuid", "orders id uuid", "orders legacy bytea", "untaggeds id bigint nextval"})

	want := Order{ID: column.AsUUID(suite.Kairos[1]), Lines: []Line{{ID: suite.IDs[1]}}}
	suite.Check(t, orm.Create(&want).Error)
	var got Order
	suite.Check(t, orm.Preload("Lines").First(&got, "id = ?", want.ID).Error)
	suite.Equal(t, "Preload", got, want)
}
