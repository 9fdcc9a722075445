// Package suite has the IDs and the checks that every database shares.
package suite

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/column"
	"github.com/atomicgen/atomicgen/typed"
	"gorm.io/gorm"
)

// Order is an entity for typed IDs.
type Order struct{}

// Prefix implements [typed.Entity].
func (Order) Prefix() string { return "order" }

// Three rising IDs of each kind. Their bytes include NUL, a quote, a backslash
// and invalid UTF-8, and the 64-bit ones do not survive a float64.
var (
	IDs    = []atomicgen.ID{7, 676996931091701602, 1<<63 - 1}
	Kairos = Map([]string{"11111111111111111Z", "1TdR6R7ZZmgKrVAjFL", "jeScHwzWnNz3fb1M6n"}, atomicgen.MustParseKairos)
	UUIDs  = Map([]string{
		"00000000-0000-0000-0000-000000000001", "017f22e2-79b0-7cc3-98c4-dc0c5c07278f", "ffffffff-ffff-ffff-ffff-ffffffffffff",
	}, atomicgen.MustParseUUID)
	ULIDs = Map(UUIDs, func(u atomicgen.UUID) atomicgen.ULID { return atomicgen.ULID(u) })
)

// Map applies f to each element.
func Map[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

// Typed makes orders' IDs of bare ones.
func Typed[K typed.Kind[K]](ids []K) []typed.ID[Order, K] {
	return Map(ids, typed.From[typed.ID[Order, K], Order, K])
}

// AsUUIDs wraps IDs for a uuid column.
func AsUUIDs[T column.ID](ids []T) []column.UUID[T] { return Map(ids, column.AsUUID) }

// AsBinary wraps IDs for a binary column.
func AsBinary[T column.ID](ids []T) []column.Binary[T] { return Map(ids, column.AsBinary) }

// Check fails the test at once on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got and want are deeply equal.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s gave %+v, want %+v", what, got, want)
	}
}

// Rows is what pgx and database/sql return from a query.
type Rows interface {
	Next() bool
	Scan(...any) error
	Err() error
}

// A Query runs SQL, with parameters $1, $2 and so on, through one driver.
type Query func(sql string, args ...any) (Rows, error)

// Numbered is the Query of a database that reads $1.
func Numbered(db *sql.DB) Query {
	return func(sql string, args ...any) (Rows, error) { return db.Query(sql, args...) }
}

// Positional is the Query of a database that reads ?.
func Positional(db *sql.DB) Query {
	return func(sql string, args ...any) (Rows, error) {
		return db.Query(regexp.MustCompile(`\$\d`).ReplaceAllString(sql, "?"), args...)
	}
}

// Read returns the one column of a query's rows.
func Read[T any](t *testing.T, q Query, sql string, args ...any) (all []T) {
	t.Helper()
	rows, err := q(sql, args...)
	Check(t, err)
	for rows.Next() {
		var v T
		Check(t, rows.Scan(&v))
		all = append(all, v)
	}
	Check(t, rows.Err())
	return all
}

// NewTable makes a table whose columns id and parent have the given type.
func NewTable(t *testing.T, q Query, sqlType string) string {
	t.Helper()
	table := fmt.Sprint("t", rand.Uint64())
	Read[int](t, q, fmt.Sprintf("CREATE TABLE %s (id %s PRIMARY KEY, parent %[2]s)", table, sqlType))
	return table
}

// A Case is three rising IDs of one Go type, and the column for them.
type Case interface {
	// Name names both types.
	Name() string
	// Driver checks arguments, results, order and NULLs, and returns the table.
	Driver(t *testing.T, q Query) string
	// GORM checks the same as fields of a model.
	GORM(t *testing.T, db *gorm.DB, q Query)
	// Arrays checks PostgreSQL's arrays, which wrap prepares for the driver.
	Arrays(t *testing.T, q Query, table string, wrap func(any) any)
	// Copy checks rows that load puts in a table.
	Copy(t *testing.T, q Query, load func(table string, rows [][]any))
}

// In returns a Case. The column must then hold what stored holds, as read into
// a string: a round trip alone would pass with the wrong form too.
func In[T comparable](sqlType string, ids []T, stored string) Case {
	return columnCase[T]{sqlType, ids, stored}
}

type columnCase[T comparable] struct {
	sqlType string
	ids     []T
	stored  string // of ids[1]
}

func (c columnCase[T]) Name() string {
	return regexp.MustCompile(`[\w./-]+/`).ReplaceAllString(fmt.Sprintf("%T in %s", c.ids[0], c.sqlType), "")
}

// rows are out of order, and have a nil pointer, a nil and a pointer.
func (c columnCase[T]) rows() [][]any {
	return [][]any{{c.ids[2], (*T)(nil)}, {c.ids[0], nil}, {c.ids[1], &c.ids[0]}}
}

