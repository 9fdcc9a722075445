package atomicgen

import (
	"encoding/binary"
	"math/bits"
)

// base58Digits is Bitcoin's alphabet. It is in ASCII order, so fixed-width
// text sorts as its value does.
const base58Digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

var base58 = newAlphabet("Base58", base58Digits)

const (
	base58Len128 = 18 // 58^18 is about 2^105.4
	base58Len64  = 11

	pow58to2  = 58 * 58
	pow58to3  = pow58to2 * 58
	pow58to4  = pow58to3 * 58
	pow58to5  = pow58to4 * 58
	pow58to8  = pow58to4 * pow58to4
	pow58to10 = pow58to5 * pow58to5 // the highest power below 2^64
)

// base58Pairs holds both characters of each two-digit number. Its length is a
// power of two, so that a masked index needs no bounds check.
var base58Pairs = func() (pairs [4096][2]byte) {
	for i := range pow58to2 {
		pairs[i] = [2]byte{base58Digits[i/58], base58Digits[i%58]}
	}
	return pairs
}()

// reciprocal58to10 is 1/58^10 with 112 fractional bits, rounded down.
const reciprocal58to10 = 1 << 112 / pow58to10

// divideBy58to10 splits a 105-bit value into two that fit in 64 bits. It
// multiplies, since arm64 has no 128-bit division. Leaving out the low 48 bits
// and rounding the reciprocal lose under 2^-6, so the quotient is at worst 1
// too low.
func divideBy58to10(u uint128) (quotient, remainder uint64) {
	quotient, _ = bits.Mul64(u.hi<<16|u.lo>>48, reciprocal58to10)
	remainder = u.lo - quotient*pow58to10
	if remainder >= pow58to10 {
		return quotient + 1, remainder - pow58to10
	}
	return quotient, remainder
}

// putBase58Generic overwrites the last 18 bytes of b, and returns the length of b. If src
// is too wide, it returns the length without them, and an error.
func putBase58Generic(b []byte, src *Kairos) (n int, err error) {
	v := src.bits()
	if !fitsKairos(v) {
		return len(b) - base58Len128, src.tooWideError()
	}
	dst := (*[base58Len128]byte)(b[len(b)-base58Len128:])
	high, low := divideBy58to10(v)
	putEightBase58((*[8]byte)(dst[:8]), high)
	putTenBase58((*[10]byte)(dst[8:]), low)
	return len(b), nil
}

func putFourBase58(dst *[4]byte, x uint32) {
	*(*[2]byte)(dst[:2]) = base58Pairs[x/pow58to2%4096]
	*(*[2]byte)(dst[2:]) = base58Pairs[x%pow58to2]
}

func putEightBase58(dst *[8]byte, x uint64) {
	putFourBase58((*[4]byte)(dst[:4]), uint32(x/pow58to4))
	putFourBase58((*[4]byte)(dst[4:]), uint32(x%pow58to4))
}

func putTenBase58(dst *[10]byte, x uint64) {
	*(*[2]byte)(dst[:2]) = base58Pairs[x/pow58to8%4096]
	putEightBase58((*[8]byte)(dst[2:]), x%pow58to8)
}

func putBase58ID(dst *[base58Len64]byte, x uint64) {
	dst[0] = base58Digits[x/pow58to10]
	putTenBase58((*[10]byte)(dst[1:]), x%pow58to10)
}

// base58Values is the alphabet in words. An invalid character is so far below
// zero that any four digits that hold one add up to a negative number.
var base58Values = func() (values [256]int64) {
	for c, value := range base58.values {
		values[c] = int64(value)
		if value == invalid {
			values[c] = -pow58to4
		}
	}
	return values
}()

// decodeFourBase58 returns the value of four characters, first character
// lowest, or a negative number if one is invalid.
func decodeFourBase58(chars uint32) int64 {
	v, c := &base58Values, uint64(chars)
	return v[c&0xff]*pow58to3 + v[c>>8&0xff]*pow58to2 + v[c>>16&0xff]*58 + v[c>>24]
}

// joinBase58 puts two groups of four digits after a number.
func joinBase58(head, upper, lower int64) uint128 {
	hi, lo := bits.Mul64(uint64(head), pow58to8)
	lo, carry := bits.Add64(lo, uint64(upper*pow58to4+lower), 0)
	return uint128{hi + carry, lo}
}

// decodeBase58 reads 18 digits. The value may exceed 105 bits.
func decodeBase58(s string) (uint128, bool) {
	le := binary.LittleEndian
	text := (*[base58Len128]byte)([]byte(s)) // only read, so not copied
	head := le.Uint16(text[:])
	a := base58Values[byte(head)]*58 + base58Values[head>>8]
	b, c := decodeFourBase58(le.Uint32(text[2:])), decodeFourBase58(le.Uint32(text[6:]))
	d, e := decodeFourBase58(le.Uint32(text[10:])), decodeFourBase58(le.Uint32(text[14:]))
	return joinBase58(a*pow58to8+b*pow58to4+c, d, e), a|b|c|d|e >= 0
}

// decodeBase58ID reads 11 digits. The value may exceed 64 bits.
func decodeBase58ID(s string) (uint128, bool) {
	le := binary.LittleEndian
	text := (*[base58Len64]byte)([]byte(s))
	a := decodeFourBase58(le.Uint32(text[:])<<8 | '1') // three digits, after a zero
	b, c := decodeFourBase58(le.Uint32(text[3:])), decodeFourBase58(le.Uint32(text[7:]))
	return joinBase58(a, b, c), a|b|c >= 0
}

// parseKairosGeneric tells the three text forms apart by their length.
func parseKairosGeneric(dst *Kairos, s string) error {
	var v uint128
	var ok bool
	var digits *alphabet
	switch len(s) {
	case base58Len128:
		v, ok = decodeBase58(s)
		digits = &base58
	case crockfordLenKairos:
		v, ok = decodeCrockford(s)
		digits = &crockford
	case hexLenKairos:
		v, ok = decodeHex(s)
		digits = &hexadecimal
	default:
		return lengthError("Kairos", s, "18 (Base58), 22 (Base32) or 27 (hex)")
	}
	if !ok || !fitsKairos(v) {
		return digits.explain("Kairos", s, kairosBits)
	}
	v.put((*[16]byte)(dst))
	return nil
}
