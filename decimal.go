package atomicgen

import (
	"encoding/binary"
	"strconv"
)

var decimal = newAlphabet("a digit", "0123456789")

const (
	maxDecimalLen = 19
	zeroDigits    = '0' * eachByte
)

// triples holds the three digits of each number after one byte of padding, so
// that one 4-byte store writes them. Its length spares a bounds check.
var triples = func() (t [1024][4]byte) {
	for i := range 1000 {
		t[i] = [4]byte{0, '0' + byte(i/100), '0' + byte(i/10%10), '0' + byte(i%10)}
	}
	return t
}()

// splitTriples returns the nine digits of x < 1e9, with no division. It scales
// x/1e6 to 54 fractional bits, rounding up by less than 1e9/2^54, which is under
// the 1e-6 between neighbours. Each multiplication by 1000 then lifts three
// digits above the point.
func splitTriples(x uint64) (high, middle, low *[4]byte) {
	const point, fraction = 54, 1<<54 - 1
	first := x * (1<<point/1_000_000 + 1)
	second := (first & fraction) * 1000
	third := (second & fraction) * 1000
	return &triples[first>>point], &triples[second>>point], &triples[third>>point]
}

// appendDecimal is quick for 18 and 19 digits, which Snowflake IDs have from
// nine months after their epoch.
func appendDecimal(b []byte, n int64) []byte {
	if n < 1e17 {
		return strconv.AppendInt(b, n, 10)
	}
	upper := uint64(n) / 1e9
	top := uint64(n) / 1e18
	b, added := extend(b, 18+int(min(top, 1)))
	added[0] = '0' + byte(top) // overwritten below if there are only 18 digits

	// From right to left, so that each store covers the last one's padding.
	dst := (*[18]byte)(added[len(added)-18:])
	high, middle, low := splitTriples(uint64(n) - upper*1e9)
	*(*[4]byte)(dst[14:]) = *low
	*(*[4]byte)(dst[11:]) = *middle
	*(*[4]byte)(dst[8:]) = *high
	high, middle, low = splitTriples(upper - top*1e9)
	*(*[4]byte)(dst[5:]) = *low
	*(*[4]byte)(dst[2:]) = *middle
	dst[0], dst[1], dst[2] = high[1], high[2], high[3]
	return b
}

// loadEightDigits loads eight characters as digit values, first digit lowest.
func loadEightDigits(s string) uint64 {
	return binary.LittleEndian.Uint64([]byte(s[:8])) ^ zeroDigits
}

// nonDigits has a byte's high bit set if that byte of v is over 9. A carry
// between bytes comes only from a byte that is reported itself.
func nonDigits(v uint64) uint64 { return (v | (v + 0x76*eachByte)) & (0x80 * eachByte) }

// joinEightDigits returns the number that eight digits spell. Each
// multiplication joins neighbours: into pairs, then fours, then all eight.
func joinEightDigits(v uint64) uint64 {
	v = v * (10<<8 + 1) >> 8 & 0x00ff_00ff_00ff_00ff
	v = v * (100<<16 + 1) >> 16 & 0x0000ffff_0000ffff
	return v * (1e4<<32 + 1) >> 32
}

// decodeDecimal reads from 1 to 19 digits, which always fit in a uint64.
func decodeDecimal(s string) (n uint64, ok bool) {
	if len(s) < 8 {
		var seen byte
		for i := range len(s) {
			digit := decimal.values[s[i]]
			n = n*10 + uint64(digit)
			seen |= digit
		}
		return n, seen != invalid
	}
	// The first load overlaps the next; the shift drops the overlap and pads
	// the head with zeros.
	head, low := loadEightDigits(s), loadEightDigits(s[len(s)-8:])
	bad := nonDigits(head) | nonDigits(low)
	if len(s) < 16 {
		head <<= uint(16-len(s)) * 8
		return joinEightDigits(head)*1e8 + joinEightDigits(low), bad == 0
	}
	middle := loadEightDigits(s[len(s)-16:])
	bad |= nonDigits(middle)
	head <<= uint(24-len(s)) * 8
	return joinEightDigits(head)*1e16 + joinEightDigits(middle)*1e8 + joinEightDigits(low), bad == 0
}
