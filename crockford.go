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

// crockfordPairs holds the two characters of each ten bits, first character
// lowest. It is twice as fast as arithmetic, which must step over I, L, O and U.
var crockfordPairs = func() (pairs [1024]uint16) {
	for i := range pairs {
		pairs[i] = uint16(crockfordDigits[i/32]) | uint16(crockfordDigits[i%32])<<8
	}
	return pairs
}()

// crockfordCharacters returns the eight characters of x's low 40 bits, first
// character lowest.
func crockfordCharacters(x uint64) uint64 {
	return uint64(crockfordPairs[x>>30&1023]) | uint64(crockfordPairs[x>>20&1023])<<16 |
		uint64(crockfordPairs[x>>10&1023])<<32 | uint64(crockfordPairs[x&1023])<<48
}

// putCrockfordGeneric overwrites the last 26 bytes of b: two characters for the
// first byte of src, and eight for each five bytes after it.
func putCrockfordGeneric(b []byte, src *ULID) {
	be, le := binary.BigEndian, binary.LittleEndian
	dst := (*[crockfordLen128]byte)(b[len(b)-crockfordLen128:])
	first := be.Uint64(src[:])
	le.PutUint16(dst[:], crockfordPairs[first>>56])
	le.PutUint64(dst[2:], crockfordCharacters(first>>16))
	le.PutUint64(dst[10:], crockfordCharacters(be.Uint64(src[3:])))
	le.PutUint64(dst[18:], crockfordCharacters(be.Uint64(src[8:])))
}

func putCrockfordID(dst *[crockfordLen64]byte, x uint64) {
	binary.LittleEndian.PutUint64(dst[:], crockfordCharacters(x>>25))
	binary.LittleEndian.PutUint64(dst[5:], crockfordCharacters(x))
}

// crockfordValues is the alphabet in words. An invalid character is -1, which
// stays negative when it is shifted and joined to other digits.
var crockfordValues = func() (values [256]int64) {
	for c, value := range crockford.values {
		values[c] = int64(int8(value))
	}
	return values
}()

// decodeFourCrockford returns the 20 bits of four characters, first character
// lowest, or a negative number if one is invalid.
func decodeFourCrockford(chars uint32) int64 {
	v, c := &crockfordValues, uint64(chars)
	return ((v[c&0xff]<<5|v[c>>8&0xff])<<5|v[c>>16&0xff])<<5 | v[c>>24]
}

// parseULIDGeneric reads two digits for the top 8 bits, and 12 for each 60 after them.
func parseULIDGeneric(dst *ULID, s string) error {
	if len(s) != crockfordLen128 {
		return lengthError("ULID", s, "26")
	}
	le := binary.LittleEndian
	text := []byte(s) // only read, so not copied
	head := le.Uint16(text)
	top := crockfordValues[byte(head)]<<5 | crockfordValues[head>>8]
	middle := decodeFourCrockford(le.Uint32(text[2:]))<<40 |
		decodeFourCrockford(le.Uint32(text[6:]))<<20 |
		decodeFourCrockford(le.Uint32(text[10:]))
	low := decodeFourCrockford(le.Uint32(text[14:]))<<40 |
		decodeFourCrockford(le.Uint32(text[18:]))<<20 |
		decodeFourCrockford(le.Uint32(text[22:]))
	if top|middle|low < 0 || top > 0xff {
		return crockford.explain("ULID", s, 128)
	}
	uint128{uint64(top<<56 | middle>>4), uint64(middle<<60 | low)}.put((*[16]byte)(dst))
	return nil
}

// decodeCrockford reads the shorter forms: from 13 to 24 digits, which cannot overflow.
func decodeCrockford(s string) (uint128, bool) {
	head, tail := s[:len(s)-12], (*[12]byte)([]byte(s[len(s)-12:]))
	var high int64
	for i := range len(head) {
		high = high<<5 | crockfordValues[head[i]]
	}
	le := binary.LittleEndian
	low := decodeFourCrockford(le.Uint32(tail[0:]))<<40 |
		decodeFourCrockford(le.Uint32(tail[4:]))<<20 |
		decodeFourCrockford(le.Uint32(tail[8:]))
	return uint128{uint64(high >> 4), uint64(high<<60 | low)}, high|low >= 0
}
