package atomicgen

import "encoding/binary"

const crockfordDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// The last four spellings are the look-alikes of 0 and 1.
var crockford = newAlphabet("Crockford Base32", crockfordDigits, "0123456789abcdefghjkmnpqrstvwxyz", "OI", "oi", "0L", "0l")

const (
	crockfordLen128    = 26
	crockfordLenKairos = 22
	crockfordLen64     = 13
)

// crockfordx8 returns the characters of x's low 40 bits, first character highest.
func crockfordx8(x uint64) uint64 {
	x = x&0xfffff | x&(0xfffff<<20)<<12
	x = x&0x000003ff_000003ff | x&0x000ffc00_000ffc00<<6
	x = x&0x001f_001f_001f_001f | x&0x03e0_03e0_03e0_03e0<<3
	// A digit is below 32, so adding 128-n sets its high bit just when it is
	// at least n, and never carries. The steps are at A, and past I, L, O and U.
	from := func(n uint64) uint64 { return (x + (128-n)*eachByte) >> 7 & eachByte }
	return x + '0'*eachByte + from(10)*7 + from(18) + from(20) + from(22) + from(27)
}

// putCrockfordGeneric overwrites the last 26 bytes of b.
func putCrockfordGeneric(b []byte, src *ULID) {
	dst, u := (*[crockfordLen128]byte)(b[len(b)-crockfordLen128:]), src.bits()
	dst[0], dst[1] = crockfordDigits[u.hi>>61], crockfordDigits[u.hi>>56&31]
	binary.BigEndian.PutUint64(dst[2:], crockfordx8(u.hi>>16))
	binary.BigEndian.PutUint64(dst[10:], crockfordx8(u.hi<<24|u.lo>>40))
	binary.BigEndian.PutUint64(dst[18:], crockfordx8(u.lo))
}

func putCrockfordID(dst *[crockfordLen64]byte, x uint64) {
	binary.BigEndian.PutUint64(dst[:], crockfordx8(x>>25))
	binary.BigEndian.PutUint64(dst[5:], crockfordx8(x))
}

// crockfordValue returns the value of up to 12 digits, and the digits ORed together.
func crockfordValue(s string) (value uint64, seen byte) {
	for i := range len(s) {
		digit := crockford.values[s[i]]
		value, seen = value<<5|uint64(digit), seen|digit
	}
	return value, seen
}

// decodeCrockfordTail reads from 13 to 24 digits, which cannot overflow.
func decodeCrockfordTail(s string) (uint128, bool) {
	high, seenHigh := crockfordValue(s[:len(s)-12])
	low, seenLow := crockfordValue(s[len(s)-12:])
	return uint128{high >> 4, high<<60 | low}, seenHigh|seenLow < 0x80
}

// decodeCrockford reads 26 digits. It is not ok if one is invalid or the value
// exceeds 128 bits.
func decodeCrockford(s string) (uint128, bool) {
	top, seen := crockfordValue(s[:2])
	u, ok := decodeCrockfordTail(s[2:crockfordLen128])
	return uint128{top<<56 | u.hi, u.lo}, ok && seen < 0x80 && top < 256
}

func parseULIDGeneric(dst *ULID, s string) error {
	*dst = ULID{}
	if len(s) != crockfordLen128 {
		return lengthError("ULID", s, "26")
	}
	u, ok := decodeCrockford(s)
	if !ok {
		return crockford.explain("ULID", s, 128)
	}
	u.put((*[16]byte)(dst))
	return nil
}
