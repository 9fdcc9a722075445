package atomicgen

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"reflect"
	"strings"

	"github.com/atomicgen/atomicgen/internal/param"
	"github.com/atomicgen/atomicgen/internal/roundtrip"
)

// What the four ID types share in their JSON, SQL and fmt methods. Each type
// passes its name, for errors, and its setText or setUUID method, which changes
// the receiver only if the input is valid.
//
// Two methods are absent on purpose. With MarshalJSON, encoding/json would check
// and copy each result, which doubles the cost of MarshalText. LogValue would
// panic on a nil pointer, which slog otherwise logs as null.

type identifier interface{ ID | Kairos | ULID | UUID }

// unmarshalJSON reads a JSON string. As in encoding/json, null changes nothing.
func unmarshalJSON(typ string, data []byte, setText func(string) error) error {
	s := view(data)
	if s == "null" {
		return nil
	}
	if len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' && bytes.IndexByte(data, '\\') < 0 {
		return setText(s[1 : len(s)-1])
	}
	var unescaped string
	if err := json.Unmarshal(data, &unescaped); err != nil {
		return parseError(typ, s, ErrType, "it is not a JSON string")
	}
	return setText(unescaped)
}

// unmarshal128 reads the binary form of a 128-bit ID.
func unmarshal128(typ string, data []byte, setUUID func(UUID) error) error {
	if len(data) != 16 {
		return lengthError(typ, view(data), "16 bytes")
	}
	return setUUID(UUID(data))
}

// scan128 reads what a driver sends for a 128-bit ID: its own text, 16 raw
// bytes or UUID text. No text form has 16 characters, and only UUIDs have 32
// or more, so the length decides.
func scan128(typ string, src any, setText func(string) error, setUUID func(UUID) error) error {
	var text string
	switch v := src.(type) {
	case string:
		text = v
	case []byte:
		if len(v) == 16 {
			return setUUID(UUID(v))
		}
		text = view(v)
	case UUID:
		return setUUID(v)
	case [16]byte:
		return setUUID(v)
	default:
		return typeError(typ, src)
	}
	if len(text) < 32 {
		return setText(text)
	}
	var u UUID
	if err := parseUUIDFor(typ, &u, text); err != nil {
		return err
	}
	return setUUID(u)
}

// isFromBinaryColumn reports whether src came from a column in which the text
// that Value sends would match no row.
func isFromBinaryColumn(src any) bool {
	raw, ok := src.([]byte)
	return ok && len(raw) == 16 && !roundtrip.IsMarked(raw)
}

func binaryColumnError(typ string, src any) error {
	return parseError(typ, fmt.Sprintf("%x", src), ErrType,
		"the column is binary, but a "+typ+" is sent as text and would match no row: use column.Binary")
}

func typeError(typ string, src any) error {
	if src == nil {
		return parseError(typ, "NULL", ErrType, "scan a column that may be NULL into a pointer or sql.Null[atomicgen."+typ+"]")
	}
	return parseError(typ, fmt.Sprintf("%T", src), ErrType, "a value of this type cannot hold one")
}

// format128 gives the bytes for %x and %X, Go syntax for %#v, and else the text.
func format128(f fmt.State, verb rune, typ string, marshalText func() ([]byte, error), raw [16]byte) {
	text, _ := marshalText() // it fails only for a Kairos that is too wide, which never comes here
	switch {
	case verb == 'x' || verb == 'X':
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), raw)
	case verb == 'v' && f.Flag('#'):
		_, _ = fmt.Fprintf(f, "atomicgen.MustParse%s(%q)", typ, text)
	case (verb == 'v' || verb == 's') && onlyPads(f):
		writePadded(f, text)
	default:
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), string(text))
	}
}

// onlyPads reports whether a directive's flags ask for no more than writePadded does.
// These are the common ones, and a second pass through fmt would cost them allocations.
func onlyPads(f fmt.State) bool {
	_, hasPrecision := f.Precision()
	return !hasPrecision && !f.Flag(' ') && !f.Flag('0')
}

var space = []byte{' '}

func writePadded(f fmt.State, text []byte) {
	width, _ := f.Width()
	padsRight := width > len(text) && f.Flag('-')
	if padsRight {
		_, _ = f.Write(text)
	}
	for range width - len(text) {
		_, _ = f.Write(space)
	}
	if !padsRight {
		_, _ = f.Write(text)
	}
}

// Methods that other libraries look for by name, since they pass over the
// standard interfaces. Module integration tests each against its library.

// Equal reports whether id == other, so that go-cmp shows the text.
func (id ID) Equal(other ID) bool { return id == other }

// Equal reports whether k == other, so that go-cmp shows the text.
func (k Kairos) Equal(other Kairos) bool { return k == other }

// Equal reports whether u == other, so that go-cmp shows the text.
func (u ULID) Equal(other ULID) bool { return u == other }

// Equal reports whether u == other, so that go-cmp shows the text.
func (u UUID) Equal(other UUID) bool { return u == other }

