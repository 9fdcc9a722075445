//go:build !purego && !noasm && !race && gc

package atomicgen

import "encoding/binary"

// A vector is the contents of an AVX2 register: two 16-byte halves. The
// kernels' constants are computed here, where each can show its formula.
type vector [32]byte

// drop, as a shuffle's index, gives a zero byte.
const drop = 0x80

func bytesOf(f func(i int) int) (v vector) {
	for i := range v {
		v[i] = byte(f(i))
	}
	return v
}

func repeat8(x int) vector { return bytesOf(func(int) int { return x }) }

func repeat64(x uint64) (v vector) {
	for i := 0; i < len(v); i += 8 {
		binary.LittleEndian.PutUint64(v[i:], x)
	}
	return v
}

// A lookup is an alphabet in the form that LOOKUP in codec_amd64.h reads.
type lookup struct {
	// rows covers characters 0x30 to 0x7f, 16 to a row. An entry is the
	// complement of its value, so 0 if invalid, XOR the entry above it.
	rows          [5]vector
	first, stride vector
}

func newLookup(a *alphabet) lookup {
	l := lookup{first: repeat8(0x30), stride: repeat8(16)}
	for row := range l.rows {
		l.rows[row] = bytesOf(func(i int) int {
			c := 0x30 + 16*row + i%16
			return int(a.values[c] ^ a.values[c-16]) // the complements cancel, and row 0x20 is all invalid
		})
	}
	return l
}
