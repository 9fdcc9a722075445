//go:build !purego && !noasm && !race && gc

package atomicgen

import "encoding/binary"

// Each of these runs its AVX2 kernel or jumps to its Generic version; see
// text_amd64.s.

//go:noescape
func putBase58(b []byte, src *Kairos) (n int, err error)

//go:noescape
func parseKairos(dst *Kairos, s string) (err error)

// reciprocal58to5 is 1/58^5 with 93 fractional bits, rounded up.
//
//nolint:unused // by Go
const reciprocal58to5 = 1<<93/pow58to5 + 1

type base58Vectors struct {
	// Encoding.
	toFraction, roundUp       vector
	radix, radixTo2, radixTo4 vector
	order                     vector // from the packed digits to the text's order
	offsets                   vector // a character less its digit, by ceil(digit/4)
	digitOfN, digitOfK        vector // the two gaps that offsets leaves out

	// Decoding.
	lowNibble            vector
	rowBit, rowsOfColumn vector // which characters are valid
	rowOffset            vector // a character less its digit, by its high nibble
	capitalI, smallL     vector // the two gaps that rowOffset leaves out
	pairs, fours, eights vector
}

var base58Constants = func() base58Vectors {
	v := base58Vectors{
		toFraction: repeat64(1 << 61 / pow58to5), roundUp: repeat64(3),
		radix: repeat64(58), radixTo2: repeat64(pow58to2), radixTo4: repeat64(pow58to4),
		digitOfN: repeat8(int(base58.values['N'])), digitOfK: repeat8(int(base58.values['k'])),
		lowNibble: repeat8(0x0f), capitalI: repeat8('I'), smallL: repeat8('l'),
		eights: repeat64(pow58to4),
		pairs:  repeat64((1<<8 | 58) * 0x0001_0001_0001_0001),
		fours:  repeat64((1<<16 | pow58to2) * 0x00000001_00000001),
	}
	// The low limb of each half arrives as a fraction, so its factor is one.
	binary.LittleEndian.PutUint64(v.toFraction[0:], 1<<29)
	binary.LittleEndian.PutUint64(v.toFraction[16:], 1<<29)
	// Packing leaves digit k of a half's two limbs in bytes 2k and 2k+1, but
	// the fifth in bytes 10 and 14.
	v.order = bytesOf(func(i int) int {
		nth := i + 2 // the first two digits of twenty are padding
		if i >= 16 {
			nth = i - 16 - 6
		}
		limb, k := 1-nth/5, nth%5
		switch {
		case nth < 0 || nth >= 10:
			return drop
		case k == 4:
			return 10 + 4*limb
		default:
			return 2*k + limb
		}
	})
	// The gaps before A, J and a each come just after a multiple of four.
	v.offsets = bytesOf(func(i int) int {
		digit := 4 * (i % 16)
		switch {
		case digit < int(base58.values['A']):
			return '1'
		case digit < int(base58.values['J']):
			return '1' + 7
		case digit < int(base58.values['a']):
			return '1' + 7 + 1
		}
		return '1' + 7 + 1 + 6
	})
	// Row 0 has no valid character, so the rows from 8 up can share its bit.
	v.rowBit = bytesOf(func(i int) int { return max(1<<(i%16)&0xff, 1) })
	for digit, c := range base58Digits {
		row, column, offset := int(c>>4), int(c&15), int(c)-digit
		for _, gap := range "Il" {
			if c > gap {
				offset--
			}
		}
		for _, half := range []int{0, 16} {
			v.rowsOfColumn[half+column] |= 1 << row
			v.rowOffset[half+row] = byte(offset)
		}
	}
	// The low half's second number is digits 8 and 9 alone: 10 to 15 are in
	// the high half too.
	clear(v.pairs[10:16])
	copy(v.fours[8:], []byte{1, 0, 0, 0})
	copy(v.eights[8:], []byte{1, 0, 0, 0})
	return v
}()

// The assembly uses these, which the linter cannot see.
var _, _, _ = putBase58Generic, parseKairosGeneric, &base58Constants
