package atomicgen

import (
	"database/sql/driver"
	"fmt"
	"log/slog"
	"time"
)

// A Kairos is a 105-bit ID: 43 bits of milliseconds since 2020 and 62 random
// bits. Its text is 18 characters of Base58, and its bytes and texts are those
// of the C# KairosId library. It is comparable.
type Kairos struct{ v uint128 }

const (
	kairosBits       = 105
	kairosRandomBits = 62
)

var kairosLayout = Layout{epoch: 1577836800000e3, tick: 1e3, timeBits: 43, seqBits: counterBits}

func kairosOf(tick int64, random uint64) Kairos {
	return Kairos{uint128{uint64(tick) >> 2, uint64(tick)<<kairosRandomBits | random}}
}

func fitsKairos(u uint128) bool { return u.hi>>(kairosBits-64) == 0 }

// KairosFromParts builds a Kairos from a time, rounded down to its
// millisecond, and a random part below 2^62.
func KairosFromParts(t time.Time, random uint64) (Kairos, error) {
	if random>>kairosRandomBits != 0 {
		return Kairos{}, errorf(ErrRange, "random part %#x does not fit in %d bits", random, kairosRandomBits)
	}
	tick, err := kairosLayout.tickOf(t)
	if err != nil {
		return Kairos{}, err
	}
	return kairosOf(tick, random), nil
}

// KairosFromBytes reads the 16 bytes of [Kairos.Bytes].
func KairosFromBytes(b []byte) (k Kairos, err error) {
	err = k.UnmarshalBinary(b)
	return k, err
}

// KairosFromUUID undoes [Kairos.UUID]. It refuses a value over 105 bits.
func KairosFromUUID(u UUID) (k Kairos, err error) {
	err = k.setUUID(u)
	return k, err
}

func (k *Kairos) setUUID(u UUID) error {
	v := u.bits()
	if !fitsKairos(v) {
		return rangeError("Kairos", u.String(), kairosBits)
	}
	k.v = v
	return nil
}

// ParseKairos reads 18 characters of Base58, 22 of Crockford Base32 or 27 of
// hexadecimal. It refuses a value over 105 bits.
func ParseKairos(s string) (Kairos, error) { return parseKairos(s) }

// MustParseKairos is like [ParseKairos], but panics on an error. It is for constants.
func MustParseKairos(s string) Kairos { return mustParse(ParseKairos(s)) }

// Time returns the millisecond in which the Kairos was made.
func (k Kairos) Time() time.Time {
	return kairosLayout.timeOf(int64(k.v.hi<<2 | k.v.lo>>kairosRandomBits))
}

// Random returns the low 62 bits.
func (k Kairos) Random() uint64 { return k.v.lo & (1<<kairosRandomBits - 1) }

// UUID returns the same 16 bytes for a uuid column, where they sort in order.
// The result's version and variant mean nothing.
func (k Kairos) UUID() UUID { return k.v.bytes() }

// String returns the 18 characters of Base58.
func (k Kairos) String() string {
	var b [base58Len128]byte
	putBase58(b[:], k)
	return string(b[:])
}

// AppendText implements [encoding.TextAppender].
func (k Kairos) AppendText(b []byte) ([]byte, error) {
	b = append(b, make([]byte, base58Len128)...)
	putBase58(b, k)
	return b, nil
}

// Base32 returns the 22 characters of Crockford Base32.
func (k Kairos) Base32() string {
	var b [crockfordLenKairos]byte
	return string(k.AppendBase32(b[:0]))
}

// AppendBase32 appends [Kairos.Base32] to b.
func (k Kairos) AppendBase32(b []byte) []byte {
	var text [crockfordLen128]byte
	raw := ULID(k.v.bytes())
	putCrockford(text[:], &raw)
	return append(b, text[crockfordLen128-crockfordLenKairos:]...)
}

// Hex returns the 27 upper-case hexadecimal digits.
func (k Kairos) Hex() string {
	var b [hexLenKairos]byte
	return string(k.AppendHex(b[:0]))
}

// AppendHex appends [Kairos.Hex] to b.
func (k Kairos) AppendHex(b []byte) []byte {
	b, dst := extend(b, hexLenKairos)
	putHexKairos((*[hexLenKairos]byte)(dst), k.v)
	return b
}

// Bytes returns the 16 big-endian bytes, for a binary column.
func (k Kairos) Bytes() []byte { return k.UUID().Bytes() }

// Compare returns -1, 0 or 1 as k is below, equal to or above other.
func (k Kairos) Compare(other Kairos) int { return k.v.compare(other.v) }

// IsZero reports whether k is the zero value.
func (k Kairos) IsZero() bool { return k == Kairos{} }

// Shard maps the Kairos evenly to one of n shards, as [ID.Shard] does.
func (k Kairos) Shard(n int) int { return k.v.shard(n) }

// MarshalText implements [encoding.TextMarshaler].
func (k Kairos) MarshalText() ([]byte, error) { return k.AppendText(make([]byte, 0, base58Len128)) }

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseKairos].
func (k *Kairos) UnmarshalText(text []byte) error { return k.setText(view(text)) }

func (k *Kairos) setText(s string) error {
	parsed, err := ParseKairos(s)
	if err != nil {
		return err
	}
	*k = parsed
	return nil
}

// AppendBinary implements [encoding.BinaryAppender] with [Kairos.Bytes].
func (k Kairos) AppendBinary(b []byte) ([]byte, error) { return k.UUID().AppendBinary(b) }

// MarshalBinary implements [encoding.BinaryMarshaler] with [Kairos.Bytes].
func (k Kairos) MarshalBinary() ([]byte, error) { return k.Bytes(), nil }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (k *Kairos) UnmarshalBinary(data []byte) error { return unmarshal128("Kairos", data, k.setUUID) }

// MarshalJSON writes the text as a JSON string.
func (k Kairos) MarshalJSON() ([]byte, error) {
	return closeQuote(k.AppendText(openQuote(base58Len128)))
}

// UnmarshalJSON reads a JSON string, and ignores null.
func (k *Kairos) UnmarshalJSON(data []byte) error { return unmarshalJSON("Kairos", data, k.setText) }

// Value implements [driver.Valuer] with the text, which sorts in order only
// under a bytewise collation. For a uuid or binary column, see package column.
func (k Kairos) Value() (driver.Value, error) { return k.String(), nil }

// Scan implements [database/sql.Scanner] for a text, uuid or binary column. For
// one that may be NULL, scan into a pointer or a [database/sql.Null].
func (k *Kairos) Scan(src any) error {
	if own, ok := src.(Kairos); ok {
		*k = own
		return nil
	}
	return scan128("Kairos", src, k.setText, k.setUUID)
}

// LogValue implements [slog.LogValuer] with the text.
func (k Kairos) LogValue() slog.Value { return slog.StringValue(k.String()) }

// Format implements [fmt.Formatter]: %x and %X give the bytes, and %v, %s and %q the text.
func (k Kairos) Format(f fmt.State, verb rune) { format128(f, verb, "Kairos", k.MarshalText, k.UUID()) }
