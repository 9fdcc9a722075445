//go:build !purego && !noasm && !race && gc

package atomicgen

import "unsafe"

func encodeBase58(dst *[base58Len128]byte, u uint128) {
	if cpu.vector {
		encodeBase58AVX2(dst, u.hi, u.lo)
	} else {
		encodeBase58Generic(dst, u)
	}
}

// decodeBase58 needs 18 characters.
func decodeBase58(s string) (u uint128, ok bool) {
	if cpu.vector {
		u.hi, u.lo, ok = decodeBase58AVX2(unsafe.StringData(s))
		return u, ok
	}
	return decodeBase58Generic(s)
}

//go:noescape
func encodeBase58AVX2(dst *[base58Len128]byte, hi, lo uint64)

//go:noescape
func decodeBase58AVX2(src *byte) (hi, lo uint64, ok bool)

const reciprocal58to5 = 1<<93/pow58to5 + 1 //nolint:unused // LIMBS in the assembly

type base58Vectors struct {
	// Encoding.
	reciprocal, roundUp, radix vector
	place                      [5]vector // moves the k-th digit of each limb to its position
	gaps                       [5]vector // the last digit before each gap in the alphabet
	offsets                    vector    // character less digit, by the number of gaps passed

	// Decoding.
	digits               lookup
	pairs, fours, eights vector
}

var base58Constants = func() base58Vectors {
	v := base58Vectors{
		reciprocal: repeat64(1 << 61 / pow58to5), roundUp: repeat64(3), radix: repeat64(58),
		digits: newLookup(&base58), eights: repeat64(pow58to4),
		pairs: repeat64((1<<8 | 58) * 0x0001_0001_0001_0001),
		fours: repeat64((1<<16 | pow58to2) * 0x00000001_00000001),
	}
	for k := range v.place {
		v.place[k] = bytesOf(func(i int) int {
			if i %= 16; i >= 10 || i%5 != k {
				return drop
			}
			return i/5*8 + 4
		})
	}
	gap := 0
	for digit := range 58 {
		if digit > 0 && base58Digits[digit] != base58Digits[digit-1]+1 {
			v.gaps[gap] = repeat8(digit - 1)
			gap++
		}
		offset := base58Digits[digit] - byte(digit)
		v.offsets[gap], v.offsets[16+gap] = offset, offset
	}
	// The low half's second number is digits 8 and 9 alone: 10 to 15 are in
	// the high half too.
	clear(v.pairs[10:16])
	copy(v.fours[8:], []byte{1, 0, 0, 0})
	copy(v.eights[8:], []byte{1, 0, 0, 0})
	return v
}()
