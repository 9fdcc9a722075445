// Package pgxcolumn teaches pgx to send IDs, typed IDs, pointers to them and
// slices of them to uuid, bytea and bigint columns, with no wrapper.
package pgxcolumn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/atomicgen/atomicgen"
)

// Register prepares a connection, and always returns nil. It has the signature
// of pgxpool's AfterConnect, and of stdlib.OptionAfterConnect:
//
//	config.AfterConnect = pgxcolumn.Register
//
// A 128-bit ID is then sent in the form of its column: uuid, bytea or text.
//
// Where pgx does not know the column's type, it is sent as a uuid. That is so
// in the exec and simple protocol modes, and for domains and extensions' types.
// There a text or bytea column would accept the wrong form with no error, so
// pass the ID's String or a column.Binary.
func Register(_ context.Context, conn *pgx.Conn) error {
	m := conn.TypeMap()
	extend(m, "uuid", func(raw []byte) any { return pgtype.UUID{Bytes: [16]byte(raw), Valid: true} })
	extend(m, "bytea", func(raw []byte) any { return raw })
	register[atomicgen.ID](m, "int8")
	register[atomicgen.Kairos](m, "uuid")
	register[atomicgen.ULID](m, "uuid")
	register[atomicgen.UUID](m, "uuid")

	m.RegisterDefaultPgType(int8Array{}, "_int8")
	m.RegisterDefaultPgType(uuidArray{}, "_uuid")
	m.RegisterDefaultPgType(byteaArray{}, "_bytea")
	m.TryWrapEncodePlanFuncs = slices.Insert(m.TryWrapEncodePlanFuncs, 0, unwrapSlice)
	return nil
}

// extend makes a PostgreSQL type accept 128-bit IDs, on top of whatever it
// accepts already. Its arrays follow, since they look their elements' type up.
func extend(m *pgtype.Map, name string, convert func(raw []byte) any) {
	t, _ := m.TypeForName(name) // both are built in
	m.RegisterType(&pgtype.Type{Name: name, OID: t.OID, Codec: codec{t.Codec, convert}})
}

type codec struct {
	pgtype.Codec
	convert func(raw []byte) any
}

func (c codec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	switch value.(type) {
	case atomicgen.Kairos, atomicgen.ULID, atomicgen.UUID:
		convert := func(id any) any { return c.convert(id.(interface{ Bytes() []byte }).Bytes()) }
		return &conversion{convert, m.PlanEncode(oid, format, convert(value))}
	}
	return c.Codec.PlanEncode(m, oid, format, value)
}

// register names the type to assume for a T when pgx does not know the column's.
func register[T any](m *pgtype.Map, name string) {
	var id T
	m.RegisterDefaultPgType(id, name)
	m.TryWrapEncodePlanFuncs = slices.Insert(m.TryWrapEncodePlanFuncs, 0, unwrap[T])
}

// unwrap reduces a pointer, a sql.Null or a typed ID to the T that it holds.
// Left to itself, pgx would call its Value method.
func unwrap[T any](value any) (plan pgtype.WrappedEncodePlanNextSetter, example any, ok bool) {
	type typedID interface{ Bare() T }
	var id T
	switch value.(type) {
	case *T:
		return &conversion{convert: func(v any) any { return *v.(*T) }}, id, true
	case sql.Null[T]:
		return &conversion{convert: fromNull[T]}, id, true
	case typedID:
		return &conversion{convert: func(v any) any { return v.(typedID).Bare() }}, id, true
	}
	return nil, nil, false
}

func fromNull[T any](value any) any {
	if null := value.(sql.Null[T]); null.Valid {
		return null.V
	}
	return nil
}

// Each entity has slice types of its own, which cannot all be registered. So
// every slice of IDs is sent as one of these.
type (
	int8Array  []any
	uuidArray  []any
	byteaArray []any
)

func unwrapSlice(value any) (plan pgtype.WrappedEncodePlanNextSetter, example any, ok bool) {
	t := reflect.TypeOf(value)
	if t == nil || t.Kind() != reflect.Slice {
		return nil, nil, false
	}
	element := t.Elem()
	if element.Kind() == reflect.Pointer {
		element = element.Elem()
	}
	id, ok := reflect.Zero(element).Interface().(driver.Valuer)
	if !ok || !strings.HasPrefix(element.PkgPath(), reflect.TypeFor[atomicgen.ID]().PkgPath()) {
		return nil, nil, false
	}
	stored, _ := id.Value() // an error comes again when the element is sent
	switch stored.(type) {
	case int64:
		return &conversion{convert: toArray[int8Array]}, int8Array{}, true
	case []byte:
		return &conversion{convert: toArray[byteaArray]}, byteaArray{}, true
	}
	return &conversion{convert: toArray[uuidArray]}, uuidArray{}, true
}

func toArray[A ~[]any](slice any) any {
	ids := reflect.ValueOf(slice)
	array := make(A, ids.Len())
	for i := range array {
		array[i] = ids.Index(i).Interface()
	}
	return array
}

// A conversion is a plan that changes a value's type and hands it to the next.
type conversion struct {
	convert func(any) any
	next    pgtype.EncodePlan
}

func (c *conversion) SetNext(next pgtype.EncodePlan) { c.next = next }

func (c *conversion) Encode(value any, buf []byte) ([]byte, error) {
	converted := c.convert(value)
	if converted == nil {
		return nil, nil // which pgx sends as NULL
	}
	return c.next.Encode(converted, buf)
}
