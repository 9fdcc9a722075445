package atomicgen

import (
	"database/sql/driver"
	"fmt"
	"time"
)

// A Kairos is a 105-bit ID: 43 bits of milliseconds since 2020 and 62 random
// bits. Its text is 18 characters of Base58, and its bytes and texts are those
// of the C# KairosId library. The array is big-endian.
//
// Generators and parsers never set the top 23 bits, but a conversion can. Every
// method that can fail refuses such a value with [ErrRange]. The others spell it
// as a UUID, so that it is never taken for another Kairos.
type Kairos [16]byte

const (
	kairosBits       = 105
	kairosRandomBits = 62
	kairosEpochMilli = 1577836800000
)

var kairosLayout = Layout{epoch: kairosEpochMilli * 1e3, tick: 1e3, widths: widths{timeBits: 43, seqBits: sourceSeqBits}}

func kairosOf(tick int64, random uint64) uint128 {
	return uint128{uint64(tick) >> 2, uint64(tick)<<kairosRandomBits | random}
}

func (k *Kairos) bits() uint128 { return uint128From((*[16]byte)(k)) }

func fitsKairos(u uint128) bool { return u.hi>>(kairosBits-64) == 0 }

func (k *Kairos) fits() bool { return fitsKairos(k.bits()) }

// tooWideError is kept out of line, so that its callers stay small.
//
//go:noinline
func (k *Kairos) tooWideError() error {
	return errorf(ErrRange, "Kairos %s does not fit in %d bits", k.UUID(), kairosBits)
}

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
	return kairosOf(tick, random).bytes(), nil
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
	if !fitsKairos(u.bits()) {
		return rangeError("Kairos", u.String(), kairosBits)
	}
	*k = Kairos(u)
	return nil
}

// ParseKairos reads 18 characters of Base58, 22 of Crockford Base32 or 27 of
// hexadecimal. It refuses a value over 105 bits.
func ParseKairos(s string) (k Kairos, err error) {
	err = parseKairos(&k, s)
	return k, err
}

// MustParseKairos is like [ParseKairos], but panics on an error. It is for constants.
func MustParseKairos(s string) Kairos { return mustParse(ParseKairos(s)) }

// Time returns the millisecond in which the Kairos was made, in UTC.
func (k Kairos) Time() time.Time {
	// The limit keeps the time of a value that is too wide from wrapping into range.
	v := k.bits()
	return time.UnixMilli(kairosEpochMilli + int64(min(v.hi, 1<<50)<<2|v.lo>>kairosRandomBits)).UTC()
}

// Random returns the low 62 bits.
func (k Kairos) Random() uint64 { return k.bits().lo & (1<<kairosRandomBits - 1) }

// UUID returns the same 16 bytes for a uuid column, where they sort in order.
// The result's version and variant mean nothing.
func (k Kairos) UUID() UUID { return UUID(k) }

// String returns the 18 characters of Base58.
func (k Kairos) String() string {
	var b [base58Len128]byte
	if _, err := putBase58(b[:], &k); err != nil {
		return k.UUID().String()
	}
	return string(b[:])
}

// AppendText implements [encoding.TextAppender].
func (k Kairos) AppendText(b []byte) ([]byte, error) {
	b = append(b, make([]byte, base58Len128)...)
	n, err := putBase58(b, &k)
	return b[:n], err
}

// Base32 returns the 22 characters of Crockford Base32.
func (k Kairos) Base32() string {
	var b [crockfordLenKairos]byte
	return string(k.AppendBase32(b[:0]))
}

// AppendBase32 appends [Kairos.Base32] to b.
func (k Kairos) AppendBase32(b []byte) []byte {
	if !k.fits() {
		return append(b, k.String()...)
	}
	var text [crockfordLen128]byte
	putCrockford(text[:], (*ULID)(&k))
	return append(b, text[crockfordLen128-crockfordLenKairos:]...)
}

// Hex returns the 27 upper-case hexadecimal digits.
func (k Kairos) Hex() string {
	var b [hexLenKairos]byte
	return string(k.AppendHex(b[:0]))
}

// AppendHex appends [Kairos.Hex] to b.
func (k Kairos) AppendHex(b []byte) []byte {
	if !k.fits() {
		return append(b, k.String()...)
	}
	b, dst := extend(b, hexLenKairos)
	putHexKairos((*[hexLenKairos]byte)(dst), &k)
	return b
}

// Bytes returns the 16 big-endian bytes, for a binary column.
func (k Kairos) Bytes() []byte { return k[:] }

// Compare returns -1, 0 or 1 as k is below, equal to or above other.
func (k Kairos) Compare(other Kairos) int { return k.bits().compare(other.bits()) }

// IsZero reports whether k is the zero value.
func (k Kairos) IsZero() bool { return k == Kairos{} }

// Shard maps the Kairos evenly to one of n shards, as [ID.Shard] does.
func (k Kairos) Shard(n int) int { return k.bits().shard(n) }

// MarshalText implements [encoding.TextMarshaler].
func (k Kairos) MarshalText() ([]byte, error) { return k.AppendText(make([]byte, 0, base58Len128)) }

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseKairos].
func (k *Kairos) UnmarshalText(text []byte) error { return k.setText(view(text)) }

func (k *Kairos) setText(s string) error { return parseKairos(k, s) }

// AppendBinary implements [encoding.BinaryAppender] with [Kairos.Bytes].
func (k Kairos) AppendBinary(b []byte) ([]byte, error) {
	if !k.fits() {
		return b, k.tooWideError()
	}
	return append(b, k[:]...), nil
}

// MarshalBinary implements [encoding.BinaryMarshaler] with [Kairos.Bytes].
func (k Kairos) MarshalBinary() ([]byte, error) { return k.AppendBinary(nil) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (k *Kairos) UnmarshalBinary(data []byte) error { return unmarshal128("Kairos", data, k.setUUID) }

// UnmarshalJSON reads a JSON string, and ignores null.
func (k *Kairos) UnmarshalJSON(data []byte) error { return unmarshalJSON("Kairos", data, k.setText) }

// Value implements [driver.Valuer] with the text, which sorts in order only
// under a bytewise collation. For a uuid or binary column, see package column.
func (k Kairos) Value() (driver.Value, error) {
	if !k.fits() {
		return nil, k.tooWideError()
	}
	return k.String(), nil
}

// Scan implements [database/sql.Scanner] for a text or uuid column. For one
// that may be NULL, scan into a pointer or a [database/sql.Null]. A binary column
// needs column.Binary, and is refused with [ErrType].
func (k *Kairos) Scan(src any) error {
	if own, ok := src.(Kairos); ok {
		return k.setUUID(own.UUID())
	}
	if isFromBinaryColumn(src) {
		return binaryColumnError("Kairos", src)
	}
	return scan128("Kairos", src, k.setText, k.setUUID)
}

// Format implements [fmt.Formatter]: %x and %X give the bytes, and %v, %s and %q the text.
func (k Kairos) Format(f fmt.State, verb rune) {
	if !k.fits() {
		k.UUID().Format(f, verb)
		return
	}
	format128(f, verb, "Kairos", k.MarshalText, k)
}
