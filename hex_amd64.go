//go:build !purego && !noasm && !race && gc

package atomicgen

// parseUUID dispatches to its AVX2 kernel or to its Generic twin; see
// codec_amd64.h.
//
//go:noescape
func parseUUID(dst *UUID, s string) (err error)

type hexVectors struct {
	early, late             vector // pick the digits from the two loads
	dash                    vector
	nineToTop, six, sixteen vector // for reading a digit
	upper, letterA, ten     vector // for reading a letter
	limit                   vector // sets the high bit of a value over 15
	pairs                   vector
}

var hexConstants = hexVectors{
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

// The assembly uses these, which the linter cannot see.
var _, _ = parseUUIDGeneric, &hexConstants
