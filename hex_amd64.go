//go:build !purego && !noasm && !race && gc

package atomicgen

import "unsafe"

// decodeUUID needs 36 characters.
func decodeUUID(dst *[16]byte, s string) bool {
	if cpu.vector {
		return hasDashes(s) && decodeUUIDAVX2(dst, unsafe.StringData(s))
	}
	return decodeUUIDGeneric(dst, s)
}

// decodeUUIDAVX2 does not look at the dashes.
//
//go:noescape
func decodeUUIDAVX2(dst *[16]byte, src *byte) (ok bool)

type hexVectors struct {
	early, late vector // pick the digits from the two loads
	digits      lookup
	pairs       vector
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
	digits: newLookup(&hexadecimal),
	pairs:  repeat64((1<<8 | 16) * 0x0001_0001_0001_0001),
}
