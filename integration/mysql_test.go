package integration

import (
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
)

func TestMariaDB(t *testing.T) {
	t.Parallel()
	server := testenv.StartMySQL(t, "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync")
	cases := append(suite.Wrapped("BIGINT", "CHAR(36)", "BINARY(16)"),
		suite.In("CHAR(18) COLLATE ascii_bin", suite.Kairos, suite.Kairos[1].String()),
		suite.In("CHAR(26)", suite.ULIDs, suite.ULIDs[1].String()))

	db := testenv.OpenMySQL(t, server.DSN())
	prepared := suite.Positional(db)
	interpolated := suite.Positional(testenv.OpenMySQL(t, server.DSN()+"?interpolateParams=true"))
	orm, err := gorm.Open(mysql.New(mysql.Config{Conn: db}))
	suite.Check(t, err)

	suite.Each(t, "prepared", cases, func(t *testing.T, c suite.Case) { c.Driver(t, prepared) })
	suite.Each(t, "interpolated", cases, func(t *testing.T, c suite.Case) { c.Driver(t, interpolated) })
	suite.Each(t, "GORM", cases, func(t *testing.T, c suite.Case) { c.GORM(t, orm, prepared) })
	suite.OklogRows(t, prepared, "BINARY(16)")

	t.Run("the docs' tags", func(t *testing.T) {
		type Order struct {
			ID       atomicgen.ID                   `gorm:"primaryKey;autoIncrement:false"`
			Customer column.UUID[atomicgen.Kairos]  `gorm:"type:char(36)"`
			Invoice  *column.Binary[atomicgen.ULID] `gorm:"type:binary(16)"`
		}
		suite.Check(t, orm.AutoMigrate(&Order{}))
		suite.Equal(t, "AutoMigrate", suite.Read[string](t, prepared,
			"SELECT concat(data_type, extra) FROM information_schema.columns WHERE table_name = 'orders' ORDER BY ordinal_position"),
			[]string{"bigint", "char", "binary"})
	})
	t.Run("the docs' warning about the UUID type", func(t *testing.T) {
		id := column.AsUUID(atomicgen.ULID(atomicgen.MustParseUUID("017f22e2-79b0-9cc3-18c4-dc0c0c07398f")))
		if err := suite.Exec(prepared, "INSERT INTO "+suite.NewTable(t, prepared, "UUID")+" (id) VALUES ($1)", id); err == nil {
			t.Errorf("it took ULID %s", id)
		}
	})
}
