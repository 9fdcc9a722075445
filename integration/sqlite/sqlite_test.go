package sqlite

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

func TestSQLite(t *testing.T) {
	db, err := sql.Open(sqlite.DriverName, filepath.Join(t.TempDir(), "db")+"?_sync=off")
	suite.Check(t, err)
	defer db.Close()
	if err := db.Ping(); err != nil && strings.Contains(err.Error(), "CGO_ENABLED=0") {
		if os.Getenv("ATOMICGEN_REQUIRE_TOOLS") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	orm, err := gorm.Open(sqlite.Dialector{Conn: db})
	suite.Check(t, err)

	q := suite.Positional(db)
	cases := append(suite.Wrapped("INTEGER", "TEXT", "BLOB"),
		suite.In("TEXT", suite.Kairos, suite.Kairos[1].String()), suite.In("TEXT", suite.ULIDs, suite.ULIDs[1].String()))
	suite.Each(t, "sql", cases, func(t *testing.T, c suite.Case) { c.Driver(t, q) })
	suite.Each(t, "GORM", cases, func(t *testing.T, c suite.Case) { c.GORM(t, orm, q) })
	suite.OklogRows(t, q, "BLOB")
}
