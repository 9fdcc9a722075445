package atomicgen

import (
	"crypto/fips140"
	"crypto/sha1"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"time"
)

// A UUID is an RFC 9562 identifier of any version. It converts freely to and
// from other packages' [16]byte UUID types.
type UUID [16]byte

// ParseUUID reads the 36-character form in either case: alone, in braces or
// after "urn:uuid:". It also reads 32 digits with no dashes.
func ParseUUID(s string) (u UUID, err error) {
	err = parseUUID(&u, s)
	return u, err
}

// MustParseUUID is like [ParseUUID], but panics on an error. It is for constants.
func MustParseUUID(s string) UUID { return mustParse(ParseUUID(s)) }

// The namespaces that RFC 9562 defines for [NewUUIDv5]: for domain names, URLs,
// ISO object identifiers and X.500 distinguished names.
var (
	NamespaceDNS  = standardNamespace(0x10)
	NamespaceURL  = standardNamespace(0x11)
	NamespaceOID  = standardNamespace(0x12)
	NamespaceX500 = standardNamespace(0x14)
)

// standardNamespace returns 6ba7b8XX-9dad-11d1-80b4-00c04fd430c8.
func standardNamespace(xx byte) UUID {
	return UUID{0x6b, 0xa7, 0xb8, xx, 0x9d, 0xad, 0x11, 0xd1, 0x80, 0xb4, 0x00, 0xc0, 0x4f, 0xd4, 0x30, 0xc8}
}

// NewUUIDv5 returns the version 5 UUID of a name, which is the same everywhere
// and holds no time. Any UUID can be a namespace. The hash is SHA-1, so whoever
// chooses both of two names can make their UUIDs equal.
func NewUUIDv5(namespace UUID, name string) UUID {
	input := append(make([]byte, 0, 256), namespace[:]...)
	// The hash protects nothing, so it may run under GODEBUG=fips140=only.
	var hash [sha1.Size]byte
	fips140.WithoutEnforcement(func() { hash = sha1.Sum(append(input, name...)) })
	u := UUID(hash[:16])
	u[6] = u[6]&0x0f | 5<<4    // the version
	u[8] = u[8]&0x3f | 0b10<<6 // the variant
	return u
}

// Version returns the version field, 0 to 15.
func (u UUID) Version() int { return int(u[6] >> 4) }

// Time returns when an RFC 9562 UUID of version 1, 6 or 7 was made, in UTC.
// Other UUIDs hold no time.
func (u UUID) Time() (time.Time, bool) {
	if variant := u[8] >> 6; variant != 0b10 {
		return time.Time{}, false
	}
	var gregorian uint64 // 100 ns units since 1582-10-15
	hi := binary.BigEndian.Uint64(u[:])
	switch version := hi >> 12 & 0xf; version {
	case 7: // 48 bits of Unix milliseconds
		return time.UnixMilli(int64(hi >> 16)).UTC(), true
	case 6: // 48 high bits, the version, 12 low bits
		gregorian = hi>>16<<12 | hi&0xfff
	case 1: // 32 low bits, 16 middle bits, the version, 12 high bits
		gregorian = hi&0xfff<<48 | hi>>16&0xffff<<32 | hi>>32
	default:
		return time.Time{}, false
	}
	const secondsTo1970 = 12219292800
	return time.Unix(int64(gregorian/1e7)-secondsTo1970, int64(gregorian%1e7)*100).UTC(), true
}

func (u UUID) bits() uint128 { return uint128From((*[16]byte)(&u)) }

// String returns the 36 lower-case characters.
func (u UUID) String() string {
	var b [uuidLen]byte
	putUUID(b[:], &u)
	return string(b[:])
}

// AppendText implements [encoding.TextAppender].
func (u UUID) AppendText(b []byte) ([]byte, error) {
	b = append(b, make([]byte, uuidLen)...)
	putUUID(b, &u)
	return b, nil
}

// Bytes returns the 16 big-endian bytes, for a binary column.
func (u UUID) Bytes() []byte { return u[:] }

// Compare returns -1, 0 or 1 as u is below, equal to or above other.
func (u UUID) Compare(other UUID) int { return u.bits().compare(other.bits()) }

// IsZero reports whether u is the zero value.
func (u UUID) IsZero() bool { return u == UUID{} }

// Shard maps the UUID evenly to one of n shards, as [ID.Shard] does.
func (u UUID) Shard(n int) int { return u.bits().shard(n) }

// MarshalText implements [encoding.TextMarshaler].
func (u UUID) MarshalText() ([]byte, error) { return u.AppendText(make([]byte, 0, uuidLen)) }

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseUUID].
func (u *UUID) UnmarshalText(text []byte) error { return u.setText(view(text)) }

func (u *UUID) setText(s string) error { return parseUUID(u, s) }

// AppendBinary implements [encoding.BinaryAppender] with [UUID.Bytes].
func (u UUID) AppendBinary(b []byte) ([]byte, error) { return append(b, u[:]...), nil }

// MarshalBinary implements [encoding.BinaryMarshaler] with [UUID.Bytes].
func (u UUID) MarshalBinary() ([]byte, error) { return u.Bytes(), nil }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (u *UUID) UnmarshalBinary(data []byte) error { return unmarshal128("UUID", data, u.setUUID) }

func (u *UUID) setUUID(v UUID) error {
	*u = v
	return nil
}

// UnmarshalJSON reads a JSON string, and ignores null.
func (u *UUID) UnmarshalJSON(data []byte) error { return unmarshalJSON("UUID", data, u.setText) }

// Value implements [driver.Valuer] with the text, for a uuid or text column.
// For a binary column, see package column.
func (u UUID) Value() (driver.Value, error) { return u.String(), nil }

// Scan implements [database/sql.Scanner] for a text, uuid or binary column. For
// one that may be NULL, scan into a pointer or a [database/sql.Null].
func (u *UUID) Scan(src any) error { return scan128("UUID", src, u.setText, u.setUUID) }

// Format implements [fmt.Formatter]: %x and %X give the bytes, and %v, %s and %q the text.
func (u UUID) Format(f fmt.State, verb rune) { format128(f, verb, "UUID", u.MarshalText, u) }
