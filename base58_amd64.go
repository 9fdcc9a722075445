//go:build !purego && !noasm && !race && gc

package atomicgen

// Each of these runs its AVX2 kernel or jumps to its Generic twin; see
// text_amd64.h.

//go:noescape
func putBase58(b []byte, k Kairos)

//go:noescape
func parseKairos(s string) (k Kairos, err error)

// The assembly argues the ranges over which these are exact.
//
//nolint:unused // by Go
const (
	reciprocal58to5  = 1<<93/pow58to5 + 1
	reciprocal58to10 = 1 << 122 / pow58to10
)

type base58Vectors struct {
	// Encoding.
	reciprocal, roundUp, radix vector
	radixTo2, radixTo4         vector
	order                      vector // from the packed digits to the text's order
	nibble                     vector
	nudges, offsets            vector // by digit/4: see the assembly; character less digit

	// Decoding.
	digits               lookup
	pairs, fours, eights vector
}

var base58Constants = func() base58Vectors {
	v := base58Vectors{
		reciprocal: repeat64(1 << 61 / pow58to5), roundUp: repeat64(3), radix: repeat64(58),
		radixTo2: repeat64(pow58to2), radixTo4: repeat64(pow58to4),
		digits: newLookup(&base58), eights: repeat64(pow58to4),
		pairs: repeat64((1<<8 | 58) * 0x0001_0001_0001_0001),
		fours: repeat64((1<<16 | pow58to2) * 0x00000001_00000001),
	}
	// Packing leaves digit k of a half's two limbs in bytes 2k and 2k+1, but
	// the fifth in bytes 10 and 14.
	v.order = bytesOf(func(i int) int {
		nth := i + 2 // the first two digits of twenty are padding
		if i >= 16 {
			nth = i - 16 - 6
		}
		limb, k := nth/5, nth%5
		switch {
		case nth < 0 || nth >= 10:
			return drop
		case k == 4:
			return 10 + 4*limb
		default:
			return 2*k + limb
		}
	})
	offset := func(digit int) int { return int(base58Digits[min(digit, 57)]) - min(digit, 57) }
	v.nibble = repeat8(15)
	v.offsets = bytesOf(func(i int) int { return offset(i % 16 * 4) })
	v.nudges = bytesOf(func(i int) (past int) {
		for digit := range 4 {
			if offset(i%16*4+digit) != offset(i%16*4) {
				past++
			}
		}
		return past
	})
	// The low half's second number is digits 8 and 9 alone: 10 to 15 are in
	// the high half too.
	clear(v.pairs[10:16])
	copy(v.fours[8:], []byte{1, 0, 0, 0})
	copy(v.eights[8:], []byte{1, 0, 0, 0})
	return v
}()

// The assembly uses these, which the linter cannot see.
var _, _, _ = putBase58Generic, parseKairosGeneric, &base58Constants
