package atomicgen

import "encoding/binary"

const (
	hexDigits      = "0123456789abcdef"
	upperHexDigits = "0123456789ABCDEF"
)

var hexadecimal = newAlphabet("hexadecimal", hexDigits, upperHexDigits)

const (
	hexLenKairos = 27
	uuidLen      = 36
	bareUUIDLen  = 32 // with no dashes

	eachNibble = 0x11 * eachByte
)

// hexCharacters returns the characters of x, first character highest.
func hexCharacters(x uint32) uint64 {
	v := uint64(x)
	v = (v | v<<16) & 0x0000ffff_0000ffff
	v = (v | v<<8) & 0x00ff_00ff_00ff_00ff
	v = (v | v<<4) & (0x0f * eachByte)
	letters := (v + 6*eachByte) >> 4 & eachByte // adding 6 carries out of 10 to 15
	return v + '0'*eachByte + letters*('a'-'0'-10)
}

// upperHexPairs holds the two characters of each byte, first character lowest.
var upperHexPairs = func() (pairs [256]uint16) {
	for i := range pairs {
		pairs[i] = uint16(upperHexDigits[i/16]) | uint16(upperHexDigits[i%16])<<8
	}
	return pairs
}()

// upperHexCharacters returns the characters of four bytes, first character lowest.
func upperHexCharacters(b []byte) uint64 {
	p := &upperHexPairs
	return uint64(p[b[0]]) | uint64(p[b[1]])<<16 | uint64(p[b[2]])<<32 | uint64(p[b[3]])<<48
}

// putHexKairos writes one digit for the third byte, and two for each after it.
func putHexKairos(dst *[hexLenKairos]byte, src *Kairos) {
	le := binary.LittleEndian
	dst[0] = upperHexDigits[src[2]%16]
	le.PutUint16(dst[1:], upperHexPairs[src[3]])
	le.PutUint64(dst[3:], upperHexCharacters(src[4:]))
	le.PutUint64(dst[11:], upperHexCharacters(src[8:]))
	le.PutUint64(dst[19:], upperHexCharacters(src[12:]))
}

// putUUIDGeneric overwrites the last 36 bytes of b.
func putUUIDGeneric(b []byte, src *UUID) {
	be := binary.BigEndian
	dst := (*[uuidLen]byte)(b[len(b)-uuidLen:])
	be.PutUint64(dst[:], hexCharacters(be.Uint32(src[:])))
	second := hexCharacters(be.Uint32(src[4:]))
	be.PutUint32(dst[9:], uint32(second>>32))
	be.PutUint32(dst[14:], uint32(second))
	third := hexCharacters(be.Uint32(src[8:]))
	be.PutUint32(dst[19:], uint32(third>>32))
	be.PutUint32(dst[24:], uint32(third))
	be.PutUint64(dst[28:], hexCharacters(be.Uint32(src[12:])))
	dst[8], dst[13], dst[18], dst[23] = '-', '-', '-', '-'
}

// decodeHex reads from 16 to 32 digits.
func decodeHex(s string) (u uint128, ok bool) {
	var seen byte
	for i := range len(s) - 16 {
		digit := hexadecimal.values[s[i]]
		u.hi = u.hi<<4 | uint64(digit)
		seen |= digit
	}
	for i := len(s) - 16; i < len(s); i++ {
		digit := hexadecimal.values[s[i]]
		u.lo = u.lo<<4 | uint64(digit)
		seen |= digit
	}
	return u, seen != invalid
}

// loadFours loads four characters from each of two places, first character lowest.
func loadFours(first, second []byte) uint64 {
	return uint64(binary.LittleEndian.Uint32(first)) | uint64(binary.LittleEndian.Uint32(second))<<32
}

// transpose cuts two words into fields of the given width, and returns the
// even fields and the odd ones: a0 b0 a2 b2 ... and a1 b1 a3 b3 ...
// The mask covers a word's even fields.
func transpose(a, b uint64, width int, mask uint64) (even, odd uint64) {
	differ := (a>>width ^ b) & mask
	return a ^ differ<<width, b ^ differ
}

// hexValues reads 16 digits at once, from the low and the high nibbles of their
// characters. A letter has bit 2 of its high nibble set, and 1 to 6 in its low one.
func hexValues(low, high uint64) uint64 { return low + 9*(high>>2&eachNibble) }

