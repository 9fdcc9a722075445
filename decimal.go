package atomicgen

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

var decimal = newAlphabet("a digit", "0123456789")

const (
	maxDecimalLen = 19
	zeroDigits    = '0' * eachByte
)

// decimalx8 returns the digit values of x < 1e8, first digit lowest. It halves
// the number three times, dividing every lane at once by reciprocals.
func decimalx8(x uint32) uint64 {
	v := uint64(x/1e4) | uint64(x%1e4)<<32
	// 10486/2^20 divides by 100 exactly up to 9999, where the product needs 27 bits.
	high := v * 10486 >> 20 & 0x0000007f_0000007f
	v = high | (v-high*100)<<16
	// 103/2^10 divides by 10 exactly up to 99, where the product needs 14 bits.
	high = v * 103 >> 10 & 0x000f_000f_000f_000f
	return high | (v-high*10)<<8
}

func appendDecimal(b []byte, n int64) []byte {
	if n < 1e8 {
		return strconv.AppendInt(b, n, 10)
	}
	head, low := uint64(n)/1e8, decimalx8(uint32(uint64(n)%1e8))
	var middle uint64
	tail := 8
	if head >= 1e8 {
		head, middle, tail = head/1e8, decimalx8(uint32(head%1e8)), 16
	}
	// head is not zero. Shifting out its leading zeros leaves a gap after it,
	// which the following stores cover.
	first := decimalx8(uint32(head))
	zeros := bits.TrailingZeros64(first) / 8
	b, dst := extend(b, 8-zeros+tail)
	binary.LittleEndian.PutUint64(dst, first>>(zeros*8&63)|zeroDigits)
	if tail == 16 {
		binary.LittleEndian.PutUint64(dst[len(dst)-16:], middle|zeroDigits)
	}
	binary.LittleEndian.PutUint64(dst[len(dst)-8:], low|zeroDigits)
	return b
}

// digitsx8 loads eight characters as digit values, first digit lowest.
func digitsx8(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) ^ zeroDigits }

// nonDigits has a byte's high bit set if that byte of v is over 9. A carry
// between bytes comes only from a byte that is reported itself.
func nonDigits(v uint64) uint64 { return (v | (v + 0x76*eachByte)) & (0x80 * eachByte) }

// valuex8 undoes decimalx8: each multiplication joins neighbouring lanes.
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
