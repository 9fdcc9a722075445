package atomicgen

import (
	"encoding/binary"
	"strings"
)

var hexadecimal = newAlphabet("hexadecimal", "0123456789abcdef", "0123456789ABCDEF")

const (
	hexLenKairos = 27
	uuidLen      = 36
)

// hexCharacters returns the characters of x, first character highest. ten is 'a' or 'A'.
func hexCharacters(x uint32, ten uint64) uint64 {
	v := uint64(x)
	v = (v | v<<16) & 0x0000ffff_0000ffff
	v = (v | v<<8) & 0x00ff_00ff_00ff_00ff
	v = (v | v<<4) & (0x0f * eachByte)
	letters := (v + 6*eachByte) >> 4 & eachByte // adding 6 carries out of 10 to 15
	return v + '0'*eachByte + letters*(ten-'0'-10)
}

func putHexKairos(dst *[hexLenKairos]byte, u uint128) {
	binary.BigEndian.PutUint64(dst[:], hexCharacters(uint32(u.hi>>12), 'A'))
	binary.BigEndian.PutUint64(dst[3:], hexCharacters(uint32(u.hi), 'A'))
	binary.BigEndian.PutUint64(dst[11:], hexCharacters(uint32(u.lo>>32), 'A'))
	binary.BigEndian.PutUint64(dst[19:], hexCharacters(uint32(u.lo), 'A'))
}

func encodeUUID(dst *[uuidLen]byte, src *[16]byte) {
	be := binary.BigEndian
	second, third := hexCharacters(be.Uint32(src[4:]), 'a'), hexCharacters(be.Uint32(src[8:]), 'a')
	be.PutUint64(dst[:], hexCharacters(be.Uint32(src[:]), 'a'))
	be.PutUint32(dst[9:], uint32(second>>32))
	be.PutUint32(dst[14:], uint32(second))
	be.PutUint32(dst[19:], uint32(third>>32))
	be.PutUint32(dst[24:], uint32(third))
	be.PutUint64(dst[28:], hexCharacters(be.Uint32(src[12:]), 'a'))
	dst[8], dst[13], dst[18], dst[23] = '-', '-', '-', '-'
}

// decodeHex reads from 16 to 32 digits.
func decodeHex(s string) (u uint128, ok bool) {
	var seen byte
	for i := range len(s) - 16 {
		digit := hexadecimal.values[s[i]]
		u.hi, seen = u.hi<<4|uint64(digit), seen|digit
	}
	for i := len(s) - 16; i < len(s); i++ {
		digit := hexadecimal.values[s[i]]
		u.lo, seen = u.lo<<4|uint64(digit), seen|digit
	}
	return u, seen < 0x80
}

// decodeUUID reads the 36-character form. If it is not ok, dst is undefined.
func decodeUUID(dst *[16]byte, s string) bool {
	s = s[:uuidLen]
	var seen byte
	pair := func(i int) byte {
		high, low := hexadecimal.values[s[i]], hexadecimal.values[s[i+1]]
		seen |= high | low
		return high<<4 | low
	}
	*dst = [16]byte{
		pair(0), pair(2), pair(4), pair(6), pair(9), pair(11), pair(14), pair(16),
		pair(19), pair(21), pair(24), pair(26), pair(28), pair(30), pair(32), pair(34),
	}
	return seen < 0x80 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
}

func parseUUIDGeneric(dst *UUID, s string) (err error) {
	*dst, err = parseUUIDFor("UUID", s)
	return err
}

// parseUUIDFor names typ in its errors.
func parseUUIDFor(typ, s string) (u UUID, err error) {
	const urn = "urn:uuid:"
	start := 0
	switch len(s) {
	case uuidLen:
	case 32:
		if v, ok := decodeHex(s); ok {
			return v.bytes(), nil
		}
		return UUID{}, explainUUID(typ, s, 0, 32)
	case uuidLen + 2:
		start = 1
		if s[0] != '{' {
			return UUID{}, characterError(typ, s, 0, "'{'")
		}
		if s[uuidLen+1] != '}' {
			return UUID{}, characterError(typ, s, uuidLen+1, "'}'")
		}
	case len(urn) + uuidLen:
		for ; start < len(urn); start++ {
			if !strings.EqualFold(s[start:start+1], urn[start:start+1]) {
				return UUID{}, characterError(typ, s, start, `part of "`+urn+`"`)
			}
		}
	default:
		return UUID{}, lengthError(typ, s, "36, 32, 38 (in braces) or 45 (a URN)")
	}
	if !decodeUUID((*[16]byte)(&u), s[start:start+uuidLen]) {
		return UUID{}, explainUUID(typ, s, start, uuidLen)
	}
	return u, nil
}

// explainUUID says why the 36 or 32 characters of s from start were refused.
func explainUUID(typ, s string, start, length int) error {
	for i := start; i < start+length; i++ {
		switch at := i - start; {
		case length == uuidLen && (at == 8 || at == 13 || at == 18 || at == 23):
			if s[i] != '-' {
				return characterError(typ, s, i, "'-'")
			}
		case hexadecimal.values[s[i]] == invalid:
			return characterError(typ, s, i, hexadecimal.name)
		}
	}
	return nil
}