// allHex reports whether hexValues was given only digits. A value up to 9 must
// come from a high nibble of 3, and a larger one from 4 or 6. A letter past F
// wraps to below 10 and fails, so its carry into a neighbour does not matter.
func allHex(values, high uint64) bool {
	overNine := (values & (values<<1 | values<<2)) >> 3 & eachNibble
	return high|2*overNine == 3*eachNibble+3*overNine
}

// parseUUIDGeneric reads the digits 16 at a time, with or without their dashes. It leaves
// the other forms to parseUUIDFor.
func parseUUIDGeneric(dst *UUID, s string) error {
	// Each word has two groups of four characters: the first and third of its 16, or the
	// second and fourth.
	var frontA, frontB, backA, backB uint64
	hasDashes := true
	switch text := []byte(s); len(text) { // only read, so not copied
	case uuidLen:
		frontA, frontB = loadFours(text[0:], text[9:]), loadFours(text[4:], text[14:])
		backA, backB = loadFours(text[19:], text[28:]), loadFours(text[24:], text[32:])
		hasDashes = text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
	case bareUUIDLen:
		frontA, frontB = loadFours(text[0:], text[8:]), loadFours(text[4:], text[12:])
		backA, backB = loadFours(text[16:], text[24:]), loadFours(text[20:], text[28:])
	default:
		return parseUUIDFor("UUID", dst, s)
	}

	// Three transpositions take 16 characters to their 16 low nibbles and their
	// 16 high ones, each at the place of its digit in the UUID.
	const evenPairs, evenBytes, evenNibbles = 0x0000ffff_0000ffff, 0x00ff_00ff_00ff_00ff, 0x0f * eachByte
	a, b := transpose(frontA, frontB, 16, evenPairs)
	a, b = transpose(a, b, 8, evenBytes)
	low, highFront := transpose(b, a, 4, evenNibbles)
	front := hexValues(low, highFront)

	a, b = transpose(backA, backB, 16, evenPairs)
	a, b = transpose(a, b, 8, evenBytes)
	low, highBack := transpose(b, a, 4, evenNibbles)
	back := hexValues(low, highBack)

	if !hasDashes || !allHex(front, highFront) || !allHex(back, highBack) {
		return explainUUID("UUID", s, 0, len(s))
	}
	binary.LittleEndian.PutUint64(dst[:], front)
	binary.LittleEndian.PutUint64(dst[8:], back)
	return nil
}

// parseUUIDFor reads any form of a UUID, and names typ in its errors.
func parseUUIDFor(typ string, dst *UUID, s string) error {
	start, length, err := unwrapUUID(typ, s)
	if err != nil {
		return err
	}
	if parseUUID(dst, s[start:start+length]) != nil {
		return explainUUID(typ, s, start, length)
	}
	return nil
}

// unwrapUUID checks the braces or the URN's prefix, if s has them, and returns
// where its 36 or 32 characters are.
func unwrapUUID(typ, s string) (start, length int, err error) {
	const urn = "urn:uuid:"
	switch len(s) {
	case uuidLen, bareUUIDLen:
		return 0, len(s), nil
	case uuidLen + 2:
		if s[0] != '{' {
			return 0, 0, characterError(typ, s, 0, "'{'")
		}
		if s[uuidLen+1] != '}' {
			return 0, 0, characterError(typ, s, uuidLen+1, "'}'")
		}
		return 1, uuidLen, nil
	case len(urn) + uuidLen:
		for i := range len(urn) {
			if s[i] != urn[i] && s[i] != "URN:UUID:"[i] {
				return 0, 0, characterError(typ, s, i, `part of "`+urn+`"`)
			}
		}
		return len(urn), uuidLen, nil
	}
	return 0, 0, lengthError(typ, s, "36, 32, 38 (in braces) or 45 (a URN)")
}

// explainUUID says why the 36 or 32 characters of s from start were refused.
func explainUUID(typ, s string, start, length int) error {
	pattern := "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	if length == bareUUIDLen {
		pattern = "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
	}
	text := s[start:][:len(pattern)]
	for i := range len(pattern) {
		switch {
		case pattern[i] == 'x' && hexadecimal.values[text[i]] == invalid:
			return characterError(typ, s, start+i, hexadecimal.name)
		case pattern[i] == '-' && text[i] != '-':
			return characterError(typ, s, start+i, "'-'")
		}
	}
	return nil
}
