package typed

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"reflect"
	"unsafe"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/bsontext"
	"github.com/atomicgen/atomicgen/internal/keyed"
	"github.com/atomicgen/atomicgen/internal/param"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

// MarshalText implements [encoding.TextMarshaler], which JSON uses too.
func (id Core[E, K]) MarshalText() ([]byte, error) {
	prefix, entity := E{}.Prefix(), asKeyed[E]()
	longestSuffix := typeid.Len
	if entity != nil {
		longestSuffix = keyed.Len
	}
	return id.appendText(make([]byte, 0, len(prefix)+1+longestSuffix), prefix, entity)
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [Parse].
func (id *Core[E, K]) UnmarshalText(text []byte) error { return id.Set(view(text)) }

// view returns b as a string with no copy, for a parser that keeps none of it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// refuseKeyed fails for an entity with a keyring. The binary form and BSON serve both
// clients and storage, and no method can tell which. Plain, they would show clients
// the ID. Keyed, they would miss what was stored under another secret, with no error.
func refuseKeyed[E Entity]() error {
	if asKeyed[E]() == nil {
		return nil
	}
	return errorf(atomicgen.ErrType, "a keyed ID of the entity %q has no binary or BSON form: "+
		"store it and read it back as an ID of typed.Plain[%T], or have the encoder send clients its text", E{}.Prefix(), E{})
}

// MarshalBinary implements [encoding.BinaryMarshaler] with the text, so that gob,
// go-redis and others that prefer it keep the prefix. For an entity with a [Keyring]
// it fails with [atomicgen.ErrType]: see [Plain].
func (id Core[E, K]) MarshalBinary() ([]byte, error) {
	if err := refuseKeyed[E](); err != nil {
		return nil, err
	}
	return id.MarshalText()
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. It fails for the same
// entities as [Core.MarshalBinary].
func (id *Core[E, K]) UnmarshalBinary(data []byte) error {
	if err := refuseKeyed[E](); err != nil {
		return err
	}
	return id.UnmarshalText(data)
}

// ScanRedis reads a field of a hash for go-redis: the binary form or text.
func (id *Core[E, K]) ScanRedis(s string) error {
	// The binary form is never as long as keyed text.
	if _, suffix, _ := typeid.Split(s); len(suffix) != keyed.Len {
		if err := refuseKeyed[E](); err != nil {
			return err
		}
	}
	return id.Set(s)
}

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (id *Core[E, K]) UnmarshalParam(s string) error { return id.Set(s) }

// Bind reads a parameter for oapi-codegen, which would otherwise look for the
// struct's fields.
func (id *Core[E, K]) Bind(s string) error { return id.Set(s) }

// EncodeValues writes the text for go-querystring. That passes a nil pointer as the
// zero value, which is therefore written as empty.
func (id Core[E, K]) EncodeValues(key string, query *url.Values) error {
	return param.Add(query, key, id)
}

// UnmarshalValue reads text, or a copy of an ID, for GoFrame. That would otherwise fill
// the struct's fields from any map, such as a client's JSON object.
func (id *Core[E, K]) UnmarshalValue(input any) error {
	if own, ok := asCore[E, K](input); ok {
		*id = own
		return nil
	}
	switch input := input.(type) {
	case string:
		return id.Set(input)
	case []byte:
		return id.UnmarshalText(input)
	case fmt.Stringer: // a pointer to an ID, or GoFrame's wrapper of a string
		return id.Set(fmt.Sprint(input)) // String could panic on a nil pointer
	}
	return errorf(atomicgen.ErrType, "an ID of the entity %q must be text, not a %T", E{}.Prefix(), input)
}

// UnmarshalMapstructure is [Core.UnmarshalValue] for mapstructure.
func (id *Core[E, K]) UnmarshalMapstructure(input any) error {
	// It copies a struct by way of a map of its fields. Decoding a client's data never yields a K.
	fields, _ := input.(map[string]any)
	if embedded, ok := fields["Core"].(map[string]any); ok {
		fields = embedded
	}
	if bare, ok := fields["BareID"].(K); ok {
		id.BareID = bare
		return nil
	}
	return id.UnmarshalValue(input)
}

// MarshalBSONValue writes [Core.MarshalBinary] as a string, for version 2 of MongoDB's driver.
func (id Core[E, K]) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	return bsontext.Marshal(id.MarshalBinary())
}

// ProxyBSON is [Core.MarshalBSONValue] for version 1 of the driver.
func (id Core[E, K]) ProxyBSON() (any, error) { return bsontext.Proxy(id.MarshalBinary()) }

// UnmarshalBSON reads a string, for both versions of MongoDB's driver. It fails for
// the same entities as [Core.MarshalBinary].
func (id *Core[E, K]) UnmarshalBSON(data []byte) error {
	if err := refuseKeyed[E](); err != nil {
		return err
	}
	return bsontext.Unmarshal(data, id, id.UnmarshalText)
}

// JSONSchemaAlias tells invopop/jsonschema that a typed ID is a string.
func (Core[E, K]) JSONSchemaAlias() any { return "" }

// ValidatorValue gives go-playground/validator the bare ID, since its "required"
// passes over a struct. Its errors show that value to clients, so a keyed ID gives
// its text instead, which is empty for the zero ID.
func (id Core[E, K]) ValidatorValue() any {
	switch {
	case asKeyed[E]() == nil:
		return id.BareID
	case id.IsZero():
		return ""
	}
	return id.String()
}

// Value implements [driver.Valuer] as the bare ID does.
func (id Core[E, K]) Value() (driver.Value, error) { return id.BareID.Value() }

// Scan implements [sql.Scanner] as the bare ID does.
func (id *Core[E, K]) Scan(src any) error {
	if own, ok := asCore[E, K](src); ok {
		src = own.BareID
	}
	return any(&id.BareID).(sql.Scanner).Scan(src)
}

// asCore returns v if it is an ID of the entity, or of a type defined on one.
func asCore[E Entity, K Kind[K]](v any) (id Core[E, K], ok bool) {
	// The interface also matches pointers, which may be nil.
	if reflect.ValueOf(v).Kind() == reflect.Struct {
		if own, ok := v.(interface{ core() Core[E, K] }); ok {
			return own.core(), true
		}
	}
	return id, false
}

func (id Core[E, K]) core() Core[E, K] { return id } //nolint:unused // it is called through an interface
