package typed

import (
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/bsontext"
)

// MarshalText implements [encoding.TextMarshaler], which JSON uses too.
func (id ID[E, K]) MarshalText() ([]byte, error) {
	return id.AppendText(make([]byte, 0, len(E{}.Prefix())+1+typeIDLen))
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [Parse].
func (id *ID[E, K]) UnmarshalText(text []byte) error {
	return id.Set(unsafe.String(unsafe.SliceData(text), len(text))) // Set keeps none of it
}

// MarshalBinary implements [encoding.BinaryMarshaler] with the text, so that
// gob, go-redis and others that prefer it keep the prefix.
func (id ID[E, K]) MarshalBinary() ([]byte, error) { return id.MarshalText() }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler] with [Parse].
func (id *ID[E, K]) UnmarshalBinary(data []byte) error { return id.UnmarshalText(data) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (id *ID[E, K]) UnmarshalParam(s string) error { return id.Set(s) }

// MarshalBSONValue writes the text, for version 2 of MongoDB's driver.
func (id ID[E, K]) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	return bsontext.Marshal(id)
}

// ProxyBSON is [ID.MarshalBSONValue] for version 1 of the driver.
func (id ID[E, K]) ProxyBSON() (any, error) { return bsontext.Proxy(id) }

// UnmarshalBSON reads a string, for both versions of MongoDB's driver.
func (id *ID[E, K]) UnmarshalBSON(data []byte) error {
	return bsontext.Unmarshal(data, id, id.UnmarshalText)
}

// LogValue implements [slog.LogValuer] with the text.
func (id ID[E, K]) LogValue() slog.Value { return slog.StringValue(id.String()) }

// Value implements [driver.Valuer] as the bare ID does.
func (id ID[E, K]) Value() (driver.Value, error) { return id.bare.Value() }

// Scan implements [sql.Scanner] as the bare ID does.
func (id *ID[E, K]) Scan(src any) error {
	if own, ok := src.(ID[E, K]); ok {
		src = own.bare
	}
	return any(&id.bare).(sql.Scanner).Scan(src)
}