func (c columnCase[T]) checkTable(t *testing.T, q Query, table string) {
	t.Helper()
	Equal(t, "ORDER BY", Read[T](t, q, "SELECT id FROM "+table+" ORDER BY id"), c.ids)
	Equal(t, "WHERE", Read[T](t, q, "SELECT id FROM "+table+" WHERE id = $1", c.ids[1]), c.ids[1:2])
	Equal(t, "a pointer", Read[*T](t, q, "SELECT parent FROM "+table+" ORDER BY id"), []*T{nil, &c.ids[0], nil})
	Equal(t, "sql.Null", Read[sql.Null[T]](t, q, "SELECT parent FROM "+table+" ORDER BY id"), []sql.Null[T]{{}, {V: c.ids[0], Valid: true}, {}})
	stored := Read[sql.NullString](t, q, "SELECT id FROM "+table+" WHERE parent IS NOT NULL")
	Equal(t, "the column", stored, []sql.NullString{{String: c.stored, Valid: true}})
}

func (c columnCase[T]) Driver(t *testing.T, q Query) string {
	table := NewTable(t, q, c.sqlType)
	for _, row := range c.rows() {
		Read[int](t, q, "INSERT INTO "+table+" VALUES ($1, $2)", row...)
	}
	c.checkTable(t, q, table)
	return table
}

func (c columnCase[T]) Copy(t *testing.T, q Query, load func(string, [][]any)) {
	table := NewTable(t, q, c.sqlType)
	load(table, c.rows())
	c.checkTable(t, q, table)
}

func (c columnCase[T]) Arrays(t *testing.T, q Query, table string, wrap func(any) any) {
	anyOf := "SELECT id FROM " + table + " WHERE id = ANY($1) ORDER BY id"
	Equal(t, "= ANY", Read[T](t, q, anyOf, wrap(c.ids[1:])), c.ids[1:])
	Equal(t, "= ANY of pointers", Read[T](t, q, anyOf, wrap([]*T{nil, &c.ids[1]})), c.ids[1:2])
	Equal(t, "= ANY of none", Read[T](t, q, anyOf, wrap([]T{})), []T(nil))

	var all []T
	rows, err := q("SELECT array_agg(id ORDER BY id) FROM " + table)
	Check(t, err)
	for rows.Next() {
		Check(t, rows.Scan(wrap(&all)))
	}
	Check(t, rows.Err())
	Equal(t, "array_agg", all, c.ids)
}

type model[T any] struct {
	ID     T `gorm:"primaryKey;autoIncrement:false"`
	Parent *T
}

func (c columnCase[T]) GORM(t *testing.T, db *gorm.DB, q Query) {
	table := NewTable(t, q, c.sqlType)
	db = db.Table(table).Session(&gorm.Session{})
	want := []model[T]{{ID: c.ids[0]}, {c.ids[1], &c.ids[0]}, {ID: c.ids[2]}}
	Check(t, db.Create(slices.Clone(want)).Error)
	c.checkTable(t, q, table)

	var got []model[T]
	Check(t, db.Where("id IN ?", c.ids).Order("id").Find(&got).Error)
	Equal(t, "IN", got, want)

	one := model[T]{ID: c.ids[1]}
	Check(t, db.Take(&one).Error)
	Equal(t, "Take", one, want[1])
	one.Parent = nil
	Check(t, db.Save(&one).Error)
	Check(t, db.Delete(&model[T]{ID: c.ids[0]}).Error)
	Equal(t, "Save and Delete", Read[*T](t, q, "SELECT parent FROM "+table), []*T{nil, nil})
}

// Wrapped returns the cases that every driver passes with no set-up, given the
// database's types for an integer, UUID text and 16 bytes.
func Wrapped(integer, uuid, binary string) []Case {
	k, u := Kairos[1].UUID(), UUIDs[1]
	return []Case{
		In(integer, IDs, IDs[1].String()),
		In(integer, Typed(IDs), IDs[1].String()),
		In(uuid, UUIDs, u.String()),
		In(uuid, Typed(UUIDs), u.String()),
		In(uuid, AsUUIDs(Kairos), k.String()),
		In(uuid, AsUUIDs(ULIDs), u.String()),
		In(uuid, AsUUIDs(Typed(Kairos)), k.String()),
		In(binary, AsBinary(Kairos), string(k[:])),
		In(binary, AsBinary(ULIDs), string(u[:])),
		In(binary, AsBinary(UUIDs), string(u[:])),
		In(binary, AsBinary(Typed(ULIDs)), string(u[:])),
	}
}

// Each runs a check on each case.
func Each(t *testing.T, name string, cases []Case, check func(*testing.T, Case)) {
	for _, c := range cases {
		t.Run(name+"/"+c.Name(), func(t *testing.T) { check(t, c) })
	}
}
