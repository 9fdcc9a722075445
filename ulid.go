package atomicgen

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"time"
)

// A ULID is 48 bits of Unix milliseconds and 80 random bits. Its text is 26
// characters of Crockford Base32. It converts freely to and from a [UUID].
type ULID [16]byte

// unixLayout is the time field of ULIDs and version 7 UUIDs.
var unixLayout = Layout{tick: 1e3, widths: widths{timeBits: 48, seqBits: 15}}

// ParseULID reads 26 characters of either case, with O for 0 and I or L for 1.
// It refuses a value over 128 bits.
func ParseULID(s string) (u ULID, err error) {
	err = parseULID(&u, s)
	return u, err
}

// MustParseULID is like [ParseULID], but panics on an error. It is for constants.
func MustParseULID(s string) ULID { return mustParse(ParseULID(s)) }

// Time returns the millisecond in which the ULID was made, in UTC.
func (u ULID) Time() time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64(u[:]) >> 16)).UTC()
}

// UUID returns the same 16 bytes for a uuid column, where they sort in order.
// The result's version and variant mean nothing.
func (u ULID) UUID() UUID { return UUID(u) }

func (u ULID) bits() uint128 { return uint128From((*[16]byte)(&u)) }

// String returns the 26 upper-case characters.
func (u ULID) String() string {
	var b [crockfordLen128]byte
	putCrockford(b[:], &u)
	return string(b[:])
}

// AppendText implements [encoding.TextAppender].
func (u ULID) AppendText(b []byte) ([]byte, error) {
	b = append(b, make([]byte, crockfordLen128)...)
	putCrockford(b, &u)
	return b, nil
}

// Bytes returns the 16 big-endian bytes, for a binary column.
func (u ULID) Bytes() []byte { return u[:] }

// Compare returns -1, 0 or 1 as u is below, equal to or above other.
func (u ULID) Compare(other ULID) int { return u.bits().compare(other.bits()) }

// IsZero reports whether u is the zero value.
func (u ULID) IsZero() bool { return u == ULID{} }

// Shard maps the ULID evenly to one of n shards, as [ID.Shard] does.
func (u ULID) Shard(n int) int { return u.bits().shard(n) }

// MarshalText implements [encoding.TextMarshaler].
func (u ULID) MarshalText() ([]byte, error) { return u.AppendText(make([]byte, 0, crockfordLen128)) }

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseULID].
func (u *ULID) UnmarshalText(text []byte) error { return u.setText(view(text)) }

func (u *ULID) setText(s string) error { return parseULID(u, s) }

// AppendBinary implements [encoding.BinaryAppender] with [ULID.Bytes].
func (u ULID) AppendBinary(b []byte) ([]byte, error) { return append(b, u[:]...), nil }

// MarshalBinary implements [encoding.BinaryMarshaler] with [ULID.Bytes].
func (u ULID) MarshalBinary() ([]byte, error) { return u.Bytes(), nil }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (u *ULID) UnmarshalBinary(data []byte) error { return unmarshal128("ULID", data, u.setUUID) }

func (u *ULID) setUUID(v UUID) error {
	*u = ULID(v)
	return nil
}

// UnmarshalJSON reads a JSON string, and ignores null.
func (u *ULID) UnmarshalJSON(data []byte) error { return unmarshalJSON("ULID", data, u.setText) }

// Value implements [driver.Valuer] with the text. For a uuid or binary column,
// see package column.
func (u ULID) Value() (driver.Value, error) { return u.String(), nil }

// Scan implements [database/sql.Scanner] for a text or uuid column. For one
// that may be NULL, scan into a pointer or a [database/sql.Null]. A binary column
// needs column.Binary, and is refused with [ErrType].
func (u *ULID) Scan(src any) error {
	if own, ok := src.(ULID); ok {
		*u = own
		return nil
	}
	if isFromBinaryColumn(src) {
		return binaryColumnError("ULID", src)
	}
	return scan128("ULID", src, u.setText, u.setUUID)
}

// Format implements [fmt.Formatter]: %x and %X give the bytes, and %v, %s and %q the text.
func (u ULID) Format(f fmt.State, verb rune) { format128(f, verb, "ULID", u.MarshalText, u) }
