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

// thirds splits x < 1e9 into triples with no division. It scales x/1e6 to 54
// fractional bits, rounding up by less than 1e9/2^54, which is under the 1e-6
// between neighbours. Each multiplication by 1000 then lifts out a triple.
func thirds(x uint64) (high, middle, low *[4]byte) {
	const point, fraction = 54, 1<<54 - 1
	first := x * (1<<point/1_000_000 + 1)
	second := first & fraction * 1000
	return &triples[first>>point], &triples[second>>point], &triples[second&fraction*1000>>point]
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
	added[0] = '0' + byte(top)
	// From right to left, so that each store covers the last one's padding.
	dst := (*[18]byte)(added[len(added)-18:])
	high, middle, low := thirds(uint64(n) - upper*1e9)
	*(*[4]byte)(dst[14:]), *(*[4]byte)(dst[11:]), *(*[4]byte)(dst[8:]) = *low, *middle, *high
	high, middle, low = thirds(upper - top*1e9)
	*(*[4]byte)(dst[5:]), *(*[4]byte)(dst[2:]) = *low, *middle
	dst[0], dst[1], dst[2] = high[1], high[2], high[3]
	return b
}

// digitsx8 loads eight characters as digit values, first digit lowest.
func digitsx8(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) ^ zeroDigits }

// nonDigits has a byte's high bit set if that byte of v is over 9. A carry
// between bytes comes only from a byte that is reported itself.
func nonDigits(v uint64) uint64 { return (v | (v + 0x76*eachByte)) & (0x80 * eachByte) }

// valuex8 returns the number that eight digits spell: each multiplication joins neighbouring lanes.
func valuex8(v uint64) uint64 {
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
			n, seen = n*10+uint64(digit), seen|digit
		}
		return n, seen < 0x80
	}
	// The first load overlaps the next; the shift drops the overlap and pads
	// the head with zeros.
	head, low := digitsx8(s), digitsx8(s[len(s)-8:])
	if len(s) < 16 {
		return valuex8(head<<(uint(16-len(s))*8))*1e8 + valuex8(low), nonDigits(head)|nonDigits(low) == 0
	}
	middle := digitsx8(s[len(s)-16:])
	n = valuex8(head<<(uint(24-len(s))*8))*1e16 + valuex8(middle)*1e8 + valuex8(low)
	return n, nonDigits(head)|nonDigits(middle)|nonDigits(low) == 0
}
