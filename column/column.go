// Package column stores a 128-bit ID in a uuid column or a binary column. Without it, a
// Kairos or a ULID is sent to the database as text. A uuid column refuses that text, and
// in a binary column it matches no row.
//
//	type Order struct {
//		ID     column.UUID[atomicgen.Kairos]
//		Parent *column.UUID[atomicgen.Kairos] // may be NULL
//		Legacy column.Binary[atomicgen.ULID]
//	}
//
// These types change only what SQL gets. In JSON and logs, they have the text of the ID
// that they hold. If you use pgx, package pgxcolumn lets you do without them.
//
// You can define a type of your own on one of them, as ent needs, and it works the same:
//
//	type Key column.UUID[atomicgen.Kairos]
//
//	key := Key(column.AsUUID(atomicgen.NewKairos()))
package column

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"fmt"
	"net/url"
	"reflect"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/bsontext"
	"github.com/atomicgen/atomicgen/internal/errs"
	"github.com/atomicgen/atomicgen/internal/param"
	"github.com/atomicgen/atomicgen/internal/printtext"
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
	ScanRedis(string) error
	UnmarshalParam(string) error
}

// A UUID holds an ID for PostgreSQL's uuid, or any column of UUID text.
type UUID[T ID] = Field[T, uuidForm]

// A Binary holds an ID for bytea, BINARY(16) or BLOB.
type Binary[T ID] = Field[T, binaryForm]

// AsUUID wraps an ID for a uuid column.
func AsUUID[T ID](id T) UUID[T] { return UUID[T]{Core[T, uuidForm]{id}} }

// AsBinary wraps an ID for a binary column.
func AsBinary[T ID](id T) Binary[T] { return Binary[T]{Core[T, binaryForm]{id}} }

// A form is how a column holds 16 bytes.
type form interface {
	gormType() string
}

type (
	uuidForm   struct{}
	binaryForm struct{}
)

func (uuidForm) gormType() string   { return "uuid" }
func (binaryForm) gormType() string { return "bytes" }

// A Field is a [UUID] or a [Binary], which are the names to use. It is comparable.
type Field[T ID, F form] struct{ Core[T, F] }

// Core has the value and the methods of a [Field]. It is embedded so that a type
// defined on a Field keeps the methods. It and its field are exported because
// libraries that work by reflection pass over anything else. Some of them store
// the two names, which therefore must never change.
type Core[T ID, F form] struct {
	// The tag is for ent, which scans a table's key into the field of that name.
	HeldID T `sql:"id"`
}

// ID returns the ID that f holds.
func (f Core[T, F]) ID() T { return f.HeldID }

func (f *Core[T, F]) pointer() idPointer { return any(&f.HeldID).(idPointer) }

// Value implements [driver.Valuer] with UUID text or 16 bytes.
func (f Core[T, F]) Value() (driver.Value, error) {
	var form F
	if _, isBinary := any(form).(binaryForm); isBinary {
		raw := f.HeldID.Bytes()
		if err := f.check(raw); err != nil {
			return nil, err
		}
		return raw, nil
	}
	raw := f.borrowBytes()
	if err := f.check(raw); err != nil {
		return nil, err
	}
	return atomicgen.UUID(raw).String(), nil
}

// borrowBytes is the ID's Bytes method, for a caller that does not keep the result. It
// names each bare type, since calling a method through T would allocate.
func (f *Core[T, F]) borrowBytes() []byte {
	switch id := any(&f.HeldID).(type) {
	case *atomicgen.UUID:
		return id[:]
	case *atomicgen.ULID:
		return id[:]
	case *atomicgen.Kairos:
		return id[:]
	}
	return f.HeldID.Bytes()
}

// check fails for the bytes of an ID that could not be read back.
func (f Core[T, F]) check(raw []byte) (err error) {
	if len(raw) != 16 {
		return errs.Prefix("column").Errorf(atomicgen.ErrType, "%s is a 64-bit ID: pass it as it is, to a bigint column", f.HeldID)
	}
	switch any((*T)(nil)).(type) {
	case *atomicgen.Kairos, interface{ Bare() atomicgen.Kairos }:
		_, err = atomicgen.KairosFromUUID(atomicgen.UUID(raw))
	}
	return err
}

// Scan implements [sql.Scanner] for a text, uuid or binary column.
func (f *Core[T, F]) Scan(src any) error {
	if raw, ok := src.([]byte); ok && len(raw) == 16 {
		return f.setBytes(raw)
	}
	// The interface matches a Field, a type defined on one, and pointers, which may be nil.
	if reflect.ValueOf(src).Kind() == reflect.Struct {
		if own, ok := src.(interface{ core() Core[T, F] }); ok {
			src = own.core().HeldID
		}
	}
	return f.pointer().Scan(src)
}

