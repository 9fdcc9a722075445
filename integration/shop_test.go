package integration

import (
	"database/sql"
	"go/token"
	"os"
	"testing"

	"entgo.io/ent"
	entsql "entgo.io/ent/dialect/sql"
	entfield "entgo.io/ent/schema/field"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/integration/shop/ids"
	"github.com/atomicgen/atomicgen/integration/shop/queries"
	"github.com/atomicgen/atomicgen/integration/shop/schema"
	"github.com/atomicgen/atomicgen/typed"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
)

var customer = typed.From[ids.Customer](suite.UUIDs[1])

func testSqlc(t *testing.T, url string) {
	conn, q := connect(t, url)
	table, err := os.ReadFile("shop/schema.sql")
	suite.Check(t, err)
	suite.Check(t, suite.Exec(q, "SET search_path = pg_temp"))
	suite.Check(t, suite.Exec(q, string(table)))

	want := queries.Order{ID: suite.IDs[1], Customer: customer}
	suite.Check(t, queries.New(conn).CreateOrder(t.Context(), queries.CreateOrderParams(want)))
	got, err := queries.New(conn).OrdersOf(t.Context(), customer)
	suite.Check(t, err)
	suite.Equal(t, "OrdersOf", got, []queries.Order{want})
}

func testBun(t *testing.T, url string) {
	db, err := sql.Open("pgx", url)
	suite.Check(t, err)
	defer db.Close()
	type Purchase struct {
		ID       atomicgen.ID `bun:",pk"`
		Customer ids.Customer `bun:"type:uuid"`
	}
	orm, want := bun.NewDB(db, pgdialect.New()), Purchase{suite.IDs[1], customer}
	_, err = orm.NewCreateTable().Model(&want).Exec(t.Context())
	suite.Check(t, err)
	_, err = orm.NewInsert().Model(&want).Exec(t.Context())
	suite.Check(t, err)

	got := Purchase{ID: want.ID}
	suite.Check(t, orm.NewSelect().Model(&got).WherePK().Where("customer = ?", customer).Scan(t.Context()))
	suite.Equal(t, "the row", got, want)
	suite.Equal(t, "the columns", suite.Read[string](t, suite.Numbered(db), `
		SELECT concat(data_type, column_default) FROM information_schema.columns
		WHERE table_name = 'purchases' ORDER BY ordinal_position`), []string{"bigint", "uuid"})
}

// The code that ent generates calls ScanSlice for Select(…).Scan, and on the key's
// column for IDs, OnlyID and Exist.
func testEntScans(t *testing.T, url string) {
	db, err := sql.Open("pgx", url)
	suite.Check(t, err)
	defer db.Close()
	checkEntScan(t, db, "$1::bigint AS id", definedIDs[1])
	checkEntScan(t, db, "$1::uuid AS id", customer)
	checkEntScan(t, db, "$1::uuid AS id", column.AsUUID(definedKairosIDs[1]))
	checkEntScan(t, db, "$1::uuid AS customer", &customer)
	checkEntScan(t, db, "$1::bytea AS legacy", &definedColumns[1])
}

func checkEntScan[T any](t *testing.T, db *sql.DB, selection string, want T) {
	rows, err := db.QueryContext(t.Context(), "SELECT "+selection, want)
	suite.Check(t, err)
	defer rows.Close()
	var got []T
	suite.Check(t, entsql.ScanSlice(rows, &got))
	suite.Equal(t, selection, got, []T{want})
}

// ent's generator is slow to compile, so this checks what it is given: it pastes
// each type's name into Go source, and needs to find Scan and Value.
func TestEnt(t *testing.T) {
	others := []ent.Field{entfield.UUID("column", definedColumn{}), entfield.Int64("typed").GoType(definedID{})}
	for _, f := range append(schema.Order{}.Fields(), others...) {
		d := f.Descriptor()
		if d.Err != nil || !token.IsIdentifier(d.Info.RType.Name) || !token.IsIdentifier(d.Info.PkgName) || !d.Info.ValueScanner() {
			t.Errorf("field %s has the type %s, and the error %v", d.Name, d.Info, d.Err)
		}
	}
}