// UnmarshalParam reads a path, query or form value, for gin and echo. An empty
// one is 0, as it is for their other integers.
func (id *ID) UnmarshalParam(s string) error {
	if s == "" {
		*id = 0
		return nil
	}
	return id.setText(s)
}

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (k *Kairos) UnmarshalParam(s string) error { return k.setText(s) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (u *ULID) UnmarshalParam(s string) error { return u.setText(s) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (u *UUID) UnmarshalParam(s string) error { return u.setText(s) }

// Bind reads a parameter for oapi-codegen, which would otherwise accept a negative one.
func (id *ID) Bind(s string) error { return id.setText(s) }

// EncodeValues writes the text for go-querystring, which would otherwise write each
// byte. It passes a nil pointer as the zero value, so that is written as empty.
func (k Kairos) EncodeValues(key string, query *url.Values) error { return param.Add(query, key, k) }

// EncodeValues is like [Kairos.EncodeValues].
func (u ULID) EncodeValues(key string, query *url.Values) error { return param.Add(query, key, u) }

// EncodeValues is like [Kairos.EncodeValues].
func (u UUID) EncodeValues(key string, query *url.Values) error { return param.Add(query, key, u) }

// Receiver lets huma read a path, query or header value as text. Otherwise it
// would read an integer, and then refuse that for not being a string.
func (id *ID) Receiver() reflect.Value { return reflect.ValueOf(&idParam{id}).Elem() }

// An idParam reads an ID, and is not an integer to reflection.
type idParam struct{ id *ID }

func (p *idParam) UnmarshalText(text []byte) error { return p.id.UnmarshalText(text) }

// JSONSchemaAlias tells invopop/jsonschema that an ID is a string.
func (ID) JSONSchemaAlias() any { return "" }

// JSONSchemaAlias tells invopop/jsonschema that a Kairos is a string.
func (Kairos) JSONSchemaAlias() any { return "" }

// JSONSchemaAlias tells invopop/jsonschema that a ULID is a string.
func (ULID) JSONSchemaAlias() any { return "" }

// JSONSchemaAlias tells invopop/jsonschema that a UUID is a string.
func (UUID) JSONSchemaAlias() any { return "" }

// ScanRedis reads a field of a hash, for go-redis: the binary form, which it
// writes, or text. Eight digits could be either, and are refused with [ErrType].
func (id *ID) ScanRedis(s string) error {
	if len(s) != 8 {
		return id.setText(s)
	}
	if strings.Trim(s, "0123456789") == "" {
		return parseError("ID", s, ErrType, "eight digits are ambiguous, as they could be text or the binary form: "+
			"read the field as a string, and call ParseID or UnmarshalBinary")
	}
	return id.UnmarshalBinary([]byte(s))
}

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (k *Kairos) ScanRedis(s string) error { return scan128("Kairos", []byte(s), k.setText, k.setUUID) }

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (u *ULID) ScanRedis(s string) error { return scan128("ULID", []byte(s), u.setText, u.setUUID) }

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (u *UUID) ScanRedis(s string) error { return u.Scan([]byte(s)) }

// MongoDB's driver stores an ID as an integer, and the others as binary data,
// with no help. These methods check the range of the two types that have one.
const (
	bsonDouble, bsonUndefined, bsonNull, bsonInt32, bsonInt64 = 0x01, 0x06, 0x0a, 0x10, 0x12

	bsonHeader16 = "\x10\x00\x00\x00\x00" // a length of 16, and the generic subtype
)

// UnmarshalBSONValue reads a whole number, for version 2 of MongoDB's driver.
// Null is 0, as it is for the driver's other integers.
func (id *ID) UnmarshalBSONValue(bsonType byte, data []byte) error {
	le := binary.LittleEndian
	switch {
	case bsonType == bsonNull || bsonType == bsonUndefined:
		return id.Scan(int64(0))
	case bsonType == bsonInt32 && len(data) == 4:
		return id.Scan(int64(int32(le.Uint32(data))))
	case bsonType == bsonInt64 && len(data) == 8:
		return id.Scan(int64(le.Uint64(data)))
	case bsonType == bsonDouble && len(data) == 8:
		// From 2^53 up, a double may be another ID that was rounded.
		if f := math.Float64frombits(le.Uint64(data)); f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			return id.Scan(int64(f))
		}
	}
	return parseError("ID", view(data), ErrType, "it is not an exact integer in BSON")
}

// UnmarshalBSON reads binary data or a string, for both versions of MongoDB's
// driver. Null is the zero Kairos, as it is for the driver's own types.
func (k *Kairos) UnmarshalBSON(data []byte) error {
	// The driver does not say which type it passes, so the framing must.
	switch {
	case len(data) == 0:
		*k = Kairos{}
		return nil
	case strings.HasPrefix(view(data), bsonHeader16):
		return k.UnmarshalBinary(data[len(bsonHeader16):])
	case len(data) > 4 && int(binary.LittleEndian.Uint32(data)) == len(data)-4:
		return k.UnmarshalText(data[4 : len(data)-1])
	}
	return parseError("Kairos", view(data), ErrType, "it is neither BSON binary data of 16 bytes nor a string")
}