// setBytes reads 16 bytes. The ID's own Scan would refuse the slice, and name this package.
func (f *Core[T, F]) setBytes(raw []byte) error {
	switch id := any(&f.HeldID).(type) {
	case *atomicgen.UUID:
		*id = atomicgen.UUID(raw)
	case *atomicgen.ULID:
		*id = atomicgen.ULID(raw)
	case *atomicgen.Kairos:
		return id.UnmarshalBinary(raw)
	default:
		return f.pointer().Scan(atomicgen.UUID(raw))
	}
	return nil
}

func (f Core[T, F]) core() Core[T, F] { return f } //nolint:unused // Scan calls it through an interface

// GormDataType gives GORM's migrations the column's type.
func (Core[T, F]) GormDataType() string {
	var form F
	return form.gormType()
}

// Equal reports whether f == other, so that go-cmp shows the text. The other is a
// [Field], or of a type defined on one.
func (f Core[T, F]) Equal(other struct{ Core[T, F] }) bool { return f == other.Core }

// Equal is [Core.Equal] with the signature that [slices.EqualFunc] needs.
func (f Field[T, F]) Equal(other Field[T, F]) bool { return f == other }

// IsZero reports whether f is the zero value.
func (f Core[T, F]) IsZero() bool { return f == Core[T, F]{} }

// String returns the ID's text.
func (f Core[T, F]) String() string { return f.HeldID.String() }

// Format implements [fmt.Formatter]. Every verb gets the text that fmt prints for the
// ID, which a typed ID has even where its String method panics.
func (f Core[T, F]) Format(state fmt.State, verb rune) {
	text, err := f.MarshalText()
	if err != nil {
		text = fmt.Append(nil, f.HeldID)
	}
	printtext.Write(state, verb, text)
}

// JSONSchemaAlias tells invopop/jsonschema that the ID is a string.
func (Core[T, F]) JSONSchemaAlias() any { return "" }

// ValidatorValue gives go-playground/validator the ID, since its "required"
// passes over a struct.
func (f Core[T, F]) ValidatorValue() any { return f.HeldID }

// MarshalText implements [encoding.TextMarshaler] as the ID does.
func (f Core[T, F]) MarshalText() ([]byte, error) { return f.HeldID.MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler] as the ID does.
func (f *Core[T, F]) UnmarshalText(text []byte) error { return f.pointer().UnmarshalText(text) }

// MarshalBinary implements [encoding.BinaryMarshaler] as the ID does.
func (f Core[T, F]) MarshalBinary() ([]byte, error) { return f.HeldID.MarshalBinary() }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler] as the ID does.
func (f *Core[T, F]) UnmarshalBinary(data []byte) error { return f.pointer().UnmarshalBinary(data) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (f *Core[T, F]) UnmarshalParam(s string) error { return f.pointer().UnmarshalParam(s) }

// Bind reads a parameter for oapi-codegen, which would otherwise look for the
// struct's fields.
func (f *Core[T, F]) Bind(s string) error { return f.pointer().UnmarshalParam(s) }

// EncodeValues writes the text for go-querystring. That passes a nil pointer as the
// zero value, which is therefore written as empty.
func (f Core[T, F]) EncodeValues(key string, query *url.Values) error {
	return param.Add(query, key, f)
}

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (f *Core[T, F]) ScanRedis(s string) error { return f.pointer().ScanRedis(s) }

// A typedID has its own methods for BSON, which refuse a keyed ID.
type typedID interface {
	MarshalBSONValue() (bsonType byte, data []byte, err error)
	ProxyBSON() (any, error)
	UnmarshalBSON([]byte) error
}

// MarshalBSONValue writes the ID's text, for version 2 of MongoDB's driver.
func (f Core[T, F]) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	if id, ok := f.pointer().(typedID); ok {
		return id.MarshalBSONValue()
	}
	return bsontext.Marshal(f.MarshalText())
}

// ProxyBSON is [Core.MarshalBSONValue] for version 1 of the driver.
func (f Core[T, F]) ProxyBSON() (any, error) {
	if id, ok := f.pointer().(typedID); ok {
		return id.ProxyBSON()
	}
	return bsontext.Proxy(f.MarshalText())
}

// UnmarshalBSON reads a string, for both versions of MongoDB's driver.
func (f *Core[T, F]) UnmarshalBSON(data []byte) error {
	if id, ok := f.pointer().(typedID); ok {
		return id.UnmarshalBSON(data)
	}
	return bsontext.Unmarshal(data, f, f.UnmarshalText)
}
