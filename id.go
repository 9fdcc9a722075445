package atomicgen

import (
	"cmp"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"sync"
)

// An ID is a 64-bit identifier, whose [Layout] gives its bits their meaning.
// Generators and parsers never yield a negative one, and every method that can
// fail refuses one with [ErrRange].
//
// Its text is decimal. In JSON and in logs that is a string, because
// JavaScript and many log viewers round integers above 2^53.
type ID int64

// ParseID reads an ID in decimal: 1 to 19 digits and nothing else.
func ParseID(s string) (ID, error) {
	if len(s) == 0 || len(s) > maxDecimalLen {
		return 0, lengthError("ID", s, "1 to 19 digits")
	}
	n, ok := decodeDecimal(s)
	if !ok || n > math.MaxInt64 {
		return 0, decimal.explain("ID", s, 63)
	}
	return ID(n), nil
}

// MustParseID is like [ParseID], but panics on an error. It is for constants.
func MustParseID(s string) ID { return mustParse(ParseID(s)) }

// ParseIDBase32 reads the 13 characters of [ID.Base32]. It is apart from
// [ParseID] because 13 decimal digits are valid in both.
func ParseIDBase32(s string) (ID, error) {
	if len(s) != crockfordLen64 {
		return 0, lengthError("ID", s, "13")
	}
	u, ok := decodeCrockford(s)
	return narrowID(u, ok, s, &crockford)
}

// ParseIDBase58 reads the 11 characters of [ID.Base58].
func ParseIDBase58(s string) (ID, error) {
	if len(s) != base58Len64 {
		return 0, lengthError("ID", s, "11")
	}
	u, ok := decodeBase58ID(s)
	return narrowID(u, ok, s, &base58)
}

func narrowID(u uint128, ok bool, s string, a *alphabet) (ID, error) {
	if !ok || u.hi != 0 || u.lo > math.MaxInt64 {
		return 0, a.explain("ID", s, 63)
	}
	return ID(u.lo), nil
}

// String returns the ID in decimal.
func (id ID) String() string {
	var b [maxDecimalLen + 1]byte
	return string(appendDecimal(b[:0], int64(id)))
}

// Base32 returns the ID as 13 characters of Crockford Base32, the form of a TSID.
func (id ID) Base32() string {
	var b [crockfordLen64]byte
	return string(id.AppendBase32(b[:0]))
}

// AppendBase32 appends [ID.Base32] to b.
func (id ID) AppendBase32(b []byte) []byte {
	b, dst := extend(b, crockfordLen64)
	putCrockfordID((*[crockfordLen64]byte)(dst), uint64(id))
	return b
}

// Base58 returns the ID as 11 characters of Base58.
func (id ID) Base58() string {
	var b [base58Len64]byte
	return string(id.AppendBase58(b[:0]))
}

// AppendBase58 appends [ID.Base58] to b.
func (id ID) AppendBase58(b []byte) []byte {
	b, dst := extend(b, base58Len64)
	putBase58ID((*[base58Len64]byte)(dst), uint64(id))
	return b
}

// Bytes returns the ID as 8 big-endian bytes.
func (id ID) Bytes() []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(id)) }

// Compare returns -1, 0 or 1 as id is below, equal to or above other.
func (id ID) Compare(other ID) int { return cmp.Compare(id, other) }

// IsZero reports whether id is the zero value.
func (id ID) IsZero() bool { return id == 0 }

// Shard maps the ID evenly to one of n shards, 0 to n-1, which id % n does not.
// The result is the same in every release. It panics if n is less than 1.
func (id ID) Shard(n int) int { return shard(uint64(id), n) }

// mix is the SplitMix64 finaliser: every input bit affects every output bit.
// Stored shard numbers depend on it, so it must never change.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func shard(x uint64, n int) int {
	if n < 1 {
		panic(errorf(ErrArgument, "Shard needs at least 1 shard, not %d", n))
	}
	hi, _ := bits.Mul64(mix(x), uint64(n))
	return int(hi)
}

func (id ID) negativeError() error { return errorf(ErrRange, "ID %d is negative", int64(id)) }

// AppendText implements [encoding.TextAppender].
func (id ID) AppendText(b []byte) ([]byte, error) {
	if id < 0 {
		return b, id.negativeError()
	}
	return appendDecimal(b, int64(id)), nil
}

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return id.AppendText(make([]byte, 0, maxDecimalLen)) }

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseID].
func (id *ID) UnmarshalText(text []byte) error { return id.setText(view(text)) }

func (id *ID) setText(s string) error {
	parsed, err := ParseID(s)
	if err != nil {
		return err
	}
	*id = parsed
	return nil
}

// AppendBinary implements [encoding.BinaryAppender] with [ID.Bytes].
func (id ID) AppendBinary(b []byte) ([]byte, error) {
	if id < 0 {
		return b, id.negativeError()
	}
	return binary.BigEndian.AppendUint64(b, uint64(id)), nil
}

// MarshalBinary implements [encoding.BinaryMarshaler] with [ID.Bytes].
func (id ID) MarshalBinary() ([]byte, error) { return id.AppendBinary(make([]byte, 0, 8)) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (id *ID) UnmarshalBinary(data []byte) error {
	if len(data) != 8 {
		return lengthError("ID", view(data), "8 bytes")
	}
	if data[0] >= 0x80 {
		return rangeError("ID", view(data), 63)
	}
	*id = ID(binary.BigEndian.Uint64(data))
	return nil
}

// UnmarshalJSON reads a quoted decimal or an integer, and ignores null. It
// refuses signs, fractions and exponents, which suggest a rounded ID.
func (id *ID) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] != '"' && view(data) != "null" {
		return id.UnmarshalText(data)
	}
	return unmarshalJSON("ID", data, id.setText)
}

// Value implements [driver.Valuer] with an int64, for a bigint column.
func (id ID) Value() (driver.Value, error) {
	if id < 0 {
		return nil, id.negativeError()
	}
	return int64(id), nil
}

// Scan implements [database/sql.Scanner] for an integer or decimal text. For a
// column that may be NULL, scan into a pointer or a [database/sql.Null].
func (id *ID) Scan(src any) error {
	switch v := src.(type) {
	case ID:
		return id.Scan(int64(v))
	case int64:
		if v < 0 {
			return rangeError("ID", ID(v).String(), 63)
		}
		*id = ID(v)
		return nil
	case uint64: // MySQL's BIGINT UNSIGNED
		return id.setText(fmt.Sprint(v))
	case string:
		return id.setText(v)
	case []byte:
		return id.UnmarshalText(v)
	}
	return typeError("ID", src)
}

// decimalBuffers spare Format an allocation, since a buffer that it passes to fmt escapes.
var decimalBuffers = sync.Pool{New: func() any { return new([maxDecimalLen + 1]byte) }}

// Format implements [fmt.Formatter]: %s and %q give the text, and every other
// verb treats the ID as an integer.
func (id ID) Format(f fmt.State, verb rune) {
	switch {
	case (verb == 'v' || verb == 's' || verb == 'd' && !f.Flag('+')) && onlyPads(f):
		buffer := decimalBuffers.Get().(*[maxDecimalLen + 1]byte)
		writePadded(f, appendDecimal(buffer[:0], int64(id)))
		decimalBuffers.Put(buffer)
	case verb == 's' || verb == 'q':
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), id.String())
	default:
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), int64(id))
	}
}
