//go:build !purego && !noasm && !race && gc

package atomicgen

// Each of these dispatches to its AVX2 kernel or to its Generic twin; see
// codec_amd64.h.

//go:noescape
func putCrockford(b []byte, src *ULID)

//go:noescape
func parseULID(dst *ULID, s string) (err error)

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

// The assembly uses these, which the linter cannot see.
var _, _, _ = putCrockfordGeneric, parseULIDGeneric, &crockfordConstants
