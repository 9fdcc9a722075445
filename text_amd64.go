//go:build !purego && !noasm && !race && gc

package atomicgen

import "encoding/binary"

// store128 is [uint128.put] in one store. It needs only SSE2.
//
//go:noescape
func store128(dst *[16]byte, hi, lo uint64)

func repeat8(x int) vector { return bytesOf(func(int) int { return x }) }

func repeat64(x uint64) (v vector) {
	for i := 0; i < len(v); i += 8 {
		binary.LittleEndian.PutUint64(v[i:], x)
	}
	return v
}

// A lookup is an alphabet in the form that LOOKUP in text_amd64.s reads.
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

type crockfordVectors struct {
	// Encoding, in two rounds of 16 digits.
	gather  [2]vector // puts the two bytes around each digit in a 16-bit lane
	raise   [2]vector // multiplies the digit to the top of its lane
	letters [2]vector // the characters of digits 0 to 15, and 16 to 31

	// Decoding.
	digits       lookup
	limits       vector // added to a value, sets its high bit if it is too large
	align        vector // pads the low half's ten digits to sixteen
	pairs, fours vector
	scatter      vector // moves each byte to its place in the result
}

var crockfordConstants = func() crockfordVectors {
	v := crockfordVectors{
		digits: newLookup(&crockford),
		limits: vector{0: 0x80 - 8}, // the first digit has three bits
		pairs:  repeat64((1<<8 | 1<<5) * 0x0001_0001_0001_0001),
		fours:  repeat64((1<<16 | 1<<10) * 0x00000001_00000001),
	}
	for round := range 2 {
		// The halves write characters 0 to 15 and 10 to 25. Bits count from eight
		// before the value, so that the first digit's padding is in a byte -1.
		firstBit := func(i int) int { return 5*(i/16*10+round*8+i%16/2) + 6 }
		v.gather[round] = bytesOf(func(i int) int {
			if source := firstBit(i)/8 - i%2; source >= 0 && source < 16 {
				return source
			}
			return drop
		})
		v.raise[round] = bytesOf(func(i int) int { return 1 << (firstBit(i) % 8) * (1 - i%2) })
		v.letters[round] = bytesOf(func(i int) int { return int(crockfordDigits[round*16+i%16]) })
	}
	v.align = bytesOf(func(i int) int {
		if i < 16 {
			return i - 6 // negative, so dropped, for the first six
		}
		return i
	})
	// Each half holds ten bytes, five little-endian in each of two 64-bit lanes.
	// The low half's last six are bytes 0 to 5; the high half's are 6 to 15.
	v.scatter = bytesOf(func(i int) int {
		nth := i + 4
		if i >= 16 {
			nth = i - 16 - 6
		}
		if nth < 0 || nth >= 10 {
			return drop
		}
		return nth/5*8 + 4 - nth%5
	})
	return v
}()

type hexVectors struct {
	// Encoding.
	split          vector // copies a byte's low nibble to the top of its 16-bit lane
	letters        vector
	skipFour       vector // indices of 32-bit lanes
	spread, dashes vector // leave gaps between the groups, and fill them

	// Decoding.
	early, late             vector // pick the digits from the two loads
	dash                    vector
	nineToTop, six, sixteen vector // for reading a digit
	upper, letterA, ten     vector // for reading a letter
	limit                   vector // sets the high bit of a value over 15
	pairs                   vector
}

var hexConstants = hexVectors{
	split:    repeat64((1<<12 | 1) * 0x0001_0001_0001_0001),
	letters:  bytesOf(func(i int) int { return int(hexDigits[i%16]) }),
	skipFour: vector{0: 1, 4: 2, 8: 3, 12: 4, 16: 4, 20: 5, 24: 6, 28: 7},
	// To characters 4 to 19, and 20 to 35.
	spread: vector{
		0, 1, 2, 3, drop, 4, 5, 6, 7, drop, 8, 9, 10, 11, drop, 12,
		1, 2, 3, drop, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	},
	dashes: vector{8 - 4: '-', 13 - 4: '-', 18 - 4: '-', 23 - 4: '-'},

	// From characters 0 to 15, and 19 to 34.
	early: vector{
		0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, drop, drop, drop, drop,
		0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, drop, drop, drop, drop,
	},
	// From characters 2 to 17, and 20 to 35: the last four of each.
	late: bytesOf(func(i int) int {
		if i%16 < 12 {
			return drop
		}
		return i % 16
	}),
	dash:      repeat8('-'),
	nineToTop: repeat8(0xff - '9'), six: repeat8(6), sixteen: repeat8(16),
	upper: repeat8(0xdf), letterA: repeat8('A'), ten: repeat8(10), limit: repeat8(0x80 - 16),
	pairs: repeat64((1<<8 | 16) * 0x0001_0001_0001_0001),
}
