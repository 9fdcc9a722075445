package atomicgen

import "math/bits"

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

// putBase58Generic overwrites the last 18 bytes of b. One division by 58^10
// leaves two numbers that fit in 64 bits; it cannot overflow, as hi < 2^41 < 58^10.
func putBase58Generic(b []byte, k Kairos) {
	dst := (*[base58Len128]byte)(b[len(b)-base58Len128:])
	high, low := bits.Div64(k.v.hi, k.v.lo, pow58to10)
	putEightBase58((*[8]byte)(dst[:8]), high)
	putTenBase58((*[10]byte)(dst[8:]), low)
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
	*(*[2]byte)(dst[:2]) = base58Pairs[x/(pow58to4*pow58to4)%4096]
	putEightBase58((*[8]byte)(dst[2:]), x%(pow58to4*pow58to4))
}

// decodeFiveBase58 returns the value of five digits, and the digits ORed together.
func decodeFiveBase58(s string) (value uint64, seen byte) {
	v := &base58.values
	a, b, c, d, e := v[s[0]], v[s[1]], v[s[2]], v[s[3]], v[s[4]]
	return uint64(a)*pow58to4 + uint64(b)*pow58to3 + uint64(c)*pow58to2 + uint64(d)*58 + uint64(e), a | b | c | d | e
}

// joinBase58 returns high*58^10 plus the ten digits of s. It is not ok if seen,
// or s, has an invalid digit.
func joinBase58(high uint64, seen byte, s string) (u uint128, ok bool) {
	upper, seenUpper := decodeFiveBase58(s[:5])
	lower, seenLower := decodeFiveBase58(s[5:10])
	hi, lo := bits.Mul64(high, pow58to10)
	lo, carry := bits.Add64(lo, upper*pow58to5+lower, 0)
	return uint128{hi + carry, lo}, seen|seenUpper|seenLower != invalid
}

// decodeBase58 reads 18 digits. The value may exceed 105 bits.
func decodeBase58(s string) (uint128, bool) {
	v := &base58.values
	a, b, c := v[s[0]], v[s[1]], v[s[2]]
	rest, seen := decodeFiveBase58(s[3:8])
	return joinBase58((uint64(a)*pow58to2+uint64(b)*58+uint64(c))*pow58to5+rest, a|b|c|seen, s[8:])
}

func putBase58ID(dst *[base58Len64]byte, x uint64) {
	dst[0] = base58Digits[x/pow58to10]
	putTenBase58((*[10]byte)(dst[1:]), x%pow58to10)
}

// decodeBase58ID reads 11 digits. The value may exceed 64 bits.
func decodeBase58ID(s string) (uint128, bool) {
	first := base58.values[s[0]]
	return joinBase58(uint64(first), first, s[1:])
}

// parseKairosGeneric tells the three text forms apart by their length.
func parseKairosGeneric(s string) (Kairos, error) {
	var v uint128
	var ok bool
	var digits *alphabet
	switch len(s) {
	case base58Len128:
		v, ok = decodeBase58(s)
		digits = &base58
	case crockfordLenKairos:
		v, ok = decodeCrockfordTail(s)
		digits = &crockford
	case hexLenKairos:
		v, ok = decodeHex(s)
		digits = &hexadecimal
	default:
		return Kairos{}, lengthError("Kairos", s, "18 (Base58), 22 (Base32) or 27 (hex)")
	}
	if !ok || !fitsKairos(v) {
		return Kairos{}, digits.explain("Kairos", s, kairosBits)
	}
	return Kairos{v}, nil
}
