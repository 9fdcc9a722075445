// Package column stores a 128-bit ID in a uuid or a binary column. On its own,
// a Kairos or a ULID goes to a database as text, which a uuid column refuses and
// a binary one does not match.
//
//	type Order struct {
//		ID     column.UUID[atomicgen.Kairos]
//		Parent *column.UUID[atomicgen.Kairos] // may be NULL
//		Legacy column.Binary[atomicgen.ULID]
//	}
//
// Outside SQL, as in JSON and logs, these types have the text of the ID that
// they hold. With pgx, package pgxcolumn makes them needless.
package column

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"fmt"
	"log/slog"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/bsontext"
	"github.com/atomicgen/atomicgen/internal/errs"
)

// An ID is a Kairos, a ULID, a UUID, or a typed.ID over one of them. A 64-bit
// ID belongs in a bigint column, and here fails with [atomicgen.ErrType].
type ID interface {
	comparable
	fmt.Stringer
	encoding.TextMarshaler
	encoding.BinaryMarshaler
	Bytes() []byte
	Shard(n int) int
}

// idPointer is what a pointer to each of those types can do.
type idPointer interface {
	encoding.TextUnmarshaler
	encoding.BinaryUnmarshaler
	sql.Scanner
}

// A UUID holds an ID for PostgreSQL's uuid, or any column of UUID text.
type UUID[T ID] = Field[T, uuidForm]

// A Binary holds an ID for bytea, BINARY(16) or BLOB.
type Binary[T ID] = Field[T, binaryForm]

// AsUUID wraps an ID for a uuid column.
func AsUUID[T ID](id T) UUID[T] { return UUID[T]{id} }

// AsBinary wraps an ID for a binary column.
func AsBinary[T ID](id T) Binary[T] { return Binary[T]{id} }

// A form is how a column holds 16 bytes.
type form interface {
	value(atomicgen.UUID) driver.Value
	gormType() string
}

type (
	uuidForm   struct{}
	binaryForm struct{}
)

func (uuidForm) value(u atomicgen.UUID) driver.Value   { return u.String() }
func (binaryForm) value(u atomicgen.UUID) driver.Value { return u.Bytes() }

func (uuidForm) gormType() string   { return "uuid" }
func (binaryForm) gormType() string { return "bytes" }

// A Field has the methods of [UUID] and [Binary], which are the names to use.
// It is comparable.
type Field[T ID, F form] struct{ id T }

// ID returns the ID that f holds.
func (f Field[T, F]) ID() T { return f.id }

func (f *Field[T, F]) pointer() idPointer { return any(&f.id).(idPointer) }

// Value implements [driver.Valuer] with UUID text or 16 bytes.
func (f Field[T, F]) Value() (driver.Value, error) {
	raw := f.id.Bytes()
	if len(raw) != 16 {
		return nil, errs.Prefix("column").Errorf(atomicgen.ErrType, "%s is a 64-bit ID: pass it as it is, to a bigint column", f.id)
	}
	var form F
	return form.value(atomicgen.UUID(raw)), nil
}

// Scan implements [sql.Scanner] as the ID does.
func (f *Field[T, F]) Scan(src any) error {
	if own, ok := src.(Field[T, F]); ok {
		src = own.id
	}
	return f.pointer().Scan(src)
}

// GormDataType gives GORM's migrations the column's type.
func (Field[T, F]) GormDataType() string {
	var form F
	return form.gormType()
}

// Equal reports whether f == other, for go-cmp.
func (f Field[T, F]) Equal(other Field[T, F]) bool { return f == other }

// IsZero reports whether f is the zero value.
func (f Field[T, F]) IsZero() bool { return f == Field[T, F]{} }

// String returns the ID's text.
func (f Field[T, F]) String() string { return f.id.String() }

// LogValue implements [slog.LogValuer] with the ID's text.
func (f Field[T, F]) LogValue() slog.Value { return slog.StringValue(f.String()) }

// MarshalText implements [encoding.TextMarshaler] as the ID does.
func (f Field[T, F]) MarshalText() ([]byte, error) { return f.id.MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler] as the ID does.
func (f *Field[T, F]) UnmarshalText(text []byte) error { return f.pointer().UnmarshalText(text) }

// MarshalBinary implements [encoding.BinaryMarshaler] as the ID does.
func (f Field[T, F]) MarshalBinary() ([]byte, error) { return f.id.MarshalBinary() }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler] as the ID does.
func (f *Field[T, F]) UnmarshalBinary(data []byte) error { return f.pointer().UnmarshalBinary(data) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (f *Field[T, F]) UnmarshalParam(s string) error { return f.UnmarshalText([]byte(s)) }

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (f *Field[T, F]) ScanRedis(s string) error {
	if len(s) == 16 { // which no text is
		return f.UnmarshalBinary([]byte(s))
	}
	return f.UnmarshalText([]byte(s))
}

// MarshalBSONValue writes the ID's text, for version 2 of MongoDB's driver.
func (f Field[T, F]) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	return bsontext.Marshal(f)
}

// ProxyBSON is [Field.MarshalBSONValue] for version 1 of the driver.
func (f Field[T, F]) ProxyBSON() (any, error) { return bsontext.Proxy(f) }

// UnmarshalBSON reads a string, for both versions of MongoDB's driver.
func (f *Field[T, F]) UnmarshalBSON(data []byte) error {
	return bsontext.Unmarshal(data, f, f.UnmarshalText)
}
