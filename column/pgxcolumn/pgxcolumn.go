// Package pgxcolumn makes pgx send each ID in the form that its column needs, whether
// that is uuid, bytea, bigint or text. You then need no wrapper from package column. It
// works for typed IDs, pointers and slices too. To use it, call [Register] for each connection.
package pgxcolumn

import (
	"context"
	"slices"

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
// In the exec and simple protocol modes, and for domains and extensions' types,
// pgx does not know the column's type. A text or bytea column would accept the
// wrong form, so there a Kairos or a ULID is refused with [atomicgen.ErrType].
// Pass its String, a column.UUID or a column.Binary, or use [RegisterUUID].
func Register(_ context.Context, conn *pgx.Conn) error {
	m := conn.TypeMap()
	m.RegisterType(&pgtype.Type{Name: unknownType, OID: unknownOID, Codec: unknownCodec{}})
	register(m, unknownType, unknownType)
	allowByteaScans(m)
	return nil
}

// RegisterUUID is [Register] for a database that keeps every Kairos and ULID in a
// uuid column. Where pgx does not know a column's type, they are sent as a uuid.
func RegisterUUID(_ context.Context, conn *pgx.Conn) error {
	m := conn.TypeMap()
	register(m, "uuid", "_uuid")
	// In these modes an ID from a bytea column would go back in the wrong form.
	if mode := conn.Config().DefaultQueryExecMode; mode != pgx.QueryExecModeExec && mode != pgx.QueryExecModeSimpleProtocol {
		allowByteaScans(m)
	}
	return nil
}

// register takes the types to assume for a Kairos or a ULID, and for a slice of
// them, when pgx does not know the column's.
func register(m *pgtype.Map, assumed, assumedArray string) {
	extend(m, "uuid", func(c pgtype.Codec) pgtype.Codec {
		return idCodec{c, func(raw []byte) any { return pgtype.UUID{Bytes: [16]byte(raw), Valid: true} }}
	})
	extend(m, "bytea", func(c pgtype.Codec) pgtype.Codec {
		return idCodec{c, func(raw []byte) any { return raw }}
	})

	m.RegisterDefaultPgType(atomicgen.ID(0), "int8")
	m.RegisterDefaultPgType(atomicgen.UUID{}, "uuid")
	m.RegisterDefaultPgType(atomicgen.Kairos{}, assumed)
	m.RegisterDefaultPgType(atomicgen.ULID{}, assumed)
	m.RegisterDefaultPgType(int8Array{}, "_int8")
	m.RegisterDefaultPgType(uuidArray{}, "_uuid")
	m.RegisterDefaultPgType(byteaArray{}, "_bytea")
	m.RegisterDefaultPgType(assumedTypeArray{}, assumedArray)

	m.TryWrapEncodePlanFuncs = slices.Insert(m.TryWrapEncodePlanFuncs, 0,
		unwrapSlice, unwrapNull,
		unwrap[atomicgen.ID], unwrap[atomicgen.Kairos], unwrap[atomicgen.ULID], unwrap[atomicgen.UUID])
}

func allowByteaScans(m *pgtype.Map) {
	extend(m, "bytea", func(c pgtype.Codec) pgtype.Codec { return markingCodec{c} })
}

// extend wraps the codec of a built-in type, and so keeps whatever it accepts
// already. Its arrays follow, since they look their elements' type up.
func extend(m *pgtype.Map, name string, wrap func(pgtype.Codec) pgtype.Codec) {
	t, _ := m.TypeForName(name)
	m.RegisterType(&pgtype.Type{Name: name, OID: t.OID, Codec: wrap(t.Codec)})
}
